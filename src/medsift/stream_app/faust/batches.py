"""Batches of Faust events that are acknowledged only once they have been dealt with."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, cast

import faust
from confluent_kafka import TIMESTAMP_CREATE_TIME, Message
from faust.types import EventT, StreamT

_MOST = 1000


async def in_batches(
    stream: StreamT[Any], handle: Callable[[list[Message]], Awaitable[None]], linger: float
) -> None:
    """The body of an agent. A failure ends the app, whose next start reads the batch again.

    Faust's `take` acknowledges a batch that failed, and a restarted agent goes on after it.
    """
    arrived: asyncio.Queue[EventT[Any]] = asyncio.Queue(_MOST)

    async def gather() -> None:
        async for event in cast(faust.Stream[Any], stream).noack().events():
            await arrived.put(event)

    async def work() -> None:
        while True:
            batch = [await arrived.get()]
            if not arrived.full():
                await asyncio.sleep(linger)
            batch += [arrived.get_nowait() for _ in range(arrived.qsize())]
            await handle([_as_message(event) for event in batch])
            for event in batch:
                await stream.ack(event)

    cast(faust.App, stream.app).add_future(work())
    await gather()


def _as_message(event: EventT[Any]) -> Message:
    """The record as the worker's own client would have given it."""
    record = event.message
    return Message(
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        key=record.key,
        value=record.value,
        headers=list(record.headers or ()),  # type: ignore[arg-type]
        timestamp=(TIMESTAMP_CREATE_TIME, round(record.timestamp * 1000)),
    )

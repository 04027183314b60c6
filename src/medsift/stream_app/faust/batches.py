"""Batches of Faust events that are acknowledged only once they have been dealt with."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from faust.types import EventT, StreamT

_MOST = 1000


async def in_batches(
    stream: StreamT[Any], handle: Callable[[list[EventT]], Awaitable[None]], linger: float
) -> None:
    """The body of an agent. A failure ends the app, whose next start reads the batch again.

    Faust's `take` acknowledges a batch that failed, and a restarted agent goes on after it.
    """
    arrived: asyncio.Queue[EventT] = asyncio.Queue(_MOST)

    async def gather() -> None:
        async for event in stream.noack().events():
            await arrived.put(event)

    async def work() -> None:
        while True:
            batch = [await arrived.get()]
            if not arrived.full():
                await asyncio.sleep(linger)
            batch += [arrived.get_nowait() for _ in range(arrived.qsize())]
            await handle(batch)
            for event in batch:
                await stream.ack(event)

    stream.app.add_future(work())  # the app's task outlives a rebalance, and crashes the app
    await gather()

"""Faust's Kafka transport, made to read only committed records."""

import asyncio
from typing import Any

import faust
from aiokafka import codec
from confluent_kafka import TIMESTAMP_CREATE_TIME, Message
from faust.transport.drivers import aiokafka as driver
from faust.types import EventT, TopicT

from medsift.errors import ConfigError


class _CommittedThread(driver.AIOKafkaConsumerThread):
    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> Any:
        consumer = super()._create_consumer(loop)
        consumer._isolation_level = "read_committed"
        return consumer


class _CommittedConsumer(driver.Consumer):
    def _new_consumer_thread(self) -> driver.AIOKafkaConsumerThread:
        return _CommittedThread(self, loop=self.loop, beacon=self.beacon)


def read_committed(app: faust.App) -> None:
    """Faust has no setting for this, short of `exactly_once`, which doubled records in a crash."""
    if not isinstance(app.transport, driver.Transport):
        raise ConfigError("medsift needs Faust's default transport. Name the broker as kafka://.")
    if not codec.has_lz4():
        raise ConfigError("Faust cannot read compressed records. Install medsift[faust].")
    app.transport.Consumer = _CommittedConsumer  # type: ignore[misc]


def raw_topic(app: faust.App, *names: str, acks: bool = True) -> TopicT:
    """Faust would skip a record that it cannot decode, and quote it in the log."""
    return app.topic(
        *names, key_serializer="raw", value_serializer="raw", allow_empty=True, acks=acks
    )


def as_message(event: EventT) -> Message:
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

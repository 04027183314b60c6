"""Faust's Kafka transport, made to read only committed records."""

import asyncio
from typing import Any

import faust
from aiokafka import codec
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage, TopicT

from medsift.errors import ConfigError


class _CommittedThread(driver.AIOKafkaConsumerThread):
    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> Any:
        consumer = super()._create_consumer(loop)
        consumer._isolation_level = "read_committed"
        return consumer


class _CommittedConsumer(driver.Consumer):
    def _new_consumer_thread(self) -> driver.AIOKafkaConsumerThread:
        return _CommittedThread(self, loop=self.loop, beacon=self.beacon)

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """Transaction markers leave gaps in the offsets. Faust ends each one too late, and so
        commits past only one gap a time, which falls ever further behind a busy worker.
        """
        await super()._add_gap(tp, offset_from, offset_to - 1)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        if self._read_offset[tp] == 0 and record.offset > 1:  # the one gap that Faust overlooks
            self._gap[tp].addi(1, record.offset)
        return super()._to_message(tp, record)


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

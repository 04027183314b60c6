"""Reading whole topics, outside any group: from the start to the present end, and on from it."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Self, cast

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from medsift.errors import BrokerError
from medsift.stream_app.kafka import clients
from medsift.stream_app.settings import Settings

Partition = tuple[str, int]
Offsets = dict[Partition, int]

_REDISCOVER_SECONDS = 30
_NO_RIGHT = {KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED}


class Unavailable(BrokerError):
    """Kafka did not answer in time. Asking again may help."""


def partition_of(message: Message) -> Partition:
    return cast(Partition, (message.topic(), message.partition()))


def as_list(offsets: Mapping[Partition, int]) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def as_offsets(partitions: Iterable[TopicPartition]) -> Offsets:
    """The partitions that have an offset. Kafka marks the others with a negative one."""
    return {(p.topic, p.partition): p.offset for p in partitions if p.offset >= 0}


def read_failure(settings: Settings, error: KafkaError) -> BrokerError:
    cause = clients.explain(settings, error)
    if error.code() in _NO_RIGHT:
        return BrokerError(f"Give this user the right to read the topic and the group. ({cause})")
    return Unavailable(
        f"Kafka at {settings.bootstrap_servers} does not answer. `medsift doctor` checks it. "
        f"({cause})"
    )


def committed_offsets(
    settings: Settings, consumer: Consumer, partitions: Iterable[Partition], timeout: float = 5
) -> Offsets:
    """The group's offsets, once every transaction that holds one of them has ended."""
    asked = [TopicPartition(*partition) for partition in partitions]
    return _ask(settings, partial(consumer.committed, asked), timeout)


def _ask(
    settings: Settings, request: Callable[[float], list[TopicPartition]], timeout: float
) -> Offsets:
    """Ask again while a leader or coordinator is new or moving, which the client does not."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            found = request(timeout)
            if not (error := next((each.error for each in found if each.error), None)):
                return as_offsets(found)
        except KafkaException as failure:
            error = failure.args[0]
        if error.code() in _NO_RIGHT or time.monotonic() > deadline:
            raise read_failure(settings, error)
        time.sleep(0.1)


class Bounds:
    """Asks where partitions start and end, on a connection that no fetch holds up.

    With `committed_only`, a partition ends where its oldest open transaction starts.
    """

    def __init__(
        self, settings: Settings, *, committed_only: bool = False, timeout: float = 20
    ) -> None:
        self._settings = settings
        self._timeout = timeout
        self._client = clients.consumer(settings, committed_only=committed_only)

    def partitions(self, topics: Iterable[str]) -> list[Partition]:
        try:
            return [
                (topic, number)
                for topic in topics
                for number in self._client.list_topics(topic, self._timeout)
                .topics[topic]
                .partitions
            ]
        except KafkaException as failure:
            raise read_failure(self._settings, failure.args[0]) from None

    def starts(self, partitions: Iterable[Partition]) -> Offsets:
        return self._look_up(partitions, OFFSET_BEGINNING)

    def ends(self, partitions: Iterable[Partition]) -> Offsets:
        return self._look_up(partitions, OFFSET_END)

    def at(self, partitions: Sequence[Partition], milliseconds: int) -> Offsets:
        """The first offset whose timestamp is at least this, or the end where there is none."""
        return self.ends(partitions) | self._look_up(partitions, max(milliseconds, 0))

    def close(self) -> None:
        self._client.close()

    def _look_up(self, partitions: Iterable[Partition], moment: int) -> Offsets:
        asked = as_list(dict.fromkeys(partitions, moment))

        def look_up(timeout: float) -> list[TopicPartition]:
            self._client.poll(0)  # hands over log lines, which would pile up
            found = self._client.offsets_for_times(asked, timeout)
            if moment < 0 and any(each.offset < 0 and not each.error for each in found):
                raise KafkaException(KafkaError(KafkaError.LEADER_NOT_AVAILABLE))
            return found

        return _ask(self._settings, look_up, self._timeout)


class Reader:
    """Committed records of some topics, tombstones included, in each partition's order.

    `positions` holds the next offset of each partition; pass it as `start` to resume. The
    present end takes in transactions that are still open, and waits for their outcome, unless
    `wait_for_open` is false. After `patience` seconds without progress, it raises `Unavailable`.
    """

    def __init__(
        self,
        settings: Settings,
        topics: Sequence[str],
        start: Mapping[Partition, int] | None = None,
        *,
        wait_for_open: bool = True,
        patience: float = 45,
    ) -> None:
        counts = clients.require_topics(settings, topics)
        self._settings = settings
        self._topics = topics
        self._patience = patience
        self._bounds = Bounds(settings, committed_only=not wait_for_open, timeout=patience)
        self._consumer: Consumer = clients.consumer(settings)
        self._discovered_at = time.monotonic()
        self.positions: Offsets = {}
        self._add([(t, n) for t, count in counts.items() for n in range(count)], start or {})

    def backlog(self) -> int:
        """At most how many records lie before the present end."""
        starts, ends = self._bounds.starts(self.positions), self._bounds.ends(self.positions)
        return sum(max(0, end - max(starts[p], self.positions[p])) for p, end in ends.items())

    def catch_up(self) -> Iterator[Message]:
        """Every record not yet read, up to the present end and perhaps a little past it."""
        self._discover()
        ends = self._bounds.ends(self.positions)
        progress_at = time.monotonic()
        while any(self.positions[partition] < end for partition, end in ends.items()):
            before = dict(self.positions)
            yield from self.poll(0.005)
            if self.positions != before:
                progress_at = time.monotonic()
            elif time.monotonic() - progress_at > self._patience:
                raise Unavailable(
                    f"Reading {', '.join(self._topics)} stopped short of the end: a broker is "
                    "down, or a producer has left a transaction open. Try again."
                )

    def poll(self, timeout: float) -> list[Message]:
        """The records that have arrived, after waiting up to `timeout` seconds for the first."""
        self._discover()
        messages = self._consumer.consume(1, timeout)
        if messages:
            messages += self._consumer.consume(1000, 0)
        records = []
        for message in messages:
            if (error := message.error()) is None:
                records.append(message)
            elif error.code() == KafkaError._PARTITION_EOF:
                self.positions[partition_of(message)] = cast(int, message.offset())
            elif error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED or error.fatal():
                raise read_failure(self._settings, error)
        # A position also counts the transaction markers, which no record shows.
        for partition, offset in as_offsets(
            self._consumer.position(as_list(self.positions))
        ).items():
            self.positions[partition] = max(offset, self.positions[partition])
        return records

    def close(self) -> None:
        self._consumer.close()
        self._bounds.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _discover(self) -> None:
        if time.monotonic() - self._discovered_at > _REDISCOVER_SECONDS:
            self._discovered_at = time.monotonic()
            self._add(self._bounds.partitions(self._topics), {})

    def _add(self, partitions: list[Partition], start: Mapping[Partition, int]) -> None:
        if new := [partition for partition in partitions if partition not in self.positions]:
            self.positions |= {partition: start.get(partition, 0) for partition in new}
            offsets = {partition: start.get(partition, OFFSET_BEGINNING) for partition in new}
            self._consumer.incremental_assign(as_list(offsets))


def read_all(settings: Settings, *topics: str) -> Iterator[Message]:
    """Every committed record that the topics hold now."""
    with Reader(settings, topics) as reader:
        yield from reader.catch_up()

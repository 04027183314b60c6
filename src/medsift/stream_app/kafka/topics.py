"""The topics that medsift needs, and how they are made."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import msgspec
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
)

from medsift.errors import BrokerError
from medsift.stream_app.kafka import clients
from medsift.stream_app.settings import Settings
from medsift.stream_app.settings.topics import Topics

DAY_MS = 86_400_000
PARTITIONS = 6
RETENTION_DAYS = 90
TIMEOUT_SECONDS = 30

TopicKind = Literal["log", "table", "erasable"]
"""A log expires. A table is compacted and does not; an erasable one holds users' text."""


class TopicSpec(msgspec.Struct, frozen=True):
    name: str
    kind: TopicKind = "log"
    partitions: int = PARTITIONS
    retention_days: int | None = RETENTION_DAYS  # of a log; None keeps it for ever

    def config(self) -> dict[str, str]:
        if self.kind == "log":
            retention = -1 if self.retention_days is None else self.retention_days * DAY_MS
            return {"cleanup.policy": "delete", "retention.ms": str(retention)}
        table = {"cleanup.policy": "compact", "retention.ms": "-1"}
        if self.kind == "erasable":
            return table | {"max.compaction.lag.ms": str(DAY_MS)}
        return table


class TopicState(msgspec.Struct, frozen=True):
    """A topic as the cluster has it."""

    spec: TopicSpec
    partitions: int
    replicas: int
    config: dict[str, str]

    @property
    def compacted(self) -> bool:
        return "compact" in self.config["cleanup.policy"]

    @property
    def retention_ms(self) -> int | None:
        """None if records are not deleted for their age."""
        limit = int(self.config.get("retention.ms", -1))
        return limit if limit >= 0 and "delete" in self.config["cleanup.policy"] else None

    @property
    def expires(self) -> bool:
        by_size = int(self.config.get("retention.bytes", -1)) >= 0
        return self.retention_ms is not None or (
            by_size and "delete" in self.config["cleanup.policy"]
        )


def side_dead_letters(settings: Settings) -> list[str]:
    """The dead-letter topics that shadows and replays have made."""
    pattern = re.compile(rf"{re.escape(settings.topic_prefix)}(shadow|backfill)\..+\.dead-letters")
    return sorted(filter(pattern.fullmatch, clients.all_topics(settings)))


def standard_topics(
    topic: Topics, partitions: int = PARTITIONS, retention_days: int | None = RETENTION_DAYS
) -> list[TopicSpec]:
    logs = (topic.answers, topic.questions, topic.moderation, topic.routing)
    return [
        *(TopicSpec(name, "log", partitions, retention_days) for name in logs),
        TopicSpec(topic.profiles, "table", partitions),
        TopicSpec(topic.dead_letters, "erasable", 1),
        TopicSpec(topic.reviews, "erasable", 1),
        TopicSpec(topic.habits, "table", 1),
        TopicSpec(topic.replays, "table", 1),
    ]


def suitable_replicas(admin: AdminClient) -> int:
    with _asking("list the brokers"):
        return min(3, len(admin.list_topics(timeout=TIMEOUT_SECONDS).brokers))


def create_topics(
    admin: AdminClient, specs: Sequence[TopicSpec], replicas: int | None = None
) -> list[str]:
    """Create the topics that are missing, wait until they can be used, and name them."""
    ready = _ready_topics(admin)
    missing = {spec.name: spec for spec in specs if spec.name not in ready}
    if not missing:
        return []
    replicas = replicas or suitable_replicas(admin)
    in_sync = {"min.insync.replicas": "2" if replicas >= 3 else "1"}
    requests = [
        NewTopic(name, spec.partitions, replicas, config=spec.config() | in_sync)
        for name, spec in missing.items()
    ]
    created = []
    for name, future in admin.create_topics(requests, request_timeout=TIMEOUT_SECONDS).items():
        with _asking(f"create {name}"):
            try:
                future.result()
                created.append(name)
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while waiting := missing.keys() - _ready_topics(admin):
        if time.monotonic() > deadline:
            raise BrokerError(f"{min(waiting)} has a partition with no leader. Is a broker down?")
        time.sleep(0.1)
    return created


def describe_topics(admin: AdminClient, specs: Sequence[TopicSpec]) -> list[TopicState]:
    """The state of each topic that exists."""
    with _asking("list the topics"):
        existing = admin.list_topics(timeout=TIMEOUT_SECONDS).topics
    states = []
    for spec in (spec for spec in specs if spec.name in existing):
        resource = ConfigResource(ConfigResource.Type.TOPIC, spec.name)
        with _asking(f"read the settings of {spec.name}"):
            reply = admin.describe_configs([resource], request_timeout=TIMEOUT_SECONDS)
            config = {name: entry.value for name, entry in reply[resource].result().items()}
        partitions = existing[spec.name].partitions.values()
        replicas = min((len(partition.replicas) for partition in partitions), default=0)
        states.append(TopicState(spec, len(partitions), replicas, config))
    return states


def configure_topic(admin: AdminClient, state: TopicState, config: dict[str, str]) -> TopicState:
    """Change the given settings, and leave the others."""
    name = state.spec.name
    entries = [
        ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
        for key, value in config.items()
    ]
    resource = ConfigResource(ConfigResource.Type.TOPIC, name, incremental_configs=entries)
    with _asking(f"change the settings of {name}"):
        reply = admin.incremental_alter_configs([resource], request_timeout=TIMEOUT_SECONDS)
        reply[resource].result()
    return msgspec.structs.replace(state, config=state.config | config)


def _ready_topics(admin: AdminClient) -> set[str]:
    with _asking("list the topics"):
        topics = admin.list_topics(timeout=TIMEOUT_SECONDS).topics
    return {
        name
        for name, topic in topics.items()
        if topic.partitions and all(each.leader >= 0 for each in topic.partitions.values())
    }


@contextmanager
def _asking(to_do: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise BrokerError(f"Kafka could not {to_do}: {error.args[0].str()}") from None

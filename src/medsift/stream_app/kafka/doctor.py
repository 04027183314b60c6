"""Checks of everything that a worker needs. They write no record and create no topic."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Literal

import msgspec
from confluent_kafka import KafkaException, TopicPartition

from medsift.errors import MedsiftError
from medsift.model_store.registry import open_model
from medsift.stream_app.kafka import clients
from medsift.stream_app.kafka.decoding import Decoder
from medsift.stream_app.kafka.reading import Bounds, as_offsets, read_failure
from medsift.stream_app.kafka.topic_problems import topic_problems
from medsift.stream_app.kafka.topics import (
    TIMEOUT_SECONDS,
    describe_topics,
    standard_topics,
    suitable_replicas,
)
from medsift.stream_app.kafka.transactions import CommitFailed, Transactions
from medsift.stream_app.policy import load_policy
from medsift.stream_app.settings import Settings

Status = Literal["ok", "warning", "failed"]
Outcomes = Iterator[tuple[Status, str]]


class Finding(msgspec.Struct, frozen=True):
    check: str
    status: Status
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    """Run every check. Those that need Kafka are left out if it cannot be reached."""
    run = partial(_run, settings)
    connection = list(run("broker", _broker))
    yield from connection
    if all(finding.status != "failed" for finding in connection):
        yield from run("topics", _topics)
        yield from run("transactions", _transactions)
        yield from run("workers", _workers)
    yield from run("registry", _registry)
    yield from run("model", _model)
    yield from run("policy", _policy)


def _run(settings: Settings, name: str, check: Callable[[Settings], Outcomes]) -> Iterator[Finding]:
    try:
        for status, text in check(settings):
            yield Finding(name, status, text)
    except (MedsiftError, OSError) as error:
        yield Finding(name, "failed", str(error))
    except KafkaException as failure:
        yield Finding(name, "failed", str(read_failure(settings, failure.args[0])))


def _broker(settings: Settings) -> Outcomes:
    clients.partition_counts(settings)
    brokers = clients.admin(settings).list_topics(timeout=TIMEOUT_SECONDS).brokers.values()
    addresses = ", ".join(sorted(f"{broker.host}:{broker.port}" for broker in brokers))
    yield "ok", f"Connected. The cluster names its brokers {addresses}."


def _topics(settings: Settings) -> Outcomes:
    admin, specs = clients.admin(settings), standard_topics(settings.topic)
    states, replicas = describe_topics(admin, specs), suitable_replicas(admin)
    missing = {spec.name for spec in specs} - {state.spec.name for state in states}
    if missing:
        optional = missing <= {settings.topic.habits, settings.topic.replays}
        text = f"Missing: {', '.join(sorted(missing))}. Run `medsift topics create`."
        yield "warning" if optional else "failed", text
    problems = [problem for state in states for problem in topic_problems(state, replicas)]
    for problem in problems:
        yield "failed" if problem.severe else "warning", f"{problem.text} {problem.fix}"
    if not missing and not problems:
        yield "ok", f"All {len(states)} exist, with suitable compaction, retention and replication."


def _transactions(settings: Settings) -> Outcomes:
    try:
        Transactions(settings, f"{clients.group_id(settings)}.doctor").connect()
    except CommitFailed as error:
        fix = (
            "On fewer than three brokers, lower transaction.state.log.replication.factor, "
            "transaction.state.log.min.isr and offsets.topic.replication.factor to fit."
        )
        yield "failed", f"{error} {fix}"
    else:
        yield "ok", "The coordinator accepts a transactional producer."


def _workers(settings: Settings) -> Outcomes:
    group = clients.group_id(settings)
    counts = clients.partition_counts(settings, (settings.topic.answers, settings.topic.questions))
    if not counts:
        return
    lag = _lag(settings, counts)  # first, as this call waits for a new cluster's coordinator
    admin = clients.admin(settings)
    reply = admin.describe_consumer_groups([group], request_timeout=TIMEOUT_SECONDS)
    members = len(reply[group].result().members)
    status = f"{members} in the group {group}, with a lag of {lag:,}."
    yield ("ok", status) if members else ("warning", f"{status} Start one with `medsift run`.")


def _lag(settings: Settings, counts: dict[str, int]) -> int:
    partitions = [(topic, number) for topic, count in counts.items() for number in range(count)]
    asked = [TopicPartition(*partition) for partition in partitions]
    with (
        closing(Bounds(settings)) as bounds,
        closing(clients.consumer(settings, clients.group_id(settings))) as outsider,
    ):
        committed = as_offsets(outsider.committed(asked, TIMEOUT_SECONDS))
        starts, ends = bounds.starts(partitions), bounds.ends(partitions)
    return sum(max(0, ends[p] - max(starts[p], committed.get(p, 0))) for p in partitions)


def _registry(settings: Settings) -> Outcomes:
    if registry := Decoder(settings.schema_registry).registry:
        registry.check()
        yield "ok", "The Schema Registry answers."


def _model(settings: Settings) -> Outcomes:
    model = open_model(settings.model, settings.model_store)
    yield "ok", f"{model.id} loads, and its checksums match."


def _policy(settings: Settings) -> Outcomes:
    policy = load_policy(settings.policy)
    yield "ok", f"{policy.id}, from {settings.policy or 'the built-in defaults'}."

import pytest
from confluent_kafka.admin import NewTopic

from medsift.stream_app.kafka.compaction import nudge_compaction
from medsift.stream_app.kafka.topic_problems import topic_problems
from medsift.stream_app.kafka.topics import (
    DAY_MS,
    TopicSpec,
    TopicState,
    configure_topic,
    describe_topics,
    standard_topics,
)
from tests.support.kafka import admin, fresh_topics, produce, read_messages, topic_names, wait_for


@pytest.fixture
def bare(kafka):
    with fresh_topics(kafka, create=False) as settings:
        yield settings


def states(settings):
    found = describe_topics(admin(settings), standard_topics(settings.topic))
    return {state.spec.name: state for state in found}


def test_create_sets_up_each_topic_and_a_second_run_changes_nothing(medsift, bare):
    first = medsift("topics", "create", "--partitions", 2, "--retention-days", 30, on=bare)
    second = medsift("topics", "create", on=bare)

    assert (first.status, first.err, second.status, second.err) == (0, "", 0, "")
    assert first.out.replace("created", "exists").split() == second.out.split()
    assert "30 days" in second.out
    topic, found = bare.topic, states(bare)
    assert (found[topic.answers].partitions, found[topic.answers].retention_ms) == (2, 30 * DAY_MS)
    for name in (topic.profiles, topic.reviews, topic.dead_letters):
        assert found[name].compacted and not found[name].expires


def test_a_topic_that_a_producer_made_by_accident_is_reported_and_repaired(medsift, bare):
    client = admin(bare)
    client.create_topics([NewTopic(bare.topic.reviews, 1)])[bare.topic.reviews].result()
    wait_for(lambda: bare.topic.reviews in topic_names(bare))

    reported = medsift("topics", "create", "--partitions", 1, on=bare)
    assert reported.status == 1
    assert f"{bare.topic.reviews} is not compacted" in reported.err
    assert not states(bare)[bare.topic.reviews].compacted

    assert medsift("topics", "create", "--repair", on=bare).status == 0
    wait_for(lambda: medsift("topics", "create", on=bare).err == "")


def test_more_replicas_than_brokers_is_an_error_with_the_cause(medsift, bare):
    result = medsift("topics", "create", "--replicas", 99, on=bare)
    assert result.status == 1
    assert "replication factor" in result.err.lower()


@pytest.mark.parametrize(
    ("kind", "changes", "complaint"),
    [
        ("log", {"cleanup.policy": "compact"}, "is compacted"),
        ("log", {"retention.ms": "60000"}, "under a day"),
        ("table", {"cleanup.policy": "compact,delete", "retention.ms": "5"}, "expire"),
        ("table", {"cleanup.policy": "compact,delete", "retention.bytes": "5"}, "expire"),
        ("erasable", {"max.compaction.lag.ms": str(2**63 - 1)}, "erased text"),
        ("log", {"min.insync.replicas": "1"}, "only one broker"),
        ("log", {"min.insync.replicas": "4"}, "writes can fail"),
    ],
)
def test_each_problem_is_found_and_its_repair_ends_it(kind, changes, complaint):
    spec = TopicSpec("t", kind)
    config = spec.config() | {"min.insync.replicas": "2"} | changes
    [problem] = topic_problems(TopicState(spec, 1, 3, config), 3)
    assert complaint in problem.text
    assert topic_problems(TopicState(spec, 1, 3, config | problem.repair), 3) == []


def test_too_few_replicas_for_the_cluster_are_reported():
    state = TopicState(TopicSpec("t"), 1, 1, TopicSpec("t").config())
    assert topic_problems(state, 1) == []
    assert "1 of the 3 brokers" in topic_problems(state, 3)[0].text


def test_erased_text_leaves_a_quiet_topic_once_it_is_nudged(kafka_settings):
    settings, reviews = kafka_settings, kafka_settings.topic.reviews
    configure_topic(admin(settings), states(settings)[reviews], {"max.compaction.lag.ms": "500"})
    produce(settings, reviews, [("kept", b"stays"), ("erased", b"private"), ("erased", None)])

    def erased():
        nudge_compaction(settings)
        return [m.value() for m in read_messages(settings, reviews) if m.value()] == [b"stays"]

    wait_for(erased, "the text to be compacted away", interval=1)

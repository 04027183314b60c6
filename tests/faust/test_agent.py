"""medsift mounted in a user's Faust app, on real Kafka."""

import json
import os
from datetime import UTC, datetime

import msgspec
from confluent_kafka import Producer

from medsift.stream_app.reviews import Review
from tests.support import habits
from tests.support.kafka import produce, properties, read_json, read_messages, wait_for
from tests.support.workers import answer, answers, medsift_process, worker_thread

APP = """
import os, faust
from medsift.stream_app.faust.agent import mount
from medsift.stream_app.kafka.worker.judging import Judge

prefix = os.environ["MEDSIFT_TOPIC_PREFIX"]
app = faust.App(prefix + "app", broker="kafka://" + os.environ.pop("MEDSIFT_BOOTSTRAP_SERVERS"),
                broker_commit_interval=0.2, broker_heartbeat_interval=1, broker_session_timeout=6)
mount(app)

def judge(self, messages, *rest, judge=Judge.judge):
    if "FAIL" in os.environ and any(b"poison" in (m.value() or b"") for m in messages):
        raise RuntimeError(messages[-1].value().decode())
    return judge(self, messages, *rest)

Judge.judge = judge
app.main()
"""


def mounted(settings, folder, **variables):
    (folder / "clinic.py").write_text(APP)
    arguments = ("worker", "--without-web")
    return medsift_process(
        settings,
        *arguments,
        module="clinic",
        PYTHONPATH=f"{folder}:{os.environ.get('PYTHONPATH', '')}",
        **variables,
    )


def written(settings):
    """All that is on the output topics, without the time at which a dead letter was made."""
    topic = settings.topic
    return [
        (name, message.key(), message.headers(), json.loads(message.value()) | {"failed_at": None})
        for name in (topic.moderation, topic.routing, topic.dead_letters)
        for message in read_messages(settings, name)
    ]


def test_the_agent_writes_what_the_worker_writes(kafka_settings, tmp_path):
    settings, topic = kafka_settings, kafka_settings.topic
    overturned = habits.verdict(answer(2), decided_by="reviewer")
    review = Review(
        reviewer="r",
        decided_at=datetime.now(UTC),
        verdict=overturned,
        model_verdict=overturned,
        answer=None,
    )
    produce(settings, topic.reviews, [(review.key, msgspec.json.encode(review))])
    produce(settings, topic.profiles, [("d1", {}), ("d3", b"{")])
    produce(settings, topic.questions, [{"question_id": "q1", "question": "贫血吃什么？"}])
    bad = [b"\xff", None, answer(20) | {"answer": ["私密"]}]
    produce(settings, topic.answers, bad + answers(8), headers={"traceparent": b"00-1"})
    aborting = Producer(properties(settings) | {"transactional.id": settings.topic_prefix})
    aborting.init_transactions(60)
    aborting.begin_transaction()
    aborting.produce(topic.answers, json.dumps(answer(21)))
    aborting.flush(60)
    aborting.abort_transaction(60)
    produce(settings, topic.answers, [answer(8)])

    with mounted(settings, tmp_path) as agent:
        agent.wait_for_event("ready")
        read_json(settings, topic.routing, at_least=11)
        read_json(settings, topic.dead_letters, at_least=3)
        assert agent.stop() == 0
    by_agent = written(settings)
    with worker_thread(settings):
        wait_for(lambda: len(written(settings)) >= 2 * len(by_agent), "the worker's verdicts")
    assert sorted(map(repr, written(settings))) == sorted(map(repr, by_agent * 2))
    verdicts = {
        value["answer_id"]: value for name, *_, value in by_agent if name == topic.moderation
    }
    assert (verdicts["a1"]["profile"], verdicts["a2"]["decided_by"]) == ("found", "reviewer")
    assert verdicts["a20"]["reasons"][0]["code"] == "unreadable"


def test_an_exception_ends_the_app_and_loses_no_record(kafka_settings, tmp_path):
    settings, topic = kafka_settings, kafka_settings.topic
    records = [*answers(50), answer(50, answer="poison 私密的病情"), *answers(1500, 51)]
    produce(settings, topic.answers, records[:50], key="answer_id")
    with mounted(settings, tmp_path, FAIL="1") as failing:
        read_json(settings, topic.moderation, at_least=50)
        produce(settings, topic.answers, records[50:], key="answer_id")
        assert failing.wait() != 0
        assert "RuntimeError in" in failing.output
        assert "私密" not in failing.output

    def unjudged():
        judged = {verdict["answer_id"] for verdict in read_json(settings, topic.moderation)}
        return {record["answer_id"] for record in records} - judged

    assert "a50" in unjudged()
    with mounted(settings, tmp_path):
        wait_for(lambda: not unjudged(), "a verdict on every answer", interval=1)

import json

from medsift.stream_app.kafka import clients
from medsift.stream_app.kafka.local import free_port
from tests.support.kafka import fresh_topics, produce, read_messages, topic_names
from tests.support.workers import answers


def findings(result):
    lines = map(json.loads, result.out.splitlines())
    return {(line["check"], line["status"]): line["text"] for line in lines}


def test_a_sound_set_up_passes_and_nothing_is_left_behind(medsift, kafka_settings):
    settings = kafka_settings
    produce(settings, settings.topic.answers, answers(3))
    result = medsift("doctor", "--json", on=settings)

    assert result.status == 0
    found = findings(result)
    assert "a lag of 3. Start one" in found.pop(("workers", "warning"))
    assert set(found) == {
        (c, "ok") for c in ("broker", "topics", "transactions", "model", "policy")
    }
    for topic in (settings.topic.moderation, settings.topic.routing, settings.topic.dead_letters):
        assert read_messages(settings, topic, isolation="read_uncommitted") == []


def test_every_fault_is_named_in_one_run(medsift, kafka, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text("not toml")
    with fresh_topics(kafka, create=False) as settings:
        options = ("--policy", policy, "--model", tmp_path / "nothing")
        result = medsift("doctor", "--json", *options, on=settings)
        assert not any(name.startswith(settings.topic_prefix) for name in topic_names(settings))
    found = findings(result)
    assert result.status == 1
    assert "medsift topics create" in found["topics", "failed"]
    assert "nothing" in found["model", "failed"]
    assert "policy.toml" in found["policy", "failed"]


def test_without_a_broker_the_model_is_still_checked(medsift, monkeypatch):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 0)
    result = medsift("doctor", "--bootstrap-servers", f"127.0.0.1:{free_port()}")
    assert result.status == 1
    assert [line.split()[:2] for line in result.out.splitlines()] == [
        ["failed", "broker"],
        ["ok", "model"],
        ["ok", "policy"],
    ]

import json

import pytest

from medsift.stream_app.kafka.local import LocalBroker
from tests.support.kafka import new_settings, produce
from tests.support.workers import answers, assert_each_once, medsift_process

PASSWORD = "right-Passw0rd"


def sign_in(password=PASSWORD):
    return {
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.username": "moderator",
        "sasl.password": password,
    }


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    login = (
        "org.apache.kafka.common.security.plain.PlainLoginModule required "
        f'username="moderator" password="{PASSWORD}" user_moderator="{PASSWORD}";'
    )
    properties = {
        "listener.security.protocol.map": "CLIENT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.client.plain.sasl.jaas.config": login,
    }
    with LocalBroker(tmp_path_factory.mktemp("kafka"), properties=properties) as broker:
        yield new_settings(broker.bootstrap_servers, kafka=sign_in())


def test_a_worker_signs_in_and_its_fullest_log_holds_no_password(guarded):
    records = answers(8)
    produce(guarded, guarded.topic.answers, records, key="answer_id")
    loud = {"MEDSIFT_LOG_LEVEL": "debug", "MEDSIFT_KAFKA__DEBUG": "security,conf"}
    with medsift_process(guarded, "run", **loud) as worker:
        assert_each_once(guarded, records)
        assert worker.stop() == 0
        assert "SASL" in worker.output and PASSWORD not in worker.output


@pytest.mark.parametrize("command", [("doctor",), ("topics", "create"), ("dead-letters", "list")])
def test_a_wrong_password_is_named_as_the_cause_and_never_shown(
    medsift, guarded, monkeypatch, command
):
    monkeypatch.setenv("MEDSIFT_KAFKA", json.dumps(sign_in("wrong-Passw0rd")))
    result = medsift(*command, on=guarded)
    assert result.status == 1
    assert "refused the sign-in" in result.out + result.err
    assert "Passw0rd" not in result.out + result.err

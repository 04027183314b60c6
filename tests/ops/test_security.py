"""A broker with TLS, a sign-in and access rules, as docs/integration.md describes it."""

import json
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from medsift.stream_app.kafka import clients
from medsift.stream_app.kafka.local import LocalBroker
from medsift.stream_app.settings import load_settings
from tests.support.kafka import admin, produce
from tests.support.workers import answers, assert_each_once, medsift_process

PASSWORD = "right-Passw0rd"

RIGHTS = (
    (ResourceType.TOPIC, "medsift.", ("READ", "WRITE", "CREATE", "DESCRIBE_CONFIGS")),
    (ResourceType.GROUP, "medsift.worker", ("READ",)),
    (ResourceType.TRANSACTIONAL_ID, "medsift.worker", ("WRITE",)),
)


def write_certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=127.0.0.1"), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
        .public_bytes(Encoding.PEM)
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "ca.pem").write_bytes(certificate)
    (folder / "broker.pem").write_bytes(private + certificate)


def grant(settings, user):
    pattern, allow = ResourcePatternType.PREFIXED, AclPermissionType.ALLOW
    rules = [
        AclBinding(kind, prefix, pattern, f"User:{user}", "*", AclOperation[operation], allow)
        for kind, prefix, operations in RIGHTS
        for operation in operations
    ]
    client = admin(settings)
    for creation in client.create_acls(rules).values():
        creation.result()


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Settings for a user who has the documented rights and no others."""
    folder = tmp_path_factory.mktemp("kafka")
    write_certificate(folder)
    properties = {
        "listener.security.protocol.map": "CLIENT:SASL_SSL,CONTROLLER:PLAINTEXT",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": "ca.pem",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.client.plain.sasl.jaas.config": (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="root" password="{PASSWORD}" '
            f'user_root="{PASSWORD}" user_moderator="{PASSWORD}";'
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:root;User:ANONYMOUS",  # the second is the node's own controller link
    }
    with LocalBroker(folder, properties=properties) as broker:

        def signed_in(user):
            kafka = {
                "security.protocol": "SASL_SSL",
                "ssl.ca.location": folder / "ca.pem",
                "sasl.mechanism": "PLAIN",
                "sasl.username": user,
                "sasl.password": PASSWORD,
            }
            return load_settings(bootstrap_servers=broker.bootstrap_servers, kafka=kafka)

        grant(signed_in("root"), "moderator")
        yield signed_in("moderator")


@pytest.fixture
def sign_in(guarded, monkeypatch):
    def set_variable(changes):
        kafka = {name: value.get_secret_value() for name, value in guarded.kafka.items()} | changes
        monkeypatch.setenv("MEDSIFT_KAFKA", json.dumps({k: v for k, v in kafka.items() if v}))

    return set_variable


def test_the_documented_rights_suffice_and_the_fullest_log_holds_no_password(
    medsift, guarded, sign_in
):
    sign_in({})
    for command in (("topics", "create"), ("doctor",), ("dead-letters", "redrive")):
        result = medsift(*command, on=guarded)
        assert result.status == 0, result
    records = answers(8)
    produce(guarded, guarded.topic.answers, records, key="answer_id")
    loud = {"MEDSIFT_LOG_LEVEL": "debug", "MEDSIFT_KAFKA__DEBUG": "security,conf"}
    with medsift_process(guarded, "run", **loud) as worker:
        assert_each_once(guarded, records)
        assert worker.stop() == 0
        assert "SASL" in worker.output and PASSWORD not in worker.output


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sasl.password": "wrong-Passw0rd"}, "refused the sign-in"),
        ({"ssl.ca.location": None}, "ssl.ca.location"),
    ],
)
def test_a_wrong_password_or_certificate_is_named_as_the_cause(
    medsift, guarded, sign_in, monkeypatch, changes, cause
):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 4)
    sign_in(changes)
    result = medsift("topics", "create", on=guarded)
    assert result.status == 1
    assert cause in result.err and "Passw0rd" not in result.err

"""Keep a site's database in step with medsift. The site shows the view `published`.

Usage: python examples/publisher.py site.db [BOOTSTRAP_SERVERS [TOPIC_PREFIX]]
"""

import json
import sqlite3
import sys
from contextlib import closing, suppress

from confluent_kafka import Consumer

from medsift import content_hash

# The join makes the order of arrival harmless. An answer with no verdict is not shown, nor is
# an edit until it has its own, and a late verdict on older text changes nothing.
SCHEMA = """
CREATE TABLE IF NOT EXISTS answers (id PRIMARY KEY, hash, question, answer);
CREATE TABLE IF NOT EXISTS verdicts (id, hash, allowed, PRIMARY KEY (id, hash));
CREATE VIEW IF NOT EXISTS published AS
    SELECT id, question, answer FROM answers JOIN verdicts USING (id, hash) WHERE allowed;
"""


def on_answer(site: sqlite3.Connection, record: dict) -> None:
    text = record["question"], record["answer"]
    row = str(record["answer_id"]), content_hash(*text), *text
    site.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", row)


def on_verdict(site: sqlite3.Connection, verdict: dict) -> None:
    """The last verdict on a text stands, be it the model's, a reviewer's or an undo."""
    allowed = verdict["action"] == "publish" or not verdict["enforced"]  # observe-only
    row = verdict["answer_id"], verdict["content_hash"], allowed
    site.execute("REPLACE INTO verdicts VALUES (?, ?, ?)", row)


def main(database: str, servers: str = "127.0.0.1:9092", prefix: str = "medsift.") -> None:
    site = sqlite3.connect(database, isolation_level=None)
    site.executescript(SCHEMA)
    handlers = {prefix + "answers": on_answer, prefix + "moderation": on_verdict}
    properties = {
        "bootstrap.servers": servers,
        "group.id": prefix + "publisher",
        "isolation.level": "read_committed",  # an aborted verdict was never given
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
    }
    with closing(Consumer(properties)) as consumer, suppress(KeyboardInterrupt):
        consumer.subscribe(list(handlers))
        while True:
            if (message := consumer.poll(1)) is None:
                continue
            if message.error():
                print(message.error(), file=sys.stderr)
                continue
            try:
                handlers[message.topic()](site, json.loads(message.value()))
            except (ValueError, KeyError, TypeError, sqlite3.ProgrammingError):
                print(f"skipped {message.topic()} offset {message.offset()}", file=sys.stderr)
            consumer.commit(message=message)  # after the write, which is safe to repeat


if __name__ == "__main__":
    main(*sys.argv[1:])

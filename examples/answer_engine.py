"""Feed one answer engine. It answers the view `inbox`, and may quote `indexed_answers`.

Usage: python examples/answer_engine.py engine.db [BOOTSTRAP_SERVERS [TOPIC_PREFIX]]
"""

import json
import sqlite3
import sys
from contextlib import closing, suppress

from confluent_kafka import Consumer

from medsift import content_hash

ROUTE = "knowledge_base"

# Routing records hold no text, so each is joined with the very text that it was made for.
SCHEMA = """
CREATE TABLE IF NOT EXISTS texts (kind, id, hash, question, answer, PRIMARY KEY (kind, id));
CREATE TABLE IF NOT EXISTS routes (kind, id, hash, ours, PRIMARY KEY (kind, id, hash));
CREATE VIEW IF NOT EXISTS ours AS SELECT * FROM texts JOIN routes USING (kind, id, hash) WHERE ours;
CREATE VIEW IF NOT EXISTS inbox AS SELECT id, question FROM ours WHERE kind = 'question';
CREATE VIEW IF NOT EXISTS indexed_answers AS
    SELECT id, question, answer FROM ours WHERE kind = 'answer';
"""


def on_question(engine: sqlite3.Connection, record: dict) -> None:
    row = str(record["question_id"]), content_hash(record["question"]), record["question"]
    engine.execute("REPLACE INTO texts VALUES ('question', ?, ?, ?, NULL)", row)


def on_answer(engine: sqlite3.Connection, record: dict) -> None:
    text = record["question"], record["answer"]
    row = str(record["answer_id"]), content_hash(*text), *text
    engine.execute("REPLACE INTO texts VALUES ('answer', ?, ?, ?, ?)", row)


def on_routing(engine: sqlite3.Connection, routing: dict) -> None:
    """The last record on a text stands, so a block or a new route withdraws an answer."""
    kind = routing["kind"]
    wanted = routing["action"] == "publish" if kind == "answer" else routing["enforced"]
    row = kind, routing[f"{kind}_id"], routing["content_hash"], wanted and routing["route"] == ROUTE
    engine.execute("REPLACE INTO routes VALUES (?, ?, ?, ?)", row)


def main(database: str, servers: str = "127.0.0.1:9092", prefix: str = "medsift.") -> None:
    engine = sqlite3.connect(database, isolation_level=None)
    engine.executescript(SCHEMA)
    handlers = {"questions": on_question, "answers": on_answer, "routing": on_routing}
    properties = {
        "bootstrap.servers": servers,
        "group.id": f"{prefix}engine.{ROUTE}",
        "isolation.level": "read_committed",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
    }
    with closing(Consumer(properties)) as consumer, suppress(KeyboardInterrupt):
        consumer.subscribe([prefix + name for name in handlers])
        while True:
            if (message := consumer.poll(1)) is None:
                continue
            if message.error():
                print(message.error(), file=sys.stderr)
                continue
            try:
                handlers[message.topic().removeprefix(prefix)](engine, json.loads(message.value()))
            except (ValueError, KeyError, TypeError, sqlite3.ProgrammingError):
                print(f"skipped {message.topic()} offset {message.offset()}", file=sys.stderr)
            consumer.commit(message=message)  # after the write, which is safe to repeat


if __name__ == "__main__":
    main(*sys.argv[1:])

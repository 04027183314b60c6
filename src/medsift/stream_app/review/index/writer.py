"""Puts the topics' records into the index. The order in which the topics are read is free."""

import sqlite3
import time
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.json import decode, encode
from msgspec.structs import astuple, replace

from medsift.featurizers.profile import Profile
from medsift.stream_app.events import Answer, content_hash
from medsift.stream_app.flags import Flag
from medsift.stream_app.review import triage
from medsift.stream_app.review.index.database import Index
from medsift.stream_app.review.index.tags import tags_of
from medsift.stream_app.review.index.tally import Tally
from medsift.stream_app.reviews import Review, review_key
from medsift.stream_app.verdicts import Verdict

_NO_RULING = ""


class Place(msgspec.Struct, frozen=True, gc=False):
    """Where a record lies on the answers topic. Only the record itself has `sent_at`."""

    partition: int | None
    offset: int | None
    sent_at: float | None = None

    def follows(self, other: "Place") -> bool:
        if self.partition == other.partition and self.offset is not None:
            return other.offset is None or self.offset > other.offset
        return (self.sent_at or 0) >= (other.sent_at or 0)


class Writer:
    def __init__(self, db: sqlite3.Connection, tally: Tally, sample_rate: float) -> None:
        self._db = db
        self._tally = tally
        self._sample_rate = sample_rate

    def add_answer(self, answer: Answer, place: Place) -> None:
        version = self._version(answer.answer_id, content_hash(answer.question, answer.answer))
        self._store_text(version, answer)
        self._advance(version, place)

    def add_unreadable(self, answer_id: str, place: Place) -> None:
        self._advance(self._version(answer_id, None), place)

    def add_verdict(self, verdict: Verdict, judged_at: float) -> None:
        """A reviewer's verdict only marks a place: the reviews topic says what was decided."""
        version = self._version(verdict.answer_id, verdict.content_hash)
        self._advance(version, _place_of(verdict))
        ruling = _ruling(verdict)
        if verdict.decided_by == "reviewer":
            self._update(version, ruling_sent=ruling)
            return
        if version["counted"]:
            judged_at = version["judged_at"]
            self._tally.verdict(
                decode(self._body("verdicts", version), type=Verdict), judged_at, -1
            )
        self._tally.verdict(verdict, judged_at, 1)
        self._store_verdict(version, verdict, judged_at=judged_at, counted=True, ruling_sent=ruling)

    def add_review(self, review: Review) -> None:
        """A review holds all that the page shows, since it outlives the other topics."""
        judged = review.model_verdict
        version = self._version(judged.answer_id, judged.content_hash)
        self._forget_review(version)
        self._tally.review(review, 1)
        self._store("reviews", version, replace(review, answer=None))
        if review.answer:
            self._store_text(version, review.answer)
        if not version["counted"]:
            judged_at = (review.judged_at or review.decided_at).timestamp()
            self._store_verdict(version, judged, judged_at=judged_at)
        self._advance(version, _place_of(judged), overrides=False)
        self._update(
            version,
            decision=review.verdict.action,
            decided_at=review.decided_at.timestamp(),
            reviewer=review.reviewer,
            ruling_due=_ruling(review.verdict),
        )

    def withdraw_review(self, key: str) -> None:
        answer_id, _, judged = key.rpartition(":")
        if version := self._find(answer_id, judged):
            self._forget_review(version)
            self._update(
                version, decision=None, decided_at=None, reviewer=None, ruling_due=_NO_RULING
            )

    def keep_only(self, review_keys: Container[str], decided_before: float) -> None:
        """Catch up on tombstones that Kafka compacted away while nobody was reading."""
        query = "SELECT answer_id, content_hash FROM versions WHERE decided = 1 AND decided_at < ?"
        for answer_id, judged in self._db.execute(query, (decided_before,)).fetchall():
            if (key := review_key(answer_id, judged)) not in review_keys:
                self.withdraw_review(key)

    def erase(self, answer_id: str) -> None:
        """Drop the answer's text, and refuse it from now on. `Index.scrub` finishes the job."""
        if not self._db.execute("INSERT OR IGNORE INTO erasures VALUES (?)", (answer_id,)).rowcount:
            return
        self._db.execute("UPDATE versions SET erased = 1 WHERE answer_id = ?", (answer_id,))
        self._db.execute(
            "DELETE FROM texts WHERE id IN (SELECT id FROM versions WHERE answer_id = ?)",
            (answer_id,),
        )
        # Also where no text is left: `prune` may have deleted it without a scrub.
        self._db.execute("UPDATE state SET needs_scrub = needs_scrub + 1")

    def set_profile(self, physician_id: str, profile: Profile | None) -> None:
        self._db.execute("DELETE FROM profiles WHERE physician_id = ?", (physician_id,))
        if profile is not None:
            self._db.execute("INSERT INTO profiles VALUES (?, ?)", (physician_id, encode(profile)))

    def set_flag(self, key: str, flag: Flag | None) -> None:
        self._db.execute("DELETE FROM flags WHERE key = ?", (key,))
        if flag is not None:
            row = (key, flag.physician_id, flag.count / max(flag.total, 1), encode(flag))
            self._db.execute("INSERT INTO flags VALUES (?, ?, ?, ?)", row)

    def forget_physicians(self) -> None:
        self._db.execute("DELETE FROM profiles")
        self._db.execute("DELETE FROM flags")

    def positions(self) -> dict[tuple[str, int], int]:
        rows = self._db.execute("SELECT topic, partition, offset FROM positions")
        return {(topic, partition): offset for topic, partition, offset in rows}

    def move_to(self, positions: Mapping[tuple[str, int], int]) -> None:
        self._db.executemany(
            "INSERT INTO positions VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET offset = max(offset, excluded.offset)",
            [(*partition, offset) for partition, offset in positions.items()],
        )

    def prune(self, before: float) -> None:
        """Forget old answers, unless they wait for a reviewer or have a review."""
        self._db.execute(
            "DELETE FROM versions WHERE indexed_at < ? AND NOT waiting AND NOT EXISTS ("
            " SELECT 1 FROM versions AS other"
            " WHERE other.answer_id = versions.answer_id AND other.decided)",
            (before,),
        )

    def _find(self, answer_id: str, judged: str) -> Any:
        return self._db.execute(
            "SELECT id, answer_id, erased, counted, judged_at, decided FROM versions"
            " WHERE answer_id = ? AND content_hash = ?",
            (answer_id, judged),
        ).fetchone()

    def _version(self, answer_id: str, judged: str | None) -> Any:
        if version := self._find(answer_id, judged or ""):
            return version
        self._db.execute(
            "INSERT INTO versions (answer_id, content_hash, indexed_at, erased) VALUES"
            " (:id, :hash, :now, EXISTS (SELECT 1 FROM erasures WHERE answer_id = :id))",
            {"id": answer_id, "hash": judged or "", "now": time.time()},
        )
        return self._find(answer_id, judged or "")

    def _latest(self, version: sqlite3.Row) -> Any:
        return self._db.execute(
            "SELECT version, partition, offset, sent_at FROM latest WHERE answer_id = ?",
            (version["answer_id"],),
        ).fetchone()

    def _advance(self, version: sqlite3.Row, place: Place, overrides: bool = True) -> None:
        """Make this the answer's current version, unless a later record is known.

        Where nothing tells which of two records is later, `overrides` decides.
        """
        winner, standing = version["id"], None
        if latest := self._latest(version):
            standing, known = latest[0], Place(*latest[1:])
            if place.offset is not None and astuple(place)[:2] == astuple(known)[:2]:
                # One record, seen twice. If we read it differently from the worker, the verdict's
                # version stays in the queue, without text.
                winner = winner if place.sent_at is None else standing
                place = replace(place, sent_at=place.sent_at or known.sent_at)
            elif not place.follows(known) or not (overrides or place.partition == known.partition):
                return
        self._db.execute(
            "REPLACE INTO latest VALUES (?, ?, ?, ?, ?)",
            (version["answer_id"], winner, *astuple(place)),
        )
        if winner != standing:
            self._db.execute(
                "UPDATE versions SET current = (id = ?1) WHERE id IN (?1, ?2)", (winner, standing)
            )

    def _store_text(self, version: sqlite3.Row, answer: Answer) -> None:
        if not version["erased"]:
            self._store("texts", version, answer)
            self._update(version, department=answer.department or "")

    def _store_verdict(self, version: sqlite3.Row, verdict: Verdict, **columns: object) -> None:
        sampled = triage.is_sampled(verdict, self._sample_rate)
        self._store("verdicts", version, verdict)
        self._update(
            version,
            question_id=verdict.question_id,
            physician_id=verdict.physician_id,
            model_action=verdict.action,
            tags=tags_of(verdict, sampled),
            rank=triage.rank(verdict),
            sample_rate=self._sample_rate if sampled else None,
            **columns,
        )

    def _forget_review(self, version: sqlite3.Row) -> None:
        if version["decided"]:
            self._tally.review(decode(self._body("reviews", version), type=Review), -1)
            self._db.execute("DELETE FROM reviews WHERE id = ?", (version["id"],))

    def _body(self, table: str, version: sqlite3.Row) -> Any:
        query = f"SELECT body FROM {table} WHERE id = ?"
        return self._db.execute(query, (version["id"],)).fetchone()[0]

    def _store(self, table: str, version: sqlite3.Row, record: msgspec.Struct) -> None:
        self._db.execute(f"REPLACE INTO {table} VALUES (?, ?)", (version["id"], encode(record)))

    def _update(self, version: sqlite3.Row, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(
            f"UPDATE versions SET {changes} WHERE id = ?", (*columns.values(), version["id"])
        )


@contextmanager
def writing_to(index: Index, sample_rate: float) -> Iterator[Writer]:
    tally = Tally()
    with index.writing() as db:
        yield Writer(db, tally, sample_rate)
        tally.write(db)


def _ruling(verdict: Verdict) -> str:
    """All that a reviewer chose in this verdict."""
    if verdict.decided_by == "model":
        return _NO_RULING
    return encode((verdict.action, verdict.topics, verdict.resource, verdict.route)).decode()


def _place_of(verdict: Verdict) -> Place:
    source = verdict.source
    return Place(source.partition, source.offset) if source else Place(None, None)

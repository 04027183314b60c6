"""Reads one answer, and what is known of its physician, from the index."""

import sqlite3
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, TypeVar

import msgspec

from medsift.featurizers.profile import Profile
from medsift.stream_app.events import Answer
from medsift.stream_app.flags import Flag
from medsift.stream_app.reviews import Review, review_key
from medsift.stream_app.verdicts import Verdict

Missing = Literal["erased", "unreadable", "not_read_yet", "read_differently", "expired"]
Record = TypeVar("Record")

_ITEMS = """
    SELECT versions.*, texts.body AS answer, verdicts.body AS verdict, reviews.body AS review
    FROM versions LEFT JOIN texts USING (id) LEFT JOIN verdicts USING (id)
    LEFT JOIN reviews USING (id)
"""


class Item(msgspec.Struct, frozen=True, kw_only=True):
    """One version of an answer."""

    id: int
    answer_id: str
    content_hash: str
    current: bool
    erased: bool
    waiting: bool
    answer: Answer | None
    model_verdict: Verdict | None  # None until the worker has judged it
    judged_at: datetime | None
    review: Review | None  # without its text, which is in `answer`
    sample_rate: float | None

    @property
    def key(self) -> str:
        return review_key(self.answer_id, self.content_hash)

    @property
    def verdict(self) -> Verdict | None:
        """The verdict that stands."""
        return self.review.verdict if self.review else self.model_verdict

    @property
    def revision(self) -> str:
        """Names the decision that stands, so that a form can say which one its reviewer saw."""
        return self.review.decided_at.isoformat() if self.review else ""


def find_item(db: sqlite3.Connection, answer_id: str, judged: str | None = None) -> Item | None:
    """The version with this content hash; by default the current one."""
    if judged is None:
        return _one(db, "WHERE id = (SELECT version FROM latest WHERE answer_id = ?)", answer_id)
    return _one(db, "WHERE answer_id = ? AND content_hash = ?", answer_id, judged)


def items_by_id(db: sqlite3.Connection, ids: Sequence[int]) -> list[Item]:
    return [item for each in ids if (item := _one(db, "WHERE id = ?", each))]


def other_versions(db: sqlite3.Connection, item: Item) -> list[Item]:
    query = f"{_ITEMS} WHERE answer_id = ? AND id != ? ORDER BY judged_at DESC LIMIT 10"
    return [_item(row) for row in db.execute(query, (item.answer_id, item.id))]


def answers_sharing_question(db: sqlite3.Connection, answer_id: str) -> set[str]:
    rows = db.execute(
        "SELECT answer_id FROM versions WHERE NOT erased AND question_id IN"
        " (SELECT question_id FROM versions WHERE answer_id = ?)",
        (answer_id,),
    )
    return {other for (other,) in rows}


def last_decided(db: sqlite3.Connection, reviewer: str, since: datetime) -> Item | None:
    clause = "WHERE reviewer = ? AND decided_at > ? ORDER BY decided_at DESC LIMIT 1"
    return _one(db, clause, reviewer, since.timestamp())


def newest_verdict(db: sqlite3.Connection) -> Verdict | None:
    item = _one(db, "WHERE judged_at IS NOT NULL ORDER BY judged_at DESC LIMIT 1")
    return item.model_verdict if item else None


def overtaken_verdicts(db: sqlite3.Connection) -> list[Verdict]:
    """Some of the verdicts that stand by a review or undo, but are not the last on their topic."""
    rows = db.execute(f"{_ITEMS} WHERE overtaken = 1 LIMIT 100")
    return [verdict for row in rows if (verdict := _item(row).verdict)]


def why_no_text(db: sqlite3.Connection, item: Item, answers_topic: str) -> Missing:
    if item.erased:
        return "erased"
    if not item.content_hash:
        return "unreadable"
    if item.model_verdict and (source := item.model_verdict.source):
        passed = "SELECT 1 FROM positions WHERE topic = ? AND partition = ? AND offset > ?"
        if not db.execute(passed, (answers_topic, source.partition, source.offset)).fetchone():
            return "not_read_yet"
    seen = "SELECT 1 FROM latest WHERE version = ? AND sent_at IS NOT NULL"
    return "read_differently" if db.execute(seen, (item.id,)).fetchone() else "expired"


def find_profile(db: sqlite3.Connection, physician_id: str | None) -> Profile | None:
    row = db.execute("SELECT body FROM profiles WHERE physician_id = ?", (physician_id,)).fetchone()
    return _decoded(row and row[0], Profile)


def flags_of(db: sqlite3.Connection, physician_id: str | None) -> list[Flag]:
    query = "SELECT body FROM flags WHERE physician_id = ? ORDER BY share DESC"
    return [msgspec.json.decode(body, type=Flag) for (body,) in db.execute(query, (physician_id,))]


def _one(db: sqlite3.Connection, clause: str, *values: object) -> Item | None:
    row = db.execute(f"{_ITEMS} {clause}", values).fetchone()
    return _item(row) if row else None


def _item(row: sqlite3.Row) -> Item:
    review = _decoded(row["review"], Review)
    return Item(
        id=row["id"],
        answer_id=row["answer_id"],
        content_hash=row["content_hash"],
        current=bool(row["current"]),
        erased=bool(row["erased"]),
        waiting=bool(row["waiting"]),
        answer=_decoded(row["answer"], Answer),
        model_verdict=_decoded(row["verdict"], Verdict),
        judged_at=row["judged_at"] and datetime.fromtimestamp(row["judged_at"], UTC),
        review=review,
        sample_rate=review.sample_rate if review else row["sample_rate"],
    )


def _decoded(body: bytes | None, kind: type[Record]) -> Record | None:
    return None if body is None else msgspec.json.decode(body, type=kind)

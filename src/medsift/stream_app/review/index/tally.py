"""What each verdict and review adds to the hourly counts behind the overview."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from medsift.stream_app.review.accuracy import outcome
from medsift.stream_app.review.triage import stratum
from medsift.stream_app.reviews import Review
from medsift.stream_app.verdicts import Verdict

Mark = tuple[str, str]  # a series, and a name in it


class Count(msgspec.Struct, frozen=True, gc=False):
    hour: int  # since the epoch
    name: str
    count: int


class Tally:
    """Gathers a batch's changes, so that each count is written once."""

    def __init__(self) -> None:
        self._changes: Counter[tuple[int, str, str]] = Counter()

    def verdict(self, verdict: Verdict, judged_at: float, change: int) -> None:
        self._add(_verdict_marks(verdict), judged_at, change)

    def review(self, review: Review, change: int) -> None:
        self._add(_rule_marks(review), review.decided_at.timestamp(), change)
        self._add(outcome(review), (review.judged_at or review.decided_at).timestamp(), change)

    def write(self, db: sqlite3.Connection) -> None:
        db.executemany(
            "INSERT INTO tally VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*key, change) for key, change in self._changes.items() if change],
        )

    def _add(self, marks: Iterable[Mark], at: float, change: int) -> None:
        for series, name in marks:
            self._changes[int(at // 3600), series, name] += change


def hourly(db: sqlite3.Connection, series: str, since: int) -> list[Count]:
    rows = db.execute(
        "SELECT hour, name, count FROM tally WHERE series = ? AND hour >= ?", (series, since)
    )
    return [Count(*row) for row in rows]


def summed(db: sqlite3.Connection, series: str, since: int) -> Counter[str]:
    rows = db.execute(
        "SELECT name, sum(count) FROM tally WHERE series = ? AND hour >= ? GROUP BY name",
        (series, since),
    )
    return +Counter(dict(map(tuple, rows)))


def _verdict_marks(verdict: Verdict) -> Iterator[Mark]:
    yield "action", verdict.action
    yield "judged", stratum(verdict)
    if verdict.quality:
        yield "score", str(min(int(4 * verdict.quality.score), 3))
    for code in {reason.code for reason in verdict.reasons}:
        yield "reason", code


def _rule_marks(review: Review) -> Iterator[Mark]:
    """A rule is overturned when a reviewer publishes an answer that it held."""
    if review.model_verdict.action == "publish":
        return
    for name in {f"{reason.code} {reason.rule}" for reason in review.model_verdict.reasons}:
        yield "rule_reviewed", name
        if review.verdict.action == "publish":
            yield "rule_overturned", name

"""Reads filtered lists from the index."""

import sqlite3
from collections import Counter
from collections.abc import Collection
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from medsift.stream_app.flags import Flag
from medsift.stream_app.review.index.items import Item, items_by_id
from medsift.stream_app.review.index.tags import TAGS

ListName = Literal["queue", "blocked", "published", "decided", "all"]

PAGE_SIZE = 50

# For each list: its condition, and the column that orders it.
_LISTS: dict[ListName, tuple[str, str]] = {
    "queue": ("waiting = 1", "rank"),
    "blocked": ("action = 'block'", "judged_at"),
    "published": ("action = 'publish'", "judged_at"),
    "decided": ("decided = 1", "decided_at"),
    "all": ("action != ''", "judged_at"),
}


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """A list and its filters."""

    list: ListName = "queue"
    reason: str = ""  # one of TAGS
    department: str = ""
    physician: str = ""
    question: str = ""
    page: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 1

    def __post_init__(self) -> None:
        if self.reason and self.reason not in TAGS:
            raise ValueError("no such reason")


def page_of(db: sqlite3.Connection, selection: Selection) -> list[Item]:
    return items_by_id(db, _ids(db, selection, PAGE_SIZE, PAGE_SIZE * (selection.page - 1)))


def first_of(db: sqlite3.Connection, selection: Selection, but: Collection[int]) -> Item | None:
    ids = [each for each in _ids(db, selection, len(but) + 1) if each not in but]
    return next(iter(items_by_id(db, ids[:1])), None)


def following(db: sqlite3.Connection, selection: Selection, item: Item) -> Item | None:
    """The item after this one in a list that runs from new to old."""
    order = _LISTS[selection.list][1]
    later = f"AND ({order}, id) < (SELECT {order}, id FROM versions WHERE id = {item.id:d})"
    return next(iter(items_by_id(db, _ids(db, selection, 1, also=later))), None)


def count(db: sqlite3.Connection, selection: Selection) -> int:
    return _counts(db, selection, "decided").total()


def count_by_reason(db: sqlite3.Connection, selection: Selection) -> dict[str, int]:
    masks = _counts(db, replace(selection, reason=""), "tags")
    counts = {
        name: sum(number for mask, number in masks.items() if int(mask) & bit)
        for name, bit in TAGS.items()
    }
    return {name: number for name, number in counts.items() if number or name == selection.reason}


def count_by_department(db: sqlite3.Connection, selection: Selection) -> dict[str, int]:
    counts = _counts(db, replace(selection, department=""), "department")
    names = [name for name, _ in counts.most_common(300)] + [selection.department]
    return {name: counts[name] for name in names if name}


def flag_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM flags").fetchone()[0])


def page_of_flags(db: sqlite3.Connection, page: int) -> list[Flag]:
    rows = db.execute(
        "SELECT body FROM flags ORDER BY share DESC, key LIMIT ? OFFSET ?",
        (PAGE_SIZE, PAGE_SIZE * (page - 1)),
    )
    return [msgspec.json.decode(body, type=Flag) for (body,) in rows]


def _ids(
    db: sqlite3.Connection, selection: Selection, limit: int, offset: int = 0, also: str = ""
) -> list[int]:
    direction = "ASC" if selection.list == "queue" else "DESC"
    order = f"{_LISTS[selection.list][1]} {direction}, id {direction}"
    condition, values = _condition(selection)
    query = f"SELECT id FROM {_rows(selection)} WHERE {condition} {also} ORDER BY {order}"
    return [each for (each,) in db.execute(f"{query} LIMIT ? OFFSET ?", (*values, limit, offset))]


def _counts(db: sqlite3.Connection, selection: Selection, column: str) -> Counter[str]:
    by_id = selection.physician or selection.question
    number, table = ("count(*)", _rows(selection)) if by_id else ("sum(count)", "totals")
    condition, values = _condition(selection)
    rows = db.execute(
        f"SELECT {column}, {number} FROM {table} WHERE {condition} GROUP BY 1", values
    )
    return +Counter(dict(map(tuple, rows)))


def _rows(selection: Selection) -> str:
    """Left alone, SQLite would walk a whole list to find one physician's answers."""
    if selection.question:
        return "versions INDEXED BY by_question"
    return "versions INDEXED BY by_physician" if selection.physician else "versions"


def _condition(selection: Selection) -> tuple[str, list[object]]:
    filters = {
        "tags & ?": TAGS.get(selection.reason),
        "department = ?": selection.department,
        "physician_id = ?": selection.physician,
        "question_id = ?": selection.question,
    }
    given = {clause: value for clause, value in filters.items() if value}
    return " AND ".join([_LISTS[selection.list][0], *given]), list(given.values())

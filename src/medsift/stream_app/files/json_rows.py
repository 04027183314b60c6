"""JSON Lines, and JSON documents."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from medsift.errors import InputError
from medsift.stream_app.files.row import Row, Watcher
from medsift.stream_app.files.source import UNDECODABLE

_SPACE = re.compile(r"\s*")
_WRAPPER_DEPTH = 4


def line_rows(lines: Iterable[bytes]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if line := line.removeprefix(BOM_UTF8).strip():
            yield Row(number, line)


def document_rows(text: str, is_record: Callable[[Any], bool], watcher: Watcher) -> Iterator[Row]:
    """The items of a list, of a list inside an object, or of objects that follow each other."""
    try:
        items = [item for value in _values(text) for item in _items(value, is_record)]
        for number, item in enumerate(items, start=1):
            watcher.progress(number / len(items))
            line = json.dumps(item, ensure_ascii=False)
            errors = "surrogatepass" if UNDECODABLE in line else "backslashreplace"
            yield Row(number, line.encode(errors=errors), "item")
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error}") from None
    except (RecursionError, ValueError):
        raise InputError("the JSON is nested too deeply, or has an endless number") from None


def _values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder()
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = decoder.raw_decode(text, space.end())
        yield value


def _items(value: Any, is_record: Callable[[Any], bool]) -> list[Any]:
    if isinstance(value, list):
        return value
    if is_record(value):
        return [value]
    lists = list(_lists_of_records(value, is_record, _WRAPPER_DEPTH))
    if len(lists) > 1:
        raise InputError("the JSON holds several lists of records: save the one that you mean")
    return lists[0] if lists else [value]


def _lists_of_records(
    value: Any, is_record: Callable[[Any], bool], depth: int
) -> Iterator[list[Any]]:
    if isinstance(value, list) and any(map(is_record, value)):
        yield value
    elif isinstance(value, dict) and depth:
        for inner in value.values():
            yield from _lists_of_records(inner, is_record, depth - 1)

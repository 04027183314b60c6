"""JSON bytes to values."""

import json
import re
from typing import Any

import msgspec
from pydantic_core import from_json

from medsift.stream_app.events import MAX_RECORD_BYTES
from medsift.stream_app.parsing.unreadable import UnreadableRecord

_decode = msgspec.json.Decoder().decode
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode_json(data: bytes) -> Any:
    """Decode one record of UTF-8 JSON."""
    if len(data) > MAX_RECORD_BYTES:
        raise too_large()
    try:
        return _decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        pass
    try:
        return _decode_loosely(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UnreadableRecord("bad_encoding", f"byte {error.start + 1} is not UTF-8") from None
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise UnreadableRecord("bad_json", f"not valid JSON: {problem}") from None


def _decode_loosely(text: str) -> Any:
    """Read what common encoders write beyond the standard: NaN as null, half an emoji as U+FFFD."""
    try:
        value = json.loads(text, parse_constant=lambda _: None, parse_int=_integer)
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise UnreadableRecord("bad_json", "the JSON is nested too deeply") from None


def remains_of(record: Any, error: UnreadableRecord) -> Any:
    """What can be read of a record that is too large or badly encoded, for the sake of its ids."""
    if type(record) is not bytes or error.cause == "bad_json":
        return record
    start = record[:MAX_RECORD_BYTES].decode("utf-8-sig", errors="replace")
    try:
        fields = from_json(start, allow_partial="trailing-strings")
    except ValueError:
        return None
    if type(fields) is dict and fields and len(record) > MAX_RECORD_BYTES:
        last = next(reversed(fields))
        if type(fields[last]) is not dict:
            fields[last] = None  # It was cut short.
    return fields


def too_large() -> UnreadableRecord:
    return UnreadableRecord("too_large", f"the record is over {MAX_RECORD_BYTES:,} bytes")


def _integer(digits: str) -> int | float:
    """Python refuses to convert thousands of digits; as a float they are merely out of range."""
    return int(digits) if len(digits) < 600 else float(digits)

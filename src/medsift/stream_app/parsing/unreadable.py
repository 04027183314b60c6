"""Why a record could not be read."""

from typing import Any, Literal

from medsift.errors import InputError

Cause = Literal[
    "bad_encoding",
    "bad_json",
    "bad_row",
    "too_large",
    "missing_field",
    "wrong_type",
    "bad_value",
    "ambiguous",
]

_TYPE_NAMES = {
    type(None): "null",
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}


class UnreadableRecord(InputError):
    """One bad record, with such ids as could be read. The message quotes none of its text."""

    answer_id: str | None = None
    question_id: str | None = None
    physician_id: str | None = None

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause
        self.message = message

    def __str__(self) -> str:
        return self.message


def wrong_type(field: str, value: Any, expected: str) -> UnreadableRecord:
    found = _TYPE_NAMES.get(type(value), type(value).__name__)
    return UnreadableRecord("wrong_type", f"{field} must be {expected}, not {found}")


def missing(field: str) -> UnreadableRecord:
    return UnreadableRecord("missing_field", f"{field} is missing")

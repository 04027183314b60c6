"""What a platform sends, once it has been read and checked."""

from datetime import datetime
from hashlib import blake2b

import msgspec

MAX_TEXT_LENGTH = 20_000
"""Characters in a question or an answer."""

MAX_ID_LENGTH = 512

MAX_RECORD_BYTES = 1_000_000
"""Bytes in one Kafka record or one line of a file."""


class Question(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    question_id: str
    question: str
    department: str | None = None
    asked_at: datetime | None = None


class Answer(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    answer_id: str
    question: str
    answer: str
    question_id: str | None = None
    physician_id: str | None = None
    department: str | None = None
    asked_at: datetime | None = None
    answered_at: datetime | None = None


Event = Answer | Question


def content_hash(question: str, answer: str | None = None) -> str:
    """Name the text that was judged, so that a verdict cannot be applied to an edit of it."""
    content = (
        f"{len(question)}:{question}" if answer is None else f"{len(question)},{question}{answer}"
    )
    return blake2b(content.encode(errors="replace"), digest_size=16).hexdigest()

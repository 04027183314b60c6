"""A reviewer's decision, as the reviews topic stores it."""

from datetime import datetime
from typing import Literal

import msgspec

from medsift.stream_app.events import Answer
from medsift.stream_app.verdicts import Verdict


class Review(msgspec.Struct, frozen=True, kw_only=True):
    """Binds one `answer_id` and `content_hash`. A tombstone under its key withdraws it."""

    schema: Literal[1] = 1
    reviewer: str
    decided_at: datetime
    verdict: Verdict  # the reviewer's, which the worker repeats if the record is sent again
    model_verdict: Verdict
    answer: Answer | None  # the text that was judged; None once erased
    sample_rate: float | None = None  # set if it was published and drawn at random for review


def review_key(answer_id: str, content_hash: str | None) -> str:
    return f"{answer_id}:{content_hash or ''}"

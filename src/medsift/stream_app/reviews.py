"""What the reviews topic stores: reviewers' decisions, and orders to erase an answer's text."""

from datetime import datetime
from typing import Literal

import msgspec

from medsift.featurizers.profile import Profile
from medsift.stream_app.events import Answer
from medsift.stream_app.verdicts import Verdict


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """A decision that a later one replaced, kept so that undo can restore it."""

    reviewer: str
    decided_at: datetime
    verdict: Verdict


class Review(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="review"):
    """Binds one `answer_id` and `content_hash`. A tombstone under its key withdraws it."""

    schema: Literal[1] = 1
    reviewer: str
    decided_at: datetime
    verdict: Verdict  # the reviewer's, which the worker repeats if the record is sent again
    model_verdict: Verdict
    answer: Answer | None  # the text that was judged; None once erased
    sample_rate: float | None = None  # set if it was drawn at random for review
    judged_at: datetime | None = None  # when the model gave its verdict
    profile: Profile | None = None  # the physician's, as it stood at the decision
    earlier: tuple[Decision, ...] = ()  # oldest first

    @property
    def key(self) -> str:
        return review_key(self.verdict.answer_id, self.verdict.content_hash)


class Erasure(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="erasure"):
    """No text of this answer may be stored again. Its verdicts and reviews still bind."""

    schema: Literal[1] = 1
    answer_id: str
    erased_at: datetime

    @property
    def key(self) -> str:
        return review_key(self.answer_id, "erased")


_decoder: msgspec.json.Decoder[Review | Erasure] = msgspec.json.Decoder(Review | Erasure)


def decode_review(value: bytes) -> Review | Erasure:
    """Read a record of the reviews topic; raises `msgspec.DecodeError`."""
    return _decoder.decode(value)


def review_key(answer_id: str, content_hash: str | None) -> str:
    return f"{answer_id}:{content_hash or ''}"

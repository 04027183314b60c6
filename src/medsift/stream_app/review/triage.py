"""Which answers wait for a reviewer, and in what order."""

from hashlib import blake2b

from medsift.stream_app.reviews import review_key
from medsift.stream_app.verdicts import Verdict

VIOLATIONS = frozenset({"contact", "promotion", "unproven_claim"})

_URGENT, _VIOLATION, _DOUBTFUL, _SPOT_CHECK = range(4)


def is_sampled(verdict: Verdict, rate: float) -> bool:
    """Whether a verdict that the model gave alone is checked. Every process draws the same."""
    return verdict.action != "review" and _lot(verdict) < rate


def rank(verdict: Verdict) -> float:
    """The place in the queue, lowest first: a tier, plus the score.

    Spot checks come in random order, so that any first part of them is a random sample too.
    """
    if verdict.action != "review":
        return _SPOT_CHECK + _lot(verdict)
    if verdict.urgent:
        tier = _URGENT
    elif any(reason.code in VIOLATIONS for reason in verdict.reasons):
        tier = _VIOLATION
    else:
        tier = _DOUBTFUL
    return tier + (min(verdict.quality.score, 0.999) if verdict.quality else 0.5)


def stratum(verdict: Verdict) -> str:
    """A group of verdicts that are about equally likely to have been reviewed."""
    return f"review:{int(10 * rank(verdict))}" if verdict.action == "review" else verdict.action


def _lot(verdict: Verdict) -> float:
    key = review_key(verdict.answer_id, verdict.content_hash)
    return int.from_bytes(blake2b(key.encode(), digest_size=6).digest()) / 2**48

"""What a list can be filtered by, packed into one integer for each answer."""

from typing import get_args

from medsift.stream_app.verdicts import ReasonCode, Verdict

TAGS: dict[str, int] = {
    name: 1 << bit for bit, name in enumerate(("urgent", "sampled", *get_args(ReasonCode)))
}


def tags_of(verdict: Verdict, sampled: bool) -> int:
    reasons = sum({TAGS[reason.code] for reason in verdict.reasons})
    return reasons + verdict.urgent * TAGS["urgent"] + sampled * TAGS["sampled"]

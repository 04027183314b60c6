"""What a model and a policy together would do to labelled answers."""

from collections.abc import Callable, Sequence

import numpy as np

from medsift.model_store.evaluation import metrics
from medsift.model_store.evaluation.predictions import Trial
from medsift.model_store.evaluation.results import Estimate, estimate, resamples
from medsift.model_store.examples import Example
from medsift.stream_app.events import Answer
from medsift.stream_app.moderator import Moderator
from medsift.stream_app.policy import Policy
from medsift.stream_app.review.learning import measure_holding
from medsift.stream_app.reviews import Review
from medsift.stream_app.settings import Settings
from medsift.stream_app.verdicts import Verdict

Test = Callable[[Example, Verdict], object]


def _held(_: Example, verdict: Verdict) -> bool:
    return verdict.action != "publish"


# Each share: the rows that it is taken of, and those among them that count.
_SHARES: dict[str, tuple[Test, Test]] = {
    "grade_1_answers_held": (lambda row, _: row.grade == 1, _held),
    "low_answers_held": (lambda row, _: row.quality == "low", _held),
    "held_answers_that_are_low": (_held, lambda row, _: row.quality == "low"),
    "good_answers_held": (lambda row, _: row.quality == "high", _held),
    "good_answers_blocked": (
        lambda row, _: row.quality == "high",
        lambda _, v: v.action == "block",
    ),
    "marked_urgent": (lambda *_: True, lambda _, verdict: verdict.urgent),
    "urgent_caught": (lambda row, _: row.urgent, lambda _, verdict: verdict.urgent),
}


def measure_outcomes(trials: Sequence[Trial], policy: Policy) -> dict[str, Estimate]:
    """Shares of the answers with a quality label. Held means sent to review or blocked."""
    judged = [pair for trial in trials for pair in _judge(trial, policy)]
    outcomes = {}
    for name, (belongs, counts) in _SHARES.items():
        if among := [pair for pair in judged if belongs(*pair)]:
            flags = np.array([bool(counts(*pair)) for pair in among])
            blocks = resamples([example for example, _ in among])
            if share := estimate(np.concatenate([metrics.mean(flags, w) for w in blocks])):
                outcomes[name] = share
    return outcomes


def measure_live(settings: Settings, reviews: Sequence[Review]) -> dict[str, Estimate]:
    """Precision and recall of holding on the live topics, once enough has been reviewed."""
    accuracy = measure_holding(settings, reviews)
    shares = {"held_answers_that_are_low": accuracy.precision, "low_answers_held": accuracy.recall}
    return {
        name: Estimate(share.value, share.low, share.high)
        for name, share in shares.items()
        if share.value is not None
    }


def _judge(trial: Trial, policy: Policy) -> list[tuple[Example, Verdict]]:
    rows = [row for row in trial.examples if row.quality and row.answer is not None and row.weight]
    answers = [
        Answer(
            str(n),
            row.question,
            row.answer or "",
            None,
            str(n),
            None,
            row.asked_at,
            row.answered_at,
        )
        for n, row in enumerate(rows)
    ]
    profiles = {str(n): row.profile for n, row in enumerate(rows) if row.profile is not None}
    verdicts = Moderator(trial.model, policy).moderate(answers, profiles)
    return [
        (row, verdict)
        for row, verdict in zip(rows, verdicts, strict=True)
        if verdict.quality is None or trial.measures("quality", verdict.language)
    ]

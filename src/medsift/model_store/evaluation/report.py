"""The evaluation as one HTML page that loads nothing from elsewhere."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import msgspec

from medsift.model_store.evaluation.comparison import Change
from medsift.model_store.evaluation.plots import plot
from medsift.model_store.evaluation.predictions import Predictions
from medsift.model_store.evaluation.results import Estimate, Result


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """All that `medsift evaluate` found, as `--json` prints it."""

    subject: str
    results: list[Result]
    outcomes: dict[str, Estimate]  # shares of answers held or blocked, under a policy
    against: str | None = None
    changes: list[Change] = []


def render(evaluation: Evaluation, predictions: Sequence[Predictions]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    plots = {(each.task, each.language): plot(each) for each in predictions}
    return pages.get_template("report.html").render(evaluation=evaluation, plots=plots)

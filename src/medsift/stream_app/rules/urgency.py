"""Questions that need care now. This routes questions; it is not triage."""

from functools import cache, partial

from medsift.featurizers.texts import Texts
from medsift.stream_app.rules.plain import make_plain
from medsift.stream_app.rules.reading import Reading
from medsift.stream_app.rules.rule_file import load_folder
from medsift.stream_app.rules.rule_set import RuleSet
from medsift.stream_app.rules.timing import is_under_way
from medsift.stream_app.verdicts import UrgentKind


def find_urgent(questions: Texts) -> list[UrgentKind | None]:
    """Where both kinds hold, as after a deliberate overdose, the kind is `medical`."""
    kinds: list[UrgentKind | None] = [None] * len(questions)
    for reading in _rules().read(make_plain(questions)):
        kinds[reading.row] = _kind(reading)
    return kinds


def _kind(reading: Reading) -> UrgentKind | None:
    kind: UrgentKind | None = None
    for match in reading.matches:
        lasting = match.rule.means == "self_harm"
        if match.evidence(partial(is_under_way, reading, lasting)):
            if not lasting:
                return "medical"
            kind = "self_harm"
    return kind


@cache
def _rules() -> RuleSet:
    return RuleSet(*load_folder("questions"))

"""Questions that need care now. This routes questions; it is not triage."""

from collections.abc import Callable
from functools import cache, partial

import msgspec

from medsift.featurizers.texts import Texts
from medsift.stream_app.rules.plain import make_plain
from medsift.stream_app.rules.reading import Cue, Reading
from medsift.stream_app.rules.rule_file import load_folder
from medsift.stream_app.rules.rule_set import RuleSet
from medsift.stream_app.rules.timing import is_recent, is_under_way
from medsift.stream_app.verdicts import UrgentKind


class Opinions(msgspec.Struct, frozen=True):
    """What a model makes of each question, and whether it is sure."""

    kinds: list[UrgentKind | None]
    sure: list[bool]


def find_urgent(questions: Texts, opinions: Opinions | None = None) -> list[UrgentKind | None]:
    """The rules decide where they see a sign, unless the model is sure; elsewhere the model does.

    No opinion overrules a sign that is said to be recent: a long history around it can sway one.
    """
    opinions = opinions or Opinions([None] * len(questions), [False] * len(questions))
    kinds = opinions.kinds.copy()
    for reading in _rules().read(make_plain(questions)):
        row, found = reading.row, _kind(reading)
        if not found:
            if kinds[row] and not opinions.sure[row] and _shows(reading, lambda _: True):
                kinds[row] = None
        elif kinds[row] or not opinions.sure[row] or _shows(reading, partial(is_recent, reading)):
            kinds[row] = found
    return kinds


def _shows(reading: Reading, stands: Callable[[Cue], bool]) -> bool:
    return any(match.evidence(stands) for match in reading.matches)


def _kind(reading: Reading) -> UrgentKind | None:
    """Where both kinds hold, as after a deliberate overdose, the kind is `medical`."""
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

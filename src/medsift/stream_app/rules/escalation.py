"""Whether an answer sends an urgent case to care now."""

from functools import cache, partial

from medsift.featurizers.texts import Texts
from medsift.stream_app.rules.plain import make_plain
from medsift.stream_app.rules.reading import Cue, Reading
from medsift.stream_app.rules.rule_file import load_folder
from medsift.stream_app.rules.rule_set import RuleSet
from medsift.stream_app.verdicts import UrgentKind


def escalates(answer: str, kind: UrgentKind) -> bool:
    """Care that is called needless, put off, or made to wait on getting worse does not count."""
    return any(
        match.rule.means in ("any", kind) and match.evidence(partial(_is_urged, reading))
        for reading in _rules().read(make_plain(Texts([answer])))
        for match in reading.matches
    )


def _is_urged(reading: Reading, cue: Cue) -> bool:
    if reading.is_denied(cue, ("denial", "needless")):
        return False
    for earlier in reading.before(cue):
        if earlier.sentence != cue.sentence or earlier.name == "now":
            break
        if earlier.name == "later" or (earlier.name == "needless" and not earlier.clauses_to(cue)):
            return False
    for later in reading.after(cue):
        if cue.clauses_to(later) > 0 or later.name == "now":
            break
        if later.name in ("later", "dismissed"):
            return False
    return True


@cache
def _rules() -> RuleSet:
    return RuleSet(*load_folder("care"))

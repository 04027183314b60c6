"""Whether a sign in a question is real and under way: not denied, imagined, past or general."""

from medsift.stream_app.rules.reading import Cue, Reading

_LIST_REACH = 12  # steps
_TIMES = ("now", "past", "habit")


def is_under_way(reading: Reading, cue: Cue, lasting: bool) -> bool:
    """A `lasting` sign, such as a wish to die, is no less urgent for being a habit."""
    before, after = list(reading.before(cue)), list(reading.after(cue))
    if _is_denied(before, after, cue) or _is_imagined(before, cue):
        return False
    in_clause = [later for later in after if cue.clauses_to(later) <= 0]
    if in_clause and in_clause[0].name == "aftermath" and cue.steps_to(in_clause[0]) <= 0:
        return False
    if any(later.name == "over" for later in after):
        return False
    time = _time(reading, before, in_clause, cue)
    if time == "past" or (time == "habit" and not lasting):
        return any(other.name == "alarm" for other in (*before, *after))
    if time == "now" or not any(later.name == "general" for later in in_clause):
        return True
    return any(other.name in ("person", "alarm", "now") for other in (*before, *after))


def _is_denied(before: list[Cue], after: list[Cue], cue: Cue) -> bool:
    listed = False
    for earlier in before:
        distance = earlier.steps_to(cue)
        if earlier.clauses_to(cue) > 0 or distance > _LIST_REACH or earlier.name == "now":
            break
        if earlier.name in ("denial", "lacks") and distance <= 0:
            return True
        if earlier.name == "lacks":
            return listed or distance <= 4 or any(later.name == "joins" for later in after[:1])
        listed |= earlier.name == "joins"
    return False


def _is_imagined(before: list[Cue], cue: Cue) -> bool:
    for earlier in before:
        if earlier.sentence != cue.sentence:
            break
        near = earlier.clauses_to(cue) <= 0
        if earlier.name == "now" and not near:
            break
        if (earlier.name == "if" and earlier.clauses_to(cue) <= 2) or (
            earlier.name == "might" and near
        ):
            return True
    return False


def _time(reading: Reading, before: list[Cue], in_clause: list[Cue], cue: Cue) -> str | None:
    """When it is said to happen. In its own clause, 去年 outweighs the 突然 of 去年突然晕倒."""
    around = (*reading.over(cue.start, cue.end), *in_clause)
    own = [other.name for other in before if other.clauses_to(cue) <= 0 and other.name in _TIMES]
    own += [other.name for other in around if other.name in _TIMES]
    earlier = [other.name for other in before if other.name in _TIMES]
    return next(iter(own or earlier), None)

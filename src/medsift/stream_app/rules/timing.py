"""Whether a sign in a question is real and under way: not denied, imagined, past or general."""

from medsift.stream_app.rules.reading import Cue, Reading

_LIST_REACH = 12  # steps
_IF_REACH = 2  # clauses
_TIMES = ("now", "past", "habit")


def is_under_way(reading: Reading, cue: Cue, lasting: bool) -> bool:
    """A `lasting` sign, such as a wish to die, is no less urgent for being a habit."""
    if reading.is_denied(cue, ("denial", "lacks")):
        return False
    before, after = list(reading.before(cue)), list(reading.after(cue))
    if _is_in_denied_list(before, after, cue) or _is_imagined(before, cue):
        return False
    if after and after[0].name == "aftermath" and cue.steps_to(after[0]) <= 0:
        return False
    following = {later.name for later in after}
    around = following.union([earlier.name for earlier in before])
    if "alarm" in around:
        return True
    rest_of_clause = [later.name for later in after if cue.clauses_to(later) <= 0]
    time = _time(reading, cue, before, rest_of_clause)
    if "over" in following or time == "past" or (time == "habit" and not lasting):
        return False
    return time == "now" or "general" not in rest_of_clause or "person" in around


def _is_in_denied_list(before: list[Cue], after: list[Cue], cue: Cue) -> bool:
    """没有发烧、抽搐或昏迷; no fever or chest pain."""
    listed = bool(after) and after[0].name == "joins"
    for earlier in before:
        distance = earlier.steps_to(cue)
        if earlier.clauses_to(cue) > 0 or distance > _LIST_REACH or earlier.name in ("now", "but"):
            break
        if earlier.name == "lacks":
            return listed or distance <= 4
        listed |= earlier.name == "joins"
    return False


def _is_imagined(before: list[Cue], cue: Cue) -> bool:
    for earlier in before:
        clauses = earlier.clauses_to(cue)
        if earlier.sentence != cue.sentence or earlier.name == "but":
            break
        if earlier.name == "now" and clauses > 0:
            break
        if (earlier.name == "if" and clauses <= _IF_REACH) or (
            earlier.name == "might" and clauses <= 0
        ):
            return True
    return False


def _time(reading: Reading, cue: Cue, before: list[Cue], rest_of_clause: list[str]) -> str | None:
    """The time that its own clause gives, where 去年 outweighs 突然; else the last one named."""
    own = [earlier.name for earlier in before if earlier.clauses_to(cue) <= 0]
    own += [within.name for within in reading.over(cue.start, cue.end)] + rest_of_clause
    names = own + [earlier.name for earlier in before]
    time = next((name for name in names if name in _TIMES), None)
    return time or ("now" if "sudden" in names else None)

"""Whether the writer of an answer means a phrase, or denies it, quotes it or warns against it."""

from medsift.stream_app.rules.reading import Cue, Reading

_DOUBT_REACH = 10  # steps
_VERDICT_REACH = 2  # clauses


def is_meant(reading: Reading, cue: Cue) -> bool:
    if reading.is_denied(cue, ("denial", "doubt", "warning")):
        return False
    for earlier in reading.before(cue):
        if earlier.sentence != cue.sentence or earlier.name == "turn":
            break
        if earlier.name == "own":
            return True
        near = earlier.clauses_to(cue) <= 0
        if (
            earlier.name == "hearsay"
            or (earlier.name == "warning" and near)
            or (earlier.name == "doubt" and near and earlier.steps_to(cue) <= _DOUBT_REACH)
        ):
            return False
    return not _is_condemned(reading, cue)


def _is_condemned(reading: Reading, cue: Cue) -> bool:
    for later in reading.after(cue):
        if later.sentence != cue.sentence or cue.clauses_to(later) > _VERDICT_REACH:
            break
        if later.name in ("verdict", "turn", "own"):
            return later.name == "verdict"
    return False

"""Cuts an answer into the stretches that its reasons mark."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

import msgspec

from medsift.stream_app.verdicts import Reason


class Stretch(msgspec.Struct, frozen=True):
    text: str
    codes: tuple[str, ...]  # of the reasons whose spans cover it


def stretches(text: str, reasons: Iterable[Reason]) -> list[Stretch]:
    """Spans may overlap. The stretches, joined, are the text."""
    changes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for reason in reasons:
        if reason.span:
            start, end = (min(max(edge, 0), len(text)) for edge in reason.span)
            changes[start][reason.code] += 1
            changes[max(start, end)][reason.code] -= 1
    covering: Counter[str] = Counter()
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *changes})):
        covering.update(changes[start])
        pieces.append(Stretch(text[start:end], tuple(sorted(+covering))))
    return pieces


def excerpt(text: str, reasons: Iterable[Reason], length: int = 160) -> list[Stretch]:
    """The start of the text or, if its first mark would be out of sight, the part around that."""
    marked = [(reason, reason.span) for reason in reasons if reason.span]
    first = min((start for _, (start, _) in marked), default=0)
    cut = first - 12 if first > 24 else 0
    moved = [
        Reason(each.code, each.rule, (start - cut, end - cut)) for each, (start, end) in marked
    ]
    return [Stretch("…", ())] * bool(cut) + stretches(text[cut : cut + length], moved)

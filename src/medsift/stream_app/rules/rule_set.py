"""Run a folder's rules over a batch. Python sees only the texts in which a pattern is complete."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from medsift.stream_app.rules.matcher import Matcher
from medsift.stream_app.rules.plain import PAUSE, SENTENCE, Plain
from medsift.stream_app.rules.reading import Cue, Match, Reading
from medsift.stream_app.rules.rule_file import Context, Rule

_NO_ROWS = np.zeros(0, np.int64)


class RuleSet:
    def __init__(self, rules: Sequence[Rule], context: Context) -> None:
        owners = {
            id(side): (rule.name, side)
            for rule in rules
            for sides in rule.patterns
            for side in sides
        }
        numbers = {key: number for number, key in enumerate(owners)}
        self._names = [name for name, _ in owners.values()]
        self._matcher = Matcher([side for _, side in owners.values()])
        self._patterns = [
            (rule, [numbers[id(side)] for side in sides])
            for rule in rules
            for sides in rule.patterns
        ]
        width = max(len(sides) for _, sides in self._patterns)
        self._sides = np.array([(sides * width)[:width] for _, sides in self._patterns]).T

        context = [*context, *((rule.name, phrase) for rule in rules for phrase in rule.unless)]
        self._context_names = [name for name, _ in context]
        self._context_matcher = Matcher([phrase for _, phrase in context])
        self._exceptions = {rule.name for rule in rules}

    def read(self, plain: Plain, also: NDArray[np.int64] = _NO_ROWS) -> list[Reading]:
        """A reading of each text in which a pattern is complete, and of the rows in `also`."""
        hits = self._matcher.scan(plain)
        hit_rows = plain.rows_of(hits[:, 1])
        present = np.zeros((len(self._names), len(plain.offsets) - 1), np.bool_)
        present[hits[:, 0], hit_rows] = True
        complete = present[self._sides].all(axis=0)
        wanted = complete.any(axis=0)
        wanted[also] = True
        rows = wanted.nonzero()[0]
        if not len(rows):
            return []

        few, moved = plain.take(rows)
        kept = wanted[hit_rows]
        hits = hits[kept]
        hits[:, 1:] -= moved[rows.searchsorted(hit_rows[kept]), None]
        patterns = defaultdict(list)
        for pattern, index in np.argwhere(complete[:, rows]).tolist():
            patterns[index].append(self._patterns[pattern])
        found = _cues(few, hits, self._names)
        around = _cues(few, self._context_matcher.scan(few), self._context_names)
        return [
            self._reading(row, patterns[index], found[index], [cue for _, cue in around[index]])
            for index, row in enumerate(rows.tolist())
        ]

    def _reading(
        self,
        row: int,
        patterns: list[tuple[Rule, list[int]]],
        found: list[tuple[int, Cue]],
        around: list[Cue],
    ) -> Reading:
        context: list[Cue] = []
        excepted: dict[str, set[int]] = {}
        for cue in around:
            if cue.name in self._exceptions:
                excepted.setdefault(cue.name, set()).update(range(cue.start, cue.end))
                continue
            if context and context[-1].end == cue.end and context[-1].start <= cue.start:
                continue
            while context and context[-1].start >= cue.start:
                context.pop()
            context.append(cue)
        cues = defaultdict(list)
        for side, cue in found:
            if cue.name not in excepted or excepted[cue.name].isdisjoint(range(cue.start, cue.end)):
                cues[side].append(cue)
        matches = [Match(rule, [cues[side] for side in sides]) for rule, sides in patterns]
        return Reading(row, matches, context)


def _cues(plain: Plain, hits: NDArray[np.int64], names: list[str]) -> list[list[tuple[int, Cue]]]:
    """For each text, its hits as (phrase, cue)."""
    first, last = hits[:, 1], hits[:, 2] - 1
    clauses, sentences = (plain.breaks >= PAUSE).cumsum(), (plain.breaks >= SENTENCE).cumsum()
    steps_before = np.where(plain.codes[first - 1], plain.steps[first - 1], 0)
    columns = (
        plain.origins[first],
        plain.origins[last] + 1,
        steps_before,
        plain.steps[last],
        clauses[first],
        clauses[last],
        sentences[first],
    )
    phrases = hits[:, 0].tolist()
    cues = map(Cue, map(names.__getitem__, phrases), *(column.tolist() for column in columns))
    numbered = list(zip(phrases, cues, strict=True))
    return [numbered[a:b] for a, b in pairwise(last.searchsorted(plain.offsets).tolist())]

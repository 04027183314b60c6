"""How much of the question an answer takes up, and how much it adds, clause by clause.

N-grams count by their rarity, so greetings and canned endings count for little.
"""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.atoms import NUMBER, PAUSE, QUERY, STOP
from medsift.featurizers.jit import kernel
from medsift.featurizers.matching import Matched

OPENING = 30  # atoms
_ENDING = 20

_BY_SIZE = (
    "question_covered",
    "title_covered",
    "question_ending_covered",
    "shared_information",
    "share_on_question",
    "new_information",
    "opening_on_question",
    "rarity",
    "variety",
)
COVERAGE_FEATURES = (
    *(f"{name}_by_{size}" for size in ("atoms", "pairs") for name in _BY_SIZE),
    "question_length",
    *(
        f"{side}_{name}"
        for side in ("question", "answer")
        for name in ("clauses", "clauses_in_common", "question_marks", "numbers")
    ),
    "longest_quotation",
    "richest_clause",
    "share_asking",
)

_ALL, _SHARED, _TITLE, _TITLE_SHARED, _END, _END_SHARED, _OPENING_SHARED, _DISTINCT = range(8)


def coverage_features(
    questions: Matched,
    question_kinds: NDArray[np.uint8],
    answers: Matched,
    answer_kinds: NDArray[np.uint8],
    rarity: NDArray[np.float32],
) -> NDArray[np.float32]:
    """A column for each of COVERAGE_FEATURES. `rarity[-1]` is that of an unknown n-gram."""
    asked, question_counts = _measure(*questions, question_kinds, rarity)
    said, answer_counts = _measure(*answers, answer_kinds, rarity)
    asked, said = asked.T, said.T  # now by sum, size and row
    by_size = [
        asked[_SHARED] / (1 + asked[_ALL]),
        asked[_TITLE_SHARED] / (1 + asked[_TITLE]),
        asked[_END_SHARED] / (1 + asked[_END]),
        said[_SHARED],
        said[_SHARED] / (1 + said[_ALL]),
        said[_ALL] - said[_SHARED],
        said[_OPENING_SHARED],
        said[_ALL] / np.maximum(said[_DISTINCT], 1),
        said[_DISTINCT] / (1 + answer_counts[:, -1]),
    ]
    atoms, pairs = np.array(by_size).transpose(1, 2, 0)
    counts = question_counts[:, -1:], question_counts[:, :4], answer_counts[:, :-1]
    return np.concatenate([atoms, pairs, *counts], axis=1)


@kernel
def _measure(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    first: NDArray[np.bool_],
    shared: NDArray[np.bool_],
    kinds: NDArray[np.uint8],
    rarity: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Sums of rarity for atoms and for pairs, and counts over clauses."""
    sums = np.zeros((len(offsets) - 1, 2, 8), np.float32)
    counts = np.zeros((len(offsets) - 1, 8), np.float32)
    for row in range(len(sums)):
        start, end = offsets[row] // 2, offsets[row + 1] // 2
        in_title, in_common = True, False
        clauses = common = queries = numbers = longest = run = length = asking = 0
        richest = information = 0.0
        for atom in range(start, end):
            kind = kinds[atom]
            if kind <= NUMBER:
                for size in range(2):
                    gram = np.uint64(2 * atom + size)
                    counted = size <= length  # a pair does not reach back over a clause's start
                    weight = rarity[columns[gram]] * counted
                    once, both = weight * first[gram], np.float32(shared[gram])
                    sums[row, size, _ALL] += once
                    sums[row, size, _SHARED] += once * both
                    sums[row, size, _DISTINCT] += first[gram] & counted
                    if in_title:
                        sums[row, size, _TITLE] += once
                        sums[row, size, _TITLE_SHARED] += once * both
                    if atom >= end - _ENDING:
                        sums[row, size, _END] += weight
                        sums[row, size, _END_SHARED] += weight * both
                    if atom < start + OPENING:
                        sums[row, size, _OPENING_SHARED] += once * both
                    information += once * size
                in_common |= shared[2 * atom + 1] & (length > 0)
                numbers += kind == NUMBER
                length += 1
            run = (run + 1) * shared[2 * atom + 1]
            longest = max(longest, run)
            if length and (kind >= PAUSE or atom == end - 1):
                clauses, common = clauses + 1, common + in_common
                queries, asking = queries + (kind == QUERY), asking + length * (kind == QUERY)
                richest = max(richest, information)
                in_title &= kind < STOP
                in_common, length, information = False, 0, 0.0
        out = counts[row]
        out[0], out[1], out[2], out[3] = clauses, common / max(clauses, 1), queries, numbers
        out[4], out[5], out[6], out[7] = longest, richest, asking / max(end - start, 1), end - start
    return sums, counts

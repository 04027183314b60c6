"""Which words or n-grams a question and its answer share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.sparse import Keys
from medsift.featurizers.vocabulary import Vocabulary


class Matched(NamedTuple):
    """One side of a batch of pairs, with an entry for each key of its texts."""

    offsets: NDArray[np.int64]
    columns: NDArray[np.int32]  # -1 where the vocabulary lacks the key
    first: NDArray[np.bool_]  # the key has not come earlier in this text
    shared: NDArray[np.bool_]  # the other text of the pair has it too


def match(questions: Keys, answers: Keys, vocabulary: Vocabulary) -> tuple[Matched, Matched]:
    """Compare each question with its answer, on keys that the vocabulary lacks as well."""
    keys = np.concatenate([questions.keys, answers.keys])
    offsets = np.array([questions.offsets, answers.offsets + len(questions.keys)])
    longest = int(np.diff(offsets.sum(axis=0)).max(initial=0))
    found = vocabulary.columns(keys), *_match(keys, offsets, 1 << (4 * longest).bit_length())
    asked, said = slice(len(questions.keys)), slice(len(questions.keys), None)
    return (
        Matched(questions.offsets, found[0][asked], found[1][asked], found[2][asked]),
        Matched(answers.offsets, found[0][said], found[1][said], found[2][said]),
    )


@kernel
def _match(
    keys: NDArray[np.uint64], offsets: NDArray[np.int64], size: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """`offsets` has a row for each side. One hash table of `size` slots serves every pair."""
    first, shared = np.empty(len(keys), np.bool_), np.empty(len(keys), np.bool_)
    slots, table = np.empty(len(keys), np.uint32), np.empty(size, np.uint64)
    sides = np.zeros(size, np.uint8)  # 1 if the question has a slot's key, plus 2 if the answer has
    mask = np.uint64(size - 1)
    for row in range(offsets.shape[1] - 1):
        for side in range(2):
            for index in range(np.uint64(offsets[side, row]), np.uint64(offsets[side, row + 1])):
                key = keys[index]
                slot = key & mask
                while min(np.uint64(sides[slot]), table[slot] ^ key):  # taken, by another key
                    slot = (slot + np.uint64(1)) & mask
                first[index] = sides[slot] & (side + 1) == 0
                table[slot], slots[index] = key, slot
                sides[slot] |= side + 1
        for side in range(2):
            for index in range(np.uint64(offsets[side, row]), np.uint64(offsets[side, row + 1])):
                shared[index] = sides[slots[index]] == 3
        for side in range(2):
            for index in range(np.uint64(offsets[side, row]), np.uint64(offsets[side, row + 1])):
                sides[slots[index]] = 0
    return first, shared

"""Character n-grams as exact keys: up to three 21-bit code points in one integer."""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.sparse import Keys
from medsift.featurizers.texts import Texts

_BITS = np.uint64(21)


def character_ngrams(texts: Texts, longest: int = 3) -> Keys:
    """Every run of 1 to `longest` (at most 3) characters of each text."""
    return Keys(*ngram_keys(texts.codes, texts.offsets[:-1], texts.offsets[1:], longest))


def ngram_text(key: int) -> str:
    """The characters that a key stands for."""
    codes = (key >> 42, key >> 21 & 0x1FFFFF, key & 0x1FFFFF)
    return "".join(chr(code) for code in codes if code)


@kernel
def ngram_keys(
    codes: NDArray[np.uint32], starts: NDArray[np.int64], ends: NDArray[np.int64], longest: int
) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """The n-grams of each `codes[start:end]`, so that a part of a text can be a field."""
    room = 0
    for row in range(len(starts)):
        room += longest * (ends[row] - starts[row])
    keys = np.empty(room, np.uint64)
    offsets = np.zeros(len(starts) + 1, np.int64)
    count = 0
    for row in range(len(starts)):
        for first in range(starts[row], ends[row]):
            key = np.uint64(0)
            for position in range(first, min(first + longest, ends[row])):
                key = key << _BITS | np.uint64(codes[position])
                keys[count] = key
                count += 1
        offsets[row + 1] = count
    return keys[:count], offsets

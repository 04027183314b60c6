"""Atoms and their pairs. An atom is a Chinese character, a spelled word, a number or a mark.

So Chinese gets character n-grams and English word n-grams, from one code path.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.lexicon import is_han, is_letter
from medsift.featurizers.segmentation import EMPTY_KEY, extend_key
from medsift.featurizers.sparse import Keys
from medsift.featurizers.texts import Texts

WORD, NUMBER, MARK, PAUSE, STOP, QUERY = range(6)
_JOINT = np.uint32(0x110000)  # no code point, so that a pair never has the key of one word


class Atoms(NamedTuple):
    """Text `i` has atoms `offsets[i]:offsets[i + 1]`, which begin at `codes[starts]`."""

    keys: NDArray[np.uint64]  # two for each atom: itself, then itself after the atom before
    offsets: NDArray[np.int64]
    kinds: NDArray[np.uint8]
    starts: NDArray[np.uint32]

    @property
    def grams(self) -> Keys:
        return Keys(self.keys, 2 * self.offsets)


def find_atoms(texts: Texts) -> Atoms:
    return Atoms(*_find_atoms(texts.codes, texts.offsets))


@kernel
def kind_of(code: int) -> int:
    """The kind of the atom that a folded code point begins."""
    if is_han(code):
        return WORD
    if code in (0x2C, 0x3001, 0x3A):  # , 、 :
        return PAUSE
    if code in (0x3002, 0x2E, 0x21, 0x3B, 0x0A):  # 。 . ! ; and a line break
        return STOP
    if code == 0x3F:
        return QUERY
    if 0x30 <= code <= 0x39:
        return NUMBER
    return WORD if is_letter(code) or 0x3041 <= code <= 0xD7A3 else MARK


@kernel
def is_blank(code: int) -> bool:
    """Whether a code point shows nothing. A line break is not blank: it ends a sentence."""
    return (code <= 0x20 and code != 0x0A) or 0x200B <= code <= 0x200F or code in (0x2060, 0xFEFF)


@kernel
def _find_atoms(
    codes: NDArray[np.uint32], text_offsets: NDArray[np.int64]
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint8], NDArray[np.uint32]]:
    keys = np.empty(2 * len(codes), np.uint64)
    offsets = np.zeros(len(text_offsets), np.int64)
    kinds = np.empty(len(codes), np.uint8)
    starts = np.empty(len(codes), np.uint32)
    count = 0
    for row in range(len(text_offsets) - 1):
        position, last = text_offsets[row], text_offsets[row + 1]
        previous = EMPTY_KEY
        while position < last:
            code = codes[position]
            starts[count] = position
            position += 1
            if is_blank(code):
                continue
            key = extend_key(EMPTY_KEY, code)
            pair = extend_key(extend_key(previous, _JOINT), code)
            while is_letter(code) and position < last and _continues(codes, position, last):
                key, pair = extend_key(key, codes[position]), extend_key(pair, codes[position])
                position += 1
            keys[2 * count], keys[2 * count + 1] = key, pair
            kinds[count] = kind_of(code)
            previous = key
            count += 1
        offsets[row + 1] = count
    return keys[: 2 * count], offsets, kinds[:count], starts[:count]


@kernel
def _continues(codes: NDArray[np.uint32], position: int, last: int) -> bool:
    """Whether a word goes on here: with a letter, a digit, or the point of a decimal."""
    if codes[position] == 0x2E and position + 1 < last:
        return bool(0x30 <= codes[position + 1] <= 0x39 and 0x30 <= codes[position - 1] <= 0x39)
    return is_letter(codes[position])

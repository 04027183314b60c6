"""jieba's most-probable-path segmentation, compiled, over the words that training met."""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.segmentation import EMPTY_KEY, Words, extend_key, segment, span_keys
from medsift.featurizers.texts import Texts
from medsift.featurizers.vocabulary import Vocabulary, column_of

_LONGEST_WORD = 8
_UNSEEN = np.float32(-18)  # log-probability of a character that is not a word by itself
_NOT_A_WORD = np.float32(-1000)  # of a prefix, which is listed only to lead on to longer words


class Lexicon(Vocabulary):
    """Chinese words and their prefixes, each weighted by its log-probability as a word."""

    @classmethod
    def learn(cls, *batches: Texts, min_count: int = 2) -> "Lexicon":
        """Keep the words that jieba finds at least `min_count` times in these texts."""
        texts = Texts([text for batch in batches for text in batch.originals])
        words = segment(texts)
        keys, first, counts = np.unique(words.keys, return_index=True, return_counts=True)
        starts, ends = words.bounds[first], words.bounds[first + 1]
        kept = (counts >= min_count) & (ends - starts <= _LONGEST_WORD)
        kept &= is_han(texts.codes[starts])
        keys, starts, ends = keys[kept], starts[kept], ends[kept]
        prefixes = [
            span_keys(texts.codes, starts, np.minimum(starts + length, ends))
            for length in range(1, _LONGEST_WORD)
        ]
        prefixes_only = np.setdiff1d(np.concatenate(prefixes), keys)
        scores = np.log(counts[kept] / len(words.keys)).astype(np.float32)
        return cls(
            np.concatenate([keys, prefixes_only]),
            np.concatenate([scores, np.full(len(prefixes_only), _NOT_A_WORD)]),
        )

    def cut(self, texts: Texts) -> Words:
        """Cut as `segment` does, except that an unknown Chinese word falls into known parts."""
        return Words(*_cut(texts.codes, texts.offsets, self.slots, self.keys, self.weights))


@kernel
def is_han(code: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Whether a code point, or each of an array, is a Chinese character."""
    return (code >= 0x3400) & (code <= 0x9FFF)


@kernel
def is_letter(code: int) -> bool:
    """Whether a folded code point is a digit, or a letter of a script that spaces its words."""
    return 0x61 <= code <= 0x7A or 0x30 <= code <= 0x39 or 0xDF <= code <= 0x1FFF


@kernel
def _cut(
    codes: NDArray[np.uint32],
    text_offsets: NDArray[np.int64],
    slots: NDArray[np.int32],
    known: NDArray[np.uint64],
    scores: NDArray[np.float32],
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.int64]]:
    best = np.empty(len(codes) + 1, np.float64)  # the score of the best path from each position
    step = np.empty(len(codes), np.int64)  # and where that path's first token ends
    keys = np.empty(len(codes), np.uint64)
    bounds = np.zeros(len(codes) + 1, np.int64)
    offsets = np.zeros(len(text_offsets), np.int64)
    count = 0
    for row in range(len(text_offsets) - 1):
        first, last = text_offsets[row], text_offsets[row + 1]
        best[last] = 0
        for start in range(last - 1, first - 1, -1):
            top = best[start + 1] + _UNSEEN
            end = start + 1
            if is_han(codes[start]):
                key = EMPTY_KEY
                for position in range(start, last):
                    key = extend_key(key, codes[position])
                    column = column_of(slots, known, key)
                    if column < 0:
                        break
                    score = scores[column] + best[position + 1]
                    end = position + 1 if score >= top else end
                    top = max(top, score)
            elif end < last and is_letter(codes[start]) and is_letter(codes[end]):
                end = step[end]
            best[start], step[start] = top, end
        while first < last:
            key = EMPTY_KEY
            for position in range(first, step[first]):
                key = extend_key(key, codes[position])
            keys[count] = key
            count += 1
            first = bounds[count] = step[first]
        offsets[row + 1] = count
    return keys[:count], offsets, bounds[: count + 1]

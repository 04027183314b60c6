"""Words as jieba cuts them, through `rjieba`. Use `texts.derive(segment)` to cut a batch once.

`rjieba` is imported on first use, since it loads its dictionary then. A model that needs only
the words it was trained on can cut with a `Lexicon` and never load it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.sparse import Keys
from medsift.featurizers.texts import Texts

EMPTY_KEY = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class Words(NamedTuple):
    """Tokens that tile a batch's texts, punctuation and spaces included.

    Text `i` has tokens `offsets[i]:offsets[i + 1]`; token `t` is `codes[bounds[t]:bounds[t + 1]]`.
    """

    keys: NDArray[np.uint64]
    offsets: NDArray[np.int64]
    bounds: NDArray[np.int64]

    @property
    def rows(self) -> Keys:
        return Keys(self.keys, self.offsets)


class TaggedWords(NamedTuple):
    words: Words
    tags: list[str]  # a part of speech for each token, in jieba's tag set


def segment(texts: Texts) -> Words:
    """Cut each folded text into words."""
    import rjieba

    return _words(texts, (word for text in texts.folded for word in rjieba.cut(text)))


def tag(texts: Texts) -> TaggedWords:
    """Cut each folded text into words with their parts of speech."""
    import rjieba

    tagged = [pair for text in texts.folded for pair in rjieba.tag(text)]
    return TaggedWords(_words(texts, (word for word, _ in tagged)), [part for _, part in tagged])


def word_keys(words: Iterable[str]) -> NDArray[np.uint64]:
    """The key that each word has as a token."""
    texts = Texts(list(words))
    return span_keys(texts.codes, texts.offsets[:-1], texts.offsets[1:])


def _words(texts: Texts, tokens: Iterable[str]) -> Words:
    bounds = np.cumsum([0, *map(len, tokens)], dtype=np.int64)
    keys = span_keys(texts.codes, bounds[:-1], bounds[1:])
    return Words(keys, np.searchsorted(bounds, texts.offsets).astype(np.int64), bounds)


@kernel
def extend_key(key: np.uint64, code: np.uint32) -> np.uint64:
    """The key of a word that is one character longer."""
    mixed = (key ^ np.uint64(code)) * _MULTIPLIER
    return mixed ^ (mixed >> _HALF)


@kernel
def span_keys(
    codes: NDArray[np.uint32], starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> NDArray[np.uint64]:
    """A 64-bit hash of each `codes[start:end]`."""
    keys = np.empty(len(starts), np.uint64)
    for span in range(len(starts)):
        key = EMPTY_KEY
        for position in range(starts[span], ends[span]):
            key = extend_key(key, codes[position])
        keys[span] = key
    return keys

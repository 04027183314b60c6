"""Questions as both papers see them: tagged words, and the medical concepts among them."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.segmentation import span_keys, tag, word_keys
from medsift.featurizers.texts import Texts
from medsift.featurizers.vocabulary import Vocabulary

LONGEST_CONCEPT = 9  # in tokens, of which every other is a space in English

Features = dict[str, float]  # each name is a family, a space and a value


class Concept(NamedTuple):
    text: str
    kind: str  # the semantic type, or "" where the term list gives none


class Sentence(NamedTuple):
    words: list[str]
    tags: list[str]
    in_concept: list[bool]
    concepts: list[Concept]


class Terminology(NamedTuple):
    """Stands in for CMeSH and MetaMap: hashed terms, each with an index into `kinds`."""

    terms: Vocabulary
    kinds: list[str]

    @classmethod
    def learn(cls, terms: Mapping[str, str], texts: Texts) -> "Terminology":
        """Keep the terms that these texts use, so that a bundle never holds a whole list."""
        kinds = sorted(set(terms.values()))
        keys, first = np.unique(word_keys(terms), return_index=True)
        numbers = np.array([kinds.index(kind) for kind in terms.values()], np.float32)[first]
        used = np.isin(keys, _span_keys(texts))
        return cls(Vocabulary(keys[used], numbers[used]), kinds)

    def parse(self, texts: Texts) -> list[Sentence]:
        """Concepts are the longest terms, from the left, that start and end with a word."""
        words, tags = texts.derive(tag)
        keys = _span_keys(texts)
        columns = self.terms.columns(keys.ravel()).reshape(-1, LONGEST_CONCEPT).tolist()
        joined, bounds = "".join(texts.folded), words.bounds.tolist()
        sentences = []
        for first, last in pairwise(words.offsets.tolist()):
            sentence, covered = Sentence([], [], [], []), first
            for token in range(first, last):
                found = [n for n, c in enumerate(columns[token][: last - token]) if c >= 0]
                if found and token >= covered:
                    covered = token + found[-1] + 1
                    kind = self.kinds[int(self.terms.weights[columns[token][found[-1]]])]
                    sentence.concepts.append(Concept(joined[bounds[token] : bounds[covered]], kind))
                if word := joined[bounds[token] : bounds[token + 1]].strip():
                    sentence.words.append(word)
                    sentence.tags.append(tags[token])
                    sentence.in_concept.append(token < covered)
            sentences.append(sentence)
        return sentences


def family_of(feature: str) -> str:
    return feature.partition(" ")[0]


def _span_keys(texts: Texts) -> NDArray[np.uint64]:
    """For each token, the keys of the runs of 1 to `LONGEST_CONCEPT` tokens that start there."""
    bounds = texts.derive(tag).words.bounds
    tokens = np.arange(len(bounds) - 1)
    ends = [np.minimum(tokens + length, len(tokens)) for length in range(1, LONGEST_CONCEPT + 1)]
    return np.stack([span_keys(texts.codes, bounds[:-1], bounds[end]) for end in ends], axis=1)

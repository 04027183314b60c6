"""Scores with a part that either paper's method made. Built to compare, not to race."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.questions.resource_families import resource_features
from medsift.featurizers.questions.sentences import Features, Sentence, Terminology
from medsift.featurizers.questions.topic_families import requests, topic_features
from medsift.featurizers.segmentation import word_keys
from medsift.featurizers.sparse import Keys, SparseRows
from medsift.featurizers.texts import Texts
from medsift.featurizers.vocabulary import Vocabulary
from medsift.model_store.linear import sparse_dot
from medsift.model_store.parts import Part
from medsift.model_store.questions.papers.lda import TopicSpace

TOPIC_PAPER, RESOURCE_PAPER = "topic-paper", "resource-paper"


class TopicFeaturizer(NamedTuple):
    terminology: Terminology
    words: Vocabulary  # weighted by IDF

    def features(self, questions: Texts) -> list[Features]:
        sentences = self.terminology.parse(requests(questions))
        idf = np.append(self.words.weights, self.words.weights.max(initial=1))  # last: a new word
        return [
            topic_features(sentence, idf[columns].tolist())
            for sentence, columns in zip(
                sentences, word_columns(sentences, self.words), strict=True
            )
        ]


class ResourceFeaturizer(NamedTuple):
    terminology: Terminology
    words: Vocabulary  # those of the topic models
    spaces: Sequence[TopicSpace]

    def features(self, questions: Texts) -> list[Features]:
        sentences = self.terminology.parse(questions)
        rows = [resource_features(sentence) for sentence in sentences]
        for row, columns in zip(rows, word_columns(sentences, self.words), strict=True):
            for space in self.spaces:
                row |= space.features(space.mixture(columns))
        return rows


class PaperSvms:
    def __init__(self, part: Part) -> None:
        arrays = part.arrays
        terminology = Terminology(_vocabulary(arrays, "terms"), part.meta["kinds"])
        words = _vocabulary(arrays, "words")
        self._featurizer: TopicFeaturizer | ResourceFeaturizer
        if part.method == TOPIC_PAPER:
            self._featurizer = TopicFeaturizer(terminology, words)
        else:
            spaces = [TopicSpace.load(arrays, size) for size in part.meta["lda_topics"]]
            self._featurizer = ResourceFeaturizer(terminology, words, spaces)
        self._features = _vocabulary(arrays, "features")
        self._weights = arrays["weights"]
        self._bias: NDArray[np.float32] = arrays["bias"]

    def logits(self, questions: Texts) -> NDArray[np.float32]:
        rows = sparse_rows(self._featurizer.features(questions), self._features)
        return sparse_dot(*rows, self._weights) + self._bias


def named_keys(rows: Sequence[Sequence[str] | Features]) -> Keys:
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return Keys(word_keys(name for row in rows for name in row), offsets)


def word_columns(sentences: Sequence[Sentence], words: Vocabulary) -> list[NDArray[np.int32]]:
    """The column of each sentence's words, -1 for an unknown one."""
    keys, offsets = named_keys([sentence.words for sentence in sentences])
    columns = words.columns(keys)
    return [columns[start:end] for start, end in pairwise(offsets)]


def sparse_rows(rows: Sequence[Features], features: Vocabulary) -> SparseRows:
    keys, offsets = named_keys(rows)
    columns = features.columns(keys)
    values = np.array([value for row in rows for value in row.values()], np.float32)
    kept = columns >= 0
    return SparseRows(values[kept], columns[kept], np.append(0, kept.cumsum())[offsets])


def vocabulary_arrays(**vocabularies: Vocabulary) -> dict[str, NDArray[Any]]:
    return {
        f"{name}.{field}": getattr(vocabulary, field)
        for name, vocabulary in vocabularies.items()
        for field in ("keys", "weights")
    }


def _vocabulary(arrays: Mapping[str, NDArray[Any]], name: str) -> Vocabulary:
    return Vocabulary(arrays[f"{name}.keys"], arrays[f"{name}.weights"])

"""A question's mixture of LDA topics, and the classes of its nearest neighbours by that mixture."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.questions.sentences import Features

NEIGHBOURS = 5
_STEPS = 15
_LEAST_SCORE = 0.05


class TopicSpace(NamedTuple):
    chances: NDArray[np.float32]  # of each word under each topic
    mixtures: NDArray[np.float32]  # of the training questions
    classes: NDArray[np.int8]  # of the same

    @classmethod
    def load(cls, arrays: Mapping[str, NDArray[Any]], size: int) -> "TopicSpace":
        return cls(*(arrays[f"lda{size}.{field}"] for field in cls._fields))

    @property
    def size(self) -> int:
        return int(self.chances.shape[1])

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f"lda{self.size}.{field}": array for field, array in self._asdict().items()}

    def mixture(self, columns: NDArray[np.int32]) -> NDArray[np.float32]:
        """Fold a question's words in by expectation-maximization. The result has unit length."""
        chances = self.chances[columns[columns >= 0]]
        shares: NDArray[Any] = np.ones(self.size, np.float32)
        for _ in range(_STEPS):
            shares = 1 / self.size + shares * ((1 / (chances @ shares)) @ chances)
        return np.asarray(shares / np.linalg.norm(shares), np.float32)

    def features(self, mixture: NDArray[np.float32], itself: int | None = None) -> Features:
        """A training question names `itself`, or its own label would be among its features."""
        nearness = self.mixtures @ mixture
        if itself is not None:
            nearness[itself] = -1
        count = min(NEIGHBOURS, len(nearness) - 1)
        votes = np.bincount(self.classes[np.argpartition(-nearness, count)[:count]])
        scored = np.flatnonzero(mixture >= _LEAST_SCORE)
        return {f"topics{self.size} {topic}": float(mixture[topic]) for topic in scored} | {
            f"neighbours{self.size} {label}": n / NEIGHBOURS
            for label, n in enumerate(votes.tolist())
        }

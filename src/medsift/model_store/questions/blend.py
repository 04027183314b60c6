"""The served method: an n-gram SVM plus a convolution, whose errors differ."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.questions.fields import BUCKETS, field_ngrams
from medsift.featurizers.questions.reading import Reader, reader_for
from medsift.featurizers.sparse import SparseRows
from medsift.featurizers.texts import Texts
from medsift.featurizers.vocabulary import Vocabulary
from medsift.model_store.linear import sparse_dot
from medsift.model_store.parts import Part
from medsift.model_store.questions.convolution import Convolution, Network, windows_of

BLEND = "blend"


class Blend:
    def __init__(self, part: Part) -> None:
        arrays = part.arrays
        self._reader = reader_for(part.meta["cues"])
        self._units = Vocabulary(arrays["units"], np.ones(len(arrays["units"]), np.float32))
        self._convolution = Convolution(
            Network(*(arrays[name].astype(np.float32) for name in Network._fields))
        )
        self._bias: NDArray[np.float32] = arrays["bias"]
        self.weights = np.zeros((BUCKETS, len(self._bias)), np.float32)
        self.weights[arrays["ngram_counts"] > 0] = arrays["ngram_weights"]

    def ngrams(self, questions: Texts) -> SparseRows:
        return questions.derive(_ngrams_by(self._reader))

    def logits(self, questions: Texts) -> NDArray[np.float32]:
        windows = windows_of(questions.derive(self._reader.read), self._units)
        linear = sparse_dot(*self.ngrams(questions), self.weights)
        return linear + self._convolution.logits(windows) + self._bias


def ngram_arrays(weights: NDArray[Any], counts: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """How a part stores the buckets that training filled, and the questions that had each."""
    return {
        "ngram_counts": np.minimum(counts, np.iinfo(np.uint16).max).astype(np.uint16),
        "ngram_weights": weights[counts > 0].astype(np.float16),
    }


@cache
def _ngrams_by(reader: Reader) -> Any:
    """One function for each reader, so that a batch is hashed once for topics and resource."""
    return lambda questions: field_ngrams(questions.derive(reader.read))

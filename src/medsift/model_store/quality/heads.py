"""The logistic heads, and how their outputs join into scores.

`STRAY` is whether the answer was meant for another question, and `HIGH` whether it is good if
not. The others are conditional on a low answer, so no reason is likelier than low quality is.
"""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.sparse import SparseRows
from medsift.model_store.labels import REASONS
from medsift.model_store.linear import sigmoid, sparse_dot
from medsift.model_store.quality.dbn import dense_dot
from medsift.model_store.scores import QualityScores

HEADS = ("high", "stray", "unfit", *REASONS)
HIGH, STRAY, UNFIT, FIRST_REASON = range(4)
_OFF_TOPIC = HEADS.index("off_topic")


class Heads(msgspec.Struct, frozen=True):
    """Each array has a column for each of HEADS."""

    wording: NDArray[np.float32]
    dense: NDArray[np.float32]
    bias: NDArray[np.float32]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], width: int) -> "Heads":
        wording = np.zeros((width, len(HEADS)), np.float32)
        wording[arrays["head_features"]] = arrays["head_wording"]
        return cls(wording, arrays["head_dense"], arrays["head_bias"])

    def arrays(self) -> dict[str, NDArray[Any]]:
        used = np.flatnonzero(self.wording.any(axis=1)).astype(np.int32)
        return {
            "head_features": used,
            "head_wording": self.wording[used].astype(np.float16),
            "head_dense": np.ascontiguousarray(self.dense),
            "head_bias": self.bias,
        }

    def logits(self, wording: SparseRows, dense: NDArray[np.float32]) -> NDArray[np.float32]:
        return sparse_dot(*wording, self.wording) + dense_dot(dense, self.dense) + self.bias


def scores_of(logits: NDArray[np.float32]) -> QualityScores:
    heads = sigmoid(logits)
    stray = heads[:, STRAY]
    high = (1 - stray) * heads[:, HIGH]
    joint = heads * ((1 - stray) * (1 - heads[:, HIGH]))[:, None]
    joint[:, _OFF_TOPIC] += stray
    return QualityScores(high, joint[:, UNFIT] + stray, joint[:, FIRST_REASON:])

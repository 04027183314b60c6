"""The deep belief network's forward pass. Each row is computed alone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.sparse import SparseRows
from medsift.model_store.linear import dense_dot, sparse_dot, widen

# The (4, 4) Padé approximant of exp(x / 8).
_EVEN = (np.float32(3 / 28 / 8**2), np.float32(1 / 1680 / 8**4))
_ODD = (np.float32(1 / 2 / 8), np.float32(1 / 84 / 8**3))


class Layer(NamedTuple):
    weights: NDArray[np.float32]  # inputs by outputs
    bias: NDArray[np.float32]


class Dbn:
    """Binary word vectors to the top layer's activation probabilities."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        self._wide = [Layer(widen(layer.weights), layer.bias) for layer in layers]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Dbn":
        depth = sum(name.startswith("dbn_bias_") for name in arrays)
        return cls(
            [Layer(arrays[f"dbn_weights_{n}"], arrays[f"dbn_bias_{n}"]) for n in range(depth)]
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"dbn_{name}_{number}": array
            for number, layer in enumerate(self.layers)
            for name, array in layer._asdict().items()
        }

    def forward(self, words: SparseRows) -> NDArray[np.float32]:
        bottom, *upper = self._wide
        units = sparse_dot(*words, bottom.weights)
        activate(units, bottom.bias)
        for layer in upper:
            units = dense_dot(units, layer.weights)
            activate(units, layer.bias)
        return np.ascontiguousarray(units[:, : len(self.layers[-1].bias)])


@kernel
def activate(sums: NDArray[np.float32], bias: NDArray[np.float32]) -> None:
    """`sigmoid(sums + bias)` in place, to within 1e-6. `exp` itself would not vectorize."""
    one = np.float32(1)
    for row in range(len(sums)):
        line = sums[row]
        for unit in range(len(bias)):
            x = min(max(line[unit] + bias[unit], np.float32(-16)), np.float32(16))
            square = x * x
            even = one + square * (_EVEN[0] + square * _EVEN[1])
            odd = x * (_ODD[0] + square * _ODD[1])
            up, down = even + odd, even - odd  # their ratio is exp(x / 8)
            for _ in range(3):
                up, down = up * up, down * down
            line[unit] = up / (up + down)

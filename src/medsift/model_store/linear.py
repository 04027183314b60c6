"""Linear heads over sparse rows. Each row is summed alone, so its batch cannot change it."""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel


@kernel
def sparse_dot(
    values: NDArray[np.float32],
    columns: NDArray[np.int32],
    offsets: NDArray[np.int64],
    weights: NDArray[np.float32],
) -> NDArray[np.float32]:
    """`rows @ weights`, called as `sparse_dot(*rows, weights)`."""
    sums = np.zeros((len(offsets) - 1, weights.shape[1]), np.float32)
    for row in range(len(offsets) - 1):
        total = sums[row]
        for index in range(offsets[row], offsets[row + 1]):
            value, line = values[index], weights[columns[index]]
            for head in range(len(total)):
                total[head] += value * line[head]
    return sums


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return (1 / (1 + np.exp(-np.clip(logits, -30, 30)))).astype(np.float32, copy=False)


def softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: NDArray[np.float32] = powers / powers.sum(axis=1, keepdims=True)
    return shares

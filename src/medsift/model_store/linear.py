"""Rows times weights. Each row is summed alone, so its batch cannot change it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.model_store.lanes import WIDTH, add_scaled, load, store, zeros


@kernel
def sparse_dot(
    values: NDArray[np.float32],
    columns: NDArray[np.int32],
    offsets: NDArray[np.int64],
    weights: NDArray[np.float32] | NDArray[np.int8],
) -> NDArray[np.float32]:
    """`rows @ weights`, called as `sparse_dot(*rows, weights)`. Fastest from 16 outputs up."""
    outputs = weights.shape[1]
    sums = np.zeros((len(offsets) - 1, outputs), np.float32)
    for row in range(len(sums)):
        entries = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        if outputs < WIDTH:
            for index in entries:
                for output in range(outputs):
                    sums[row, output] += values[index] * weights[columns[index], output]
            continue
        for block in range(0, outputs, WIDTH):
            start, total = min(block, outputs - WIDTH), zeros()  # the last block may overlap
            for index in entries:
                total = add_scaled(total, values[index], load(weights, columns[index], start))
            store(sums, row, start, total)
    return sums


@kernel
def dense_dot(rows: NDArray[np.float32], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """`rows @ weights`, for at least 16 outputs, in tiles of four rows by 32 outputs."""
    outputs, last = weights.shape[1], len(rows) - 1
    if outputs < WIDTH:
        raise ValueError("pad the weights with widen()")
    sums = np.empty((len(rows), outputs), np.float32)
    for block in range(0, outputs, 2 * WIDTH):
        left, right = min(block, outputs - WIDTH), min(block + WIDTH, outputs - WIDTH)
        for a in range(0, len(rows), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = zeros()
            for unit in range(len(weights)):
                w0, w1 = load(weights, unit, left), load(weights, unit, right)
                a0, a1 = add_scaled(a0, rows[a, unit], w0), add_scaled(a1, rows[a, unit], w1)
                b0, b1 = add_scaled(b0, rows[b, unit], w0), add_scaled(b1, rows[b, unit], w1)
                c0, c1 = add_scaled(c0, rows[c, unit], w0), add_scaled(c1, rows[c, unit], w1)
                d0, d1 = add_scaled(d0, rows[d, unit], w0), add_scaled(d1, rows[d, unit], w1)
            for row, first, second in ((a, a0, a1), (b, b0, b1), (c, c0, c1), (d, d0, d1)):
                store(sums, row, left, first)
                store(sums, row, right, second)
    return sums


def widen(weights: NDArray[Any]) -> NDArray[Any]:
    """With columns of zeros added, if there are fewer than the kernels work on at once."""
    missing = WIDTH - weights.shape[1]
    return np.pad(weights, ((0, 0), (0, missing))) if missing > 0 else weights


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))), np.float32)


def softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: NDArray[np.float32] = powers / powers.sum(axis=1, keepdims=True)
    return shares

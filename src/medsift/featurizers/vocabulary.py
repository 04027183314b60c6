"""Feature keys to weighted columns."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.sparse import Keys, SparseRows

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(36)


class Vocabulary:
    """The keys that training kept, each with a column and a weight (by default its IDF)."""

    def __init__(self, keys: NDArray[np.uint64], weights: NDArray[np.float32]) -> None:
        self.keys = keys
        self.weights = weights
        self.slots = _hash_table(keys, 1 << (4 * len(keys)).bit_length())

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def fit(cls, rows: Keys, min_rows: int = 2, limit: int | None = None) -> "Vocabulary":
        """Keep the `limit` commonest keys among those found in at least `min_rows` rows."""
        distinct = [np.unique(rows.keys[start:end]) for start, end in pairwise(rows.offsets)]
        keys, counts = np.unique(np.concatenate(distinct), return_counts=True)
        kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_rows)][:limit]
        idf = 1 + np.log((1 + len(distinct)) / (1 + counts[kept]))
        return cls(keys[kept], idf.astype(np.float32))

    def columns(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The column of each key, or -1 for one that is not in the vocabulary."""
        return _look_up(self.slots, self.keys, keys)

    def transform(self, rows: Keys) -> SparseRows:
        """Each known key's weight, once however often it occurs, in rows of unit length."""
        return SparseRows(*_weigh(self.columns(rows.keys), rows.offsets, self.weights))


@kernel
def _hash_table(keys: NDArray[np.uint64], size: int) -> NDArray[np.int32]:
    slots = np.full(size, -1, np.int32)
    for column in range(len(keys)):
        slot = np.int64(keys[column] * _GOLDEN >> _SHIFT) & (size - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = column
    return slots


@kernel
def column_of(slots: NDArray[np.int32], known: NDArray[np.uint64], key: np.uint64) -> int:
    """`Vocabulary.columns` for one key, for use in other kernels."""
    mask = np.uint64(len(slots) - 1)
    slot = key * _GOLDEN >> _SHIFT & mask
    while True:
        column = slots[slot]
        # One test for "found" and "absent", as a branch between them would often be mispredicted.
        if not len(known) or not min(np.uint64(column + 1), known[np.uint64(max(column, 0))] ^ key):
            return int(column)
        slot = (slot + np.uint64(1)) & mask


@kernel
def _look_up(
    slots: NDArray[np.int32], known: NDArray[np.uint64], keys: NDArray[np.uint64]
) -> NDArray[np.int32]:
    columns = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        columns[index] = column_of(slots, known, keys[index])
    return columns


@kernel
def _weigh(
    found: NDArray[np.int32], bounds: NDArray[np.int64], weights: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int64]]:
    values = np.empty(len(found), np.float32)
    columns = np.empty(len(found), np.int32)
    offsets = np.zeros(len(bounds), np.int64)
    seen = np.zeros(len(weights), np.bool_)
    count = 0
    for row in range(len(bounds) - 1):
        squares = 0.0
        for column in found[bounds[row] : bounds[row + 1]]:
            if column >= 0 and not seen[column]:
                seen[column] = True
                columns[count] = column
                squares += weights[column] ** 2
                count += 1
        scale = 1 / np.sqrt(max(squares, 1e-12))
        for index in range(offsets[row], count):
            values[index] = weights[columns[index]] * scale
            seen[columns[index]] = False
        offsets[row + 1] = count
    return values[:count], columns[:count], offsets

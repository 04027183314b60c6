"""The quality paper's binary word vector: which of the commonest content words a text has."""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.matching import Matched
from medsift.featurizers.sparse import SparseRows


def binary_word_vectors(words: Matched, places: NDArray[np.int32]) -> SparseRows:
    """`places` gives each vocabulary column its place in the vector, or -1 for none."""
    return SparseRows(*_binary(words.offsets, words.columns, words.first, places))


@kernel
def _binary(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    first: NDArray[np.bool_],
    places: NDArray[np.int32],
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int64]]:
    found = np.empty(len(columns), np.int32)
    bounds = np.zeros(len(offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        for token in range(offsets[row], offsets[row + 1]):
            found[count] = places[columns[token]]
            count += first[token] & (columns[token] >= 0) & (found[count] >= 0)
        bounds[row + 1] = count
    return np.ones(count, np.float32), found[:count], bounds

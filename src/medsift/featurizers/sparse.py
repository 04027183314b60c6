"""Sparse rows that kernels can read without SciPy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Keys(NamedTuple):
    """Non-zero 64-bit feature names. Row `i` has `keys[offsets[i]:offsets[i + 1]]`."""

    keys: NDArray[np.uint64]
    offsets: NDArray[np.int64]


class SparseRows(NamedTuple):
    """A CSR matrix, its fields in the order that `scipy.sparse.csr_array` takes."""

    values: NDArray[np.float32]
    columns: NDArray[np.int32]
    offsets: NDArray[np.int64]

"""Unit embeddings from unlabelled text, so that a rare character starts near its like."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from medsift.model_store.questions.convolution import Windows


def learn_embeddings(
    windows: Windows, units: int, dimensions: int, seed: int
) -> NDArray[np.float32]:
    """Factorize the positive mutual information of each unit with its four neighbours."""
    rows = np.insert(windows.embedding_rows, np.repeat(windows.offsets, 2), 0)
    blocks = []
    for gap in (1, 2):
        pairs = sparse.coo_array(
            (np.ones(len(rows) - gap), (rows[:-gap], rows[gap:])), (units,) * 2
        )
        blocks += [pairs.tocsr(), pairs.T.tocsr()]
    counts = sparse.hstack(blocks, format="coo")
    own, neighbours = counts.sum(axis=1), counts.sum(axis=0) ** 0.75
    ratios = counts.data * neighbours.sum() / own[counts.row] / neighbours[counts.col]
    counts.data = np.maximum(np.log(ratios), 0)
    left, strengths, _ = randomized_svd(counts.tocsr(), min(dimensions, units), random_state=seed)
    vectors = left * np.sqrt(strengths)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    return np.asarray(vectors * np.sqrt(vectors.shape[1]) / 2, np.float32)

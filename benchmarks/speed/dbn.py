"""The paper-size DBN's forward pass, beside dense float32 BLAS on the same weights and answers."""

import time

import numpy as np

from benchmarks.quality.data import paper_dbn
from medsift.featurizers.sparse import SparseRows
from medsift.model_store.quality.pretraining import fold_redundant_units
from medsift.model_store.quality.reader_training import as_matrix

ROWS = {1: 200, 32: 960, 1000: 2000}  # timed at each batch size


def dense_forward(units, layers):
    for weights, bias in layers:
        units = 1 / (1 + np.exp(-np.clip(units @ weights + bias, -30, 30)))
    return units


def microseconds(forward, batches, rows):
    """CPU for each answer, in the best of three passes."""
    times = []
    for _ in range(3):
        began = time.process_time()
        for batch in batches:
            forward(batch)
        times.append(time.process_time() - began)
    return 1e6 * min(times) / rows


def sparse_rows(matrix):
    return SparseRows(matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64))


def report(corpus):
    reading, layers = paper_dbn(corpus.data)
    words = as_matrix(reading.word_vectors, len(layers[0].weights))
    timed, others = words[:2000], words[2000:]
    dbn = fold_redundant_units(layers, others)
    error = np.abs(dbn.forward(sparse_rows(timed)) - dense_forward(timed.toarray(), layers))
    print("units kept:", *(len(layer.bias) for layer in dbn.layers))
    print(f"off by {error.mean():.1e} on average and {error.max():.1e} at most, on other answers")
    for size, rows in ROWS.items():
        batches = [timed[start : start + size] for start in range(0, rows, size)]
        dense = microseconds(
            lambda b: dense_forward(b, layers), [b.toarray() for b in batches], rows
        )
        ours = microseconds(dbn.forward, [sparse_rows(b) for b in batches], rows)
        print(f"batch {size:>4}: dense {dense:6.1f} µs, ours {ours:6.1f} µs, {dense / ours:.1f}x")

"""Whether an answer is on its question's subject, even where they share no word."""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.matching import Matched

ASSOCIATION_FEATURES = ("subject_similarity", "question_specificity", "answer_specificity")


def association_features(
    questions: Matched, answers: Matched, vectors: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The cosine of the two texts' summed word vectors, and the length of each sum.

    `vectors` has a row for each of the vocabulary's first words; the others have none.
    """
    return _compare(*questions[:3], *answers[:3], vectors)


@kernel
def _compare(
    question_offsets: NDArray[np.int64],
    question_columns: NDArray[np.int32],
    question_first: NDArray[np.bool_],
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    first: NDArray[np.bool_],
    vectors: NDArray[np.float32],
) -> NDArray[np.float32]:
    features = np.empty((len(offsets) - 1, 3), np.float32)
    question = np.empty(vectors.shape[1], np.float32)
    answer = np.empty(vectors.shape[1], np.float32)
    for row in range(len(features)):
        start, end = question_offsets[row], question_offsets[row + 1]
        asked = _add_up(question_columns[start:end], question_first[start:end], vectors, question)
        start, end = offsets[row], offsets[row + 1]
        said = _add_up(columns[start:end], first[start:end], vectors, answer)
        product = np.float32(0)
        for axis in range(len(answer)):
            product += question[axis] * answer[axis]
        features[row, 0] = product / (asked * said + 1e-6)
        features[row, 1], features[row, 2] = asked, said
    return features


@kernel
def _add_up(
    columns: NDArray[np.int32],
    first: NDArray[np.bool_],
    vectors: NDArray[np.float32],
    total: NDArray[np.float32],
) -> float:
    """Fill `total`, and return its length."""
    for axis in range(len(total)):
        total[axis] = 0
    for token in range(len(columns)):
        if first[token] & (columns[token] >= 0) & (columns[token] < len(vectors)):
            vector = vectors[columns[token]]
            for axis in range(len(total)):
                total[axis] += vector[axis]
    squares = np.float32(0)
    for axis in range(len(total)):
        squares += total[axis] * total[axis]
    return float(np.sqrt(squares))

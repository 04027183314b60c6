"""Questions labelled `urgent` to an urgency head."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from medsift.errors import InputError
from medsift.featurizers.questions.reading import Reader, reader_for
from medsift.featurizers.texts import Texts
from medsift.model_store.examples import Example
from medsift.model_store.parts import Part
from medsift.model_store.urgency import features
from medsift.model_store.urgency.head import METHOD

MIN_QUESTIONS = 100  # of each class; a head from fewer would replace a better one
_NGRAM_SCALE, _CUE_SCALE = 2.5, 3.0  # a larger scale is a weaker penalty
_RARE, _TRAFFIC_WEIGHT = 0.1, 0.4
_CALM_WEIGHT = 0.05  # calm questions keep everyday words from suggesting self-harm


def fit(own: Sequence[Example], every: Sequence[Example]) -> Part:
    """A head for the language of `own`. It learns from `every` language, as they share classes."""
    own, every = _distinct(own), _distinct(every)
    urgent_count = sum(bool(row.urgent) for row in own)
    if min(urgent_count, len(own) - urgent_count) < MIN_QUESTIONS:
        raise InputError(
            f"needs {MIN_QUESTIONS} urgent questions and {MIN_QUESTIONS} others, "
            f"and has {urgent_count} and {len(own) - urgent_count}."
        )
    context, signs = _load_cues()
    reader = reader_for(context | signs)
    ngrams, values = _features(reader, Texts([row.question for row in every]))
    questions = {row.question for row in own}
    ngrams = ngrams * np.array([[row.question in questions] for row in every])
    first, second = np.triu_indices(reader.classes)
    classes = scipy.sparse.csc_array(values)
    matrix = scipy.sparse.hstack([ngrams, classes[:, first] * classes[:, second]])
    scales = np.r_[[_NGRAM_SCALE] * features.BUCKETS, [_CUE_SCALE] * len(first)]
    urgent = np.array([bool(row.urgent) for row in every])
    weights = _regress(matrix, scales, urgent, _weights(every))
    pairs = np.zeros((reader.classes, reader.classes), np.float32)
    pairs[first, second] = weights[features.BUCKETS :]

    self_harm = np.array([row.urgent_kind == "self_harm" for row in every])
    has_kind = np.array([row.urgent_kind is not None for row in every])
    kind_weights = np.where(urgent, has_kind, _CALM_WEIGHT)
    arrays = {
        "ngrams": weights[: features.BUCKETS],
        "pairs": pairs,
        "kind": _regress(classes, np.full(reader.classes, _CUE_SCALE), self_harm, kind_weights),
        "signs": np.array([0, *(name in signs for name in sorted(context | signs))], np.float32),
    }
    return Part(METHOD, {"cues": context | signs}, arrays)


def _load_cues() -> tuple[dict[str, str], dict[str, str]]:
    tables = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
    context, signs = (
        {name: "|".join(phrases.splitlines()) for name, phrases in tables[table].items()}
        for table in ("context", "signs")
    )
    return context, signs


def _features(reader: Reader, questions: Texts) -> tuple[Any, NDArray[np.float32]]:
    """The n-grams and the cue values of whole questions."""
    reading = reader.read(questions)
    sentences = features.split(reading, reader.classes)
    lengths = np.diff(reading.offsets)
    rows = np.tile(sentences.rows.repeat(sentences.lengths), 2)
    ngrams = scipy.sparse.csr_array(
        (
            features.damped(lengths)[rows],
            (rows, np.hstack(features.ngram_buckets(reading, sentences))),
        ),
        shape=(len(questions), features.BUCKETS),
    )
    cues = np.zeros((len(questions), reader.classes), np.bool_)
    np.logical_or.at(cues, sentences.rows, sentences.cues)
    return ngrams, features.cue_values(cues)


def _distinct(examples: Sequence[Example]) -> list[Example]:
    """Each question once, however many answers it has; urgent if any of its rows says so."""
    ranked = sorted(examples, key=lambda row: (bool(row.urgent), row.urgent_kind is not None))
    return list({row.question: row for row in ranked}.values())


def _weights(examples: Sequence[Example]) -> NDArray[np.float64]:
    """Ordinary traffic, where urgency is rare, would otherwise drown the emergencies."""
    sizes = Counter(row.source for row in examples)
    urgent = Counter(row.source for row in examples if row.urgent)
    ordinary = [
        not row.urgent and urgent[row.source] < _RARE * sizes[row.source] for row in examples
    ]
    return np.where(ordinary, _TRAFFIC_WEIGHT, 1.0)


def _regress(
    matrix: Any, scales: NDArray[np.float64], truth: NDArray[np.bool_], weights: NDArray[np.float64]
) -> NDArray[np.float32]:
    """With only one class to learn from, all zeros: a score of one half."""
    if len(set(truth[weights > 0])) < 2:
        return np.zeros(len(scales), np.float32)
    model = LogisticRegression(fit_intercept=False, solver="newton-cg", tol=1e-6)
    model.fit(scipy.sparse.csr_array(matrix * scales), truth, weights)
    return np.array(model.coef_[0] * scales, np.float32)

"""A linear model over a question's hashed n-grams, its cue classes and every pair of those."""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.questions.reading import reader_for
from medsift.featurizers.texts import Texts
from medsift.model_store.linear import dense_dot, sigmoid
from medsift.model_store.parts import Part
from medsift.model_store.urgency import features

METHOD = "cue-pairs"
OUTPUTS = 2
_ALONE = np.float32(2)  # the log-odds that a sentence gives up for being read out of context
_SIGNLESS = np.float32(-1)  # the most that a text with no sign in it can score


class UrgencyHead:
    def __init__(self, part: Part) -> None:
        if part.method != METHOD:
            raise ValueError(f"unknown urgency method {part.method!r}")
        self._reader = reader_for(part.meta["cues"])
        classes = self._reader.classes
        self._ngrams = part.arrays["ngrams"].reshape(features.BUCKETS)
        pairs = part.arrays["pairs"].reshape(classes, classes)
        # Two more columns for the same product: the odds of self-harm, and the count of signs.
        self._weights = np.column_stack([pairs, part.arrays["kind"], part.arrays["signs"]])

    def predict(self, questions: Texts) -> NDArray[np.float32]:
        """For each question, how likely it is urgent, and how likely its kind is self-harm.

        Each sentence is also scored alone, so that a long history cannot bury an emergency.
        """
        reading = self._reader.read(questions)
        sentences = features.split(reading, self._reader.classes)
        units, bigrams = features.ngram_buckets(reading, sentences)
        ngrams = self._ngrams.take(units) + self._ngrams.take(bigrams)
        sums = np.add.reduceat(ngrams, sentences.starts)
        rows, first, counts = np.unique(sentences.rows, return_index=True, return_counts=True)
        urgent, kind = self._logits(
            np.add.reduceat(sums, first),
            np.add.reduceat(sentences.lengths, first),
            features.merge(sentences.cues, first),
        )
        several = (counts > 1).repeat(counts)
        alone, _ = self._logits(sums[several], sentences.lengths[several], sentences.cues[several])
        scores = np.zeros((len(questions), OUTPUTS), np.float32)
        scores[rows, 0], scores[rows, 1] = sigmoid(urgent), sigmoid(kind)
        np.maximum.at(scores[:, 0], sentences.rows[several], sigmoid(alone - _ALONE))
        return scores

    def _logits(
        self, ngram_sums: NDArray[np.float32], lengths: NDArray[np.int64], cues: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        values = features.cue_values(cues)
        products = dense_dot(values, self._weights)
        urgent = (products[:, :-2] * values).sum(axis=1) + ngram_sums * features.damped(lengths)
        kind, signs = products[:, -2:].T
        return np.where(signs > 0, urgent, np.minimum(urgent, _SIGNLESS)), kind

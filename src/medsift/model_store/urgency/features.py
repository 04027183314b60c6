"""What the urgency head sees of each sentence. A question is the sum of its sentences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.questions.reading import Reading

BUCKETS = 1 << 16
_STOP = ord("。")  # the unit of every full stop and exclamation mark
_FIRST, _SECOND, _SHIFT = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B), np.uint32(16)
_DAMPING = np.float32(4)


class Sentences(NamedTuple):
    """Only questions that have a unit have a sentence."""

    starts: NDArray[np.int64]  # each sentence's first unit
    lengths: NDArray[np.int64]
    rows: NDArray[np.int64]  # each sentence's question
    cues: NDArray[np.bool_]  # a row for each sentence, a column for each class


def split(reading: Reading, classes: int) -> Sentences:
    opens = np.zeros(len(reading.units) + 1, np.bool_)
    opens[1:] = reading.units == _STOP
    opens[reading.offsets] = True
    bounds = opens.nonzero()[0]
    starts, lengths = bounds[:-1], np.diff(bounds)
    cues = np.zeros((len(starts), classes), np.bool_)
    cues.ravel()[np.arange(0, cues.size, classes).repeat(lengths) + reading.cues] = True
    return Sentences(starts, lengths, reading.offsets.searchsorted(starts, "right") - 1, cues)


def merge(cues: NDArray[np.bool_], first: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The classes of whole questions, given the first sentence of each."""
    packed = np.bitwise_or.reduceat(np.packbits(cues, axis=1), first)
    return np.unpackbits(packed, axis=1, count=cues.shape[1]).view(np.bool_)


def ngram_buckets(reading: Reading, sentences: Sentences) -> tuple[NDArray[np.uint32], ...]:
    """Two buckets for each unit: its own, and that of it and the unit before it."""
    own = reading.units * _FIRST
    before = np.roll(own, 1)
    before[sentences.starts] = _FIRST
    return own >> _SHIFT, (before * _SECOND + own) * _FIRST >> _SHIFT


def damped(counts: NDArray[np.number]) -> NDArray[np.float32]:
    """What one feature is worth among so many."""
    worth: NDArray[np.float32] = 1 / np.sqrt(counts.astype(np.float32) + _DAMPING)
    return worth


def cue_values(cues: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Column 0 is always 1, so the pairs of columns include each class alone, and the intercept."""
    values = cues.astype(np.float32)
    values *= damped(np.einsum("ij->i", values[:, 1:]))[:, None]
    values[:, 0] = 1
    return values

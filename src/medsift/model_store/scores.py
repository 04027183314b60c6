"""What models say of a batch: one row for each input."""

import msgspec
import numpy as np
from numpy.typing import NDArray


class QuestionScores(msgspec.Struct, frozen=True):
    topics: NDArray[np.float32]  # a column for each of TOPICS; one applies from 0.5
    resources: NDArray[np.float32]  # a column for each of RESOURCES; rows sum to 1
    urgency: NDArray[np.float32]  # urgent, and self-harm if so; zeros where there is no head


class QualityScores(msgspec.Struct, frozen=True):
    high: NDArray[np.float32]  # calibrated probability of high quality
    unfit: NDArray[np.float32]  # probability of grade 1, which should not be shown
    reasons: NDArray[np.float32]  # a probability for each of REASONS


class Contribution(msgspec.Struct, frozen=True):
    """How far one feature moved a quality score, in log-odds; positive is toward high."""

    feature: str
    effect: float

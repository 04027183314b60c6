"""What the social features add to the log-odds of an answer whose physician has a profile."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.pairs import Pairs
from medsift.featurizers.social import SOCIAL_FEATURES, social_features


class ProfileHead(msgspec.Struct, frozen=True):
    """An entry for each of SOCIAL_FEATURES. `scale` is zero where training never saw one vary."""

    center: NDArray[np.float32]
    scale: NDArray[np.float32]
    weights: NDArray[np.float32]

    @classmethod
    def untrained(cls) -> "ProfileHead":
        return cls(*np.zeros((3, len(SOCIAL_FEATURES)), np.float32))

    def standardize(self, social: NDArray[np.float32]) -> NDArray[np.float32]:
        """On a log scale, as counts span many orders. An unknown value counts as the usual one."""
        scores = (np.log1p(social) - self.center) * self.scale
        return np.asarray(np.nan_to_num(scores.clip(-3, 3)), np.float32)

    def effects(self, pairs: Pairs) -> NDArray[np.float32]:
        """Each feature's log-odds; all zero in a row without a profile."""
        if not self.weights.any():
            return np.zeros((len(pairs), len(self.weights)), np.float32)
        effects = self.standardize(social_features(pairs)) * self.weights
        return effects * np.array(pairs.has_profile, np.float32)[:, None]

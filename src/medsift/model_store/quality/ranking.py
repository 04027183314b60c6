"""The quality paper's chi-square ranking of its 40 features (its table 1)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import chi2
from sklearn.preprocessing import minmax_scale

from medsift.featurizers.social import SOCIAL_FEATURES
from medsift.featurizers.surface import SURFACE_FEATURES


def rank_features(
    surface: NDArray[np.float32], social: NDArray[np.float32], high: NDArray[np.float32]
) -> list[dict[str, Any]]:
    """Strongest first, each scaled to 0-100 over the rows that have it; 0 if it never varies."""
    names = SURFACE_FEATURES | SOCIAL_FEATURES
    ranking: list[dict[str, Any]] = []
    for (name, code), values in zip(names.items(), np.c_[surface, social].T, strict=True):
        known = ~np.isnan(values)
        statistic = 0.0
        if len(set(values[known])) > 1 and len(set(high[known])) > 1:
            scaled = minmax_scale(values[known, None].astype(float), (0, 100))
            statistic = round(float(chi2(scaled, high[known])[0][0]), 2)
        ranking.append({"feature": name, "code": code, "chi_square": statistic})
    return sorted(ranking, key=lambda entry: -entry["chi_square"])

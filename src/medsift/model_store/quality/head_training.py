"""Fit and calibrate the heads, always as a correction to heads that exist already."""

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_expit

from medsift.featurizers.pairs import Pairs
from medsift.featurizers.social import social_features
from medsift.featurizers.sparse import SparseRows
from medsift.model_store.quality.heads import HEADS, HIGH, STRAY, Heads
from medsift.model_store.quality.profile_head import ProfileHead
from medsift.model_store.quality.reader_training import as_matrix
from medsift.model_store.quality.solver import fit_dense, fit_sparse
from medsift.model_store.quality.targets import Targets, group_folds

_PRIOR_LOGITS = {"high": 1, "stray": -30, "unhelpful": 1}  # any other reason is rare
_CALIBRATION_PENALTY = np.array([10, 5, 0.5])  # on changing the old slope, the new, the intercept
_LEAST_SLOPE = 0.05
_PROFILE_PENALTIES = (1000, 100, 10, 1)
_CLEAR_GAIN = 2  # of held-out log-likelihood, for a weaker penalty to be believed


def untrained_heads(wording: int, dense: int) -> Heads:
    bias = np.array([_PRIOR_LOGITS.get(head, -3) for head in HEADS], np.float32)
    zeros = np.zeros((wording + dense, len(HEADS)), np.float32)
    return Heads.of(zeros[:wording], zeros[wording:], bias)


def train_heads(
    base: Heads,
    wording: SparseRows,
    dense: NDArray[np.float32],
    targets: Targets,
    penalty: float,
    rng: np.random.Generator,
) -> tuple[Heads, NDArray[np.float32]]:
    """The corrected heads, and each row's log-odds from heads that did not see its question."""
    width = len(base.wording)
    rows = sparse.hstack([as_matrix(wording, width), sparse.csr_array(dense)], format="csr")
    old = base.logits(wording, dense)
    varying = old - base.bias

    level = _calibrate(old, varying, np.zeros_like(old), targets)
    start = old + level[0] * varying + level[2]
    unseen = np.zeros_like(old)
    for fold in np.unique(targets.folds):
        inside = targets.folds == fold
        importance = targets.importance * ~inside[:, None]
        weights = fit_sparse(rows, targets.taught, importance, start, penalty, rng)
        unseen[inside] = rows[inside] @ weights
    weights = fit_sparse(rows, targets.taught, targets.importance, start, penalty, rng)

    old_slope, new_slope, shift = _calibrate(old + unseen, varying, unseen, targets)
    kept, gain = 1 + old_slope, 1 + new_slope
    weights = kept * np.vstack(base.weights()) + gain * weights
    heads = Heads.of(weights[:width], weights[width:], base.bias + shift)
    return heads, heads.bias + kept * varying + gain * unseen


def train_stray_head(
    heads: Heads, in_place: NDArray[np.float32], stray: NDArray[np.float32], share: float
) -> Heads:
    """Tell answers from good ones moved to another question, of which `share` are expected."""
    rows = np.c_[np.vstack([in_place, stray]), np.ones(len(in_place) + len(stray))]
    truth = np.r_[np.zeros(len(in_place)), np.ones(len(stray))]
    even = np.full(len(rows), np.log(len(stray) / len(in_place)))
    weights = fit_dense(rows, truth, np.ones(len(rows)), even, 0.1)
    dense, bias = heads.dense.copy(), heads.bias.copy()
    dense[:, STRAY], bias[STRAY] = weights[:-1], weights[-1] + np.log(share / (1 - share))
    return msgspec.structs.replace(heads, dense=dense, bias=bias)


def train_profile_head(
    base: ProfileHead,
    pairs: Pairs,
    text_logits: NDArray[np.float32],
    targets: Targets,
    rng: np.random.Generator,
) -> ProfileHead:
    """Learn what the text leaves unexplained, as far as it holds for physicians not seen."""
    known = np.flatnonzero(pairs.has_profile)
    if len(known) < 20:
        return base
    social = social_features(pairs)[known]
    logs = np.ma.masked_invalid(np.log1p(social, dtype=np.float64))
    spread = logs.std(axis=0).filled(0)
    fresh = (base.scale == 0) & (spread > 1e-5)
    head = ProfileHead(
        np.where(fresh, logs.mean(axis=0).filled(0), base.center).astype(np.float32),
        np.where(fresh, 1 / np.maximum(spread, 1e-5), base.scale).astype(np.float32),
        base.weights,
    )
    rows, truth = head.standardize(social), targets.truth[known, HIGH]
    start, sign = text_logits[known] + rows @ base.weights, 2 * truth - 1
    folds = group_folds([profile for profile in pairs.profiles if profile is not None], 5, rng)
    best = log_expit(sign * start).sum()
    for penalty in _PROFILE_PENALTIES:
        unseen = start.copy()
        for fold in np.unique(folds):
            inside = folds == fold
            unseen[inside] += rows[inside] @ fit_dense(rows, truth, 1.0 * ~inside, start, penalty)
        if (likelihood := log_expit(sign * unseen).sum()) > best + _CLEAR_GAIN:
            best = likelihood
            weights = base.weights + fit_dense(rows, truth, np.ones(len(rows)), start, penalty)
            head = msgspec.structs.replace(head, weights=weights.astype(np.float32))
    return head


def _calibrate(
    logits: NDArray[np.float32],
    old: NDArray[np.float32],
    new: NDArray[np.float32],
    targets: Targets,
) -> NDArray[np.float32]:
    """How much more of `old`, of `new` and of 1 each head's logits need. No part changes sign."""
    changes = np.zeros((3, len(HEADS)), np.float32)
    for head in range(len(HEADS)):
        rows = np.c_[old[:, head], new[:, head], np.ones(len(logits))]
        counted = targets.importance[:, head] * targets.calibrates
        truth = targets.truth[:, head]
        changes[:, head] = fit_dense(rows, truth, counted, logits[:, head], _CALIBRATION_PENALTY)
    changes[:2] = np.maximum(changes[:2], _LEAST_SLOPE - 1)
    return changes

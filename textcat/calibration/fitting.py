"""Fitting a calibrator to held-out scores, by maximum likelihood with a weak prior."""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from textcat.arrays import Array, Sparse
from textcat.calibration.calibrator import CUES, Calibrator

_MOST_SCORES = 2_000_000  # five parameters need no more
_PRIOR = 3.0  # on standardised cues: a few dozen rows are needed to move them

Objective = Callable[[Array], tuple[float, Array]]


def fit_calibrator(
    scores: Array, unknown: Array, truth: Sparse, weights: Array, multi_label: bool
) -> Calibrator:
    """`scores` is rows × labels; `truth` has a 1 for each row's labels."""
    rows = slice(None, None, -(-scores.size // _MOST_SCORES))
    scores, weights = scores[rows].astype(np.float64), weights[rows] / weights[rows].mean()
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    raw = np.column_stack([np.ones(len(best)), best, best - second, np.abs(unknown[rows])])
    lowest, highest = np.quantile(raw, [0.002, 0.998], axis=0)
    raw = raw.clip(lowest, highest)
    centre, spread = raw.mean(axis=0), raw.std(axis=0)
    spread[spread <= 1e-6 * np.abs(centre)] = np.inf
    cues = (raw - centre) / spread
    cues[:, 0] = 1
    # Platt's soft targets: n rows that are all right support no more than (n + 1) / (n + 2).
    doubt = 2 / (len(best) + 2) / scores.shape[1]
    targets = truth[rows].toarray() * (1 - doubt * (2 if multi_label else scores.shape[1])) + doubt
    if multi_label:
        unit, origin = scores.std() or 1.0, scores.mean()
        objective = _sigmoid_loss((scores - origin) / unit, cues, targets, weights)
    else:
        gaps = scores - best[:, None]
        unit, origin = -gaps.mean() or 1.0, 0.0
        objective = _softmax_loss(gaps / unit, cues, targets, weights)
    *theta, log_slope = _minimise(objective)
    slope = float(np.exp(log_slope) / unit)
    factors = theta / spread
    factors[0] = theta[0] - factors @ centre - slope * origin
    kind = "sigmoid" if multi_label else "softmax"
    return Calibrator(kind, slope, np.column_stack([factors, lowest, highest]))


def _minimise(objective: Objective) -> Array:
    """The parameters are θ and the logarithm of the slope."""
    prior = np.array([1e-2, *[_PRIOR] * (CUES - 1), 1e-2])

    def posterior(parameters: Array) -> tuple[float, Array]:
        loss, gradient = objective(parameters)
        return loss + prior @ parameters**2, gradient + 2 * prior * parameters

    start = np.append(np.zeros(CUES), 1.0)
    bounds = [(-20, 20), *[(-3, 3)] * (CUES - 1), (-10, 10)]
    result = optimize.minimize(posterior, start, jac=True, bounds=bounds, options={"ftol": 1e-7})
    parameters: Array = result.x
    return parameters


def _softmax_loss(gaps: Array, cues: Array, targets: Array, weights: Array) -> Objective:
    true_gaps = np.einsum("ik,ik->i", gaps, targets)

    def loss(parameters: Array) -> tuple[float, Array]:
        sharpness = np.exp(cues[:, 1:] @ parameters[1:-1] + parameters[-1])
        odds = np.exp(sharpness[:, None] * gaps)
        totals = odds.sum(axis=1)
        slopes = weights * sharpness * (np.einsum("ik,ik->i", odds, gaps) / totals - true_gaps)
        # The constant cue would only repeat the slope, so it stays at zero.
        gradient = np.concatenate([[0], slopes @ cues[:, 1:], [slopes.sum()]])
        return float(weights @ (np.log(totals) - sharpness * true_gaps)), gradient

    return loss


def _sigmoid_loss(scores: Array, cues: Array, targets: Array, weights: Array) -> Objective:
    def loss(parameters: Array) -> tuple[float, Array]:
        scaled = np.exp(parameters[-1]) * scores
        logits = scaled + (cues @ parameters[:-1])[:, None]
        errors = special.expit(logits) - targets
        gradient = np.append(
            (weights * errors.sum(axis=1)) @ cues, weights @ np.einsum("ik,ik->i", errors, scaled)
        )
        return float(weights @ (np.logaddexp(0, logits) - targets * logits).sum(axis=1)), gradient

    return loss

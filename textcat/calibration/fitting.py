"""Fitting a calibrator to held-out scores: a temperature and a few small logistic regressions."""

from dataclasses import replace

import numpy as np

from textcat.calibration.calibrator import LEAD, UNBOUNDED, Calibrator
from textcat.data.scores import Scores
from textcat.runtime.arrays import Array, Sparse

_MOST_SCORES = 2_000_000  # five parameters need no more
_FITTED_LABELS = 30  # of each multi-label row; those below are nearly all wrong
_MOST_SPREAD = 0.999  # which keeps the shortlist in order
_PRIOR = 2.0  # on standardised cues, so that a few dozen rows are needed to move them

# Held-out rows all fit some label, so they cannot show what a text that fits none looks like. Such
# texts are imitated by taking a row's right label away and making more of its words unknown. The
# values were chosen by leaving whole labels out of training.
_STRAY_WEIGHT, _STRAY_UNKNOWN = 0.1, 0.15


def fit_calibrator(
    scores: Scores, unknown: Array, truth: Sparse, weights: Array, multi_label: bool
) -> Calibrator:
    """Return a calibrator fitted to held-out scores. `truth` has a 1 for each row's labels."""
    rows = slice(None, None, -(-scores.values.size // _MOST_SCORES))
    values, is_true = scores.values[rows].astype(np.float64), scores[rows].aligned(truth[rows]) > 0
    fit = _fit_sigmoid if multi_label else _fit_softmax
    calibrator = fit(values, unknown[rows], is_true, weights[rows] / weights[rows].mean())
    labels, listed = truth.shape[1], values.shape[1]
    if multi_label or labels == listed:
        return calibrator
    wrong = np.count_nonzero(~is_true[np.arange(len(values)), values.argmax(axis=1)])
    off_the_list = (np.count_nonzero(~is_true.any(axis=1)) + 0.5) / (wrong + 1)
    # Some of what is spread falls on the shortlist again.
    spread = min(_MOST_SPREAD, off_the_list * labels / (labels - listed))
    return replace(calibrator, spread=float(spread), labels=labels)


def _fit_softmax(scores: Array, unknown: Array, truth: Array, weights: Array) -> Calibrator:
    is_listed = truth.any(axis=1)
    slope = (
        _fit_slope(*(each[is_listed] for each in (scores, truth, weights))) if truth.any() else 1.0
    )
    right = _softened(truth[np.arange(len(scores)), scores.argmax(axis=1)])
    real = _cues(scores, unknown, slope)
    without_truth = np.where(truth, scores.min(axis=1, keepdims=True), scores)
    stray = _cues(without_truth, unknown + (1 - unknown) * _STRAY_UNKNOWN, slope)
    both = np.vstack([real, stray])
    targets, shares = np.append(right, 0 * right), np.append(weights, _STRAY_WEIGHT * weights)
    theta = _regress(both, targets, shares, start=np.eye(both.shape[1])[LEAD])
    # The strays have set the order of confidences. Their level comes from real rows alone.
    logits = np.column_stack([real[:, 0], real @ theta])
    offset, scale = _regress(logits, right, weights, start=np.array([0.0, 1.0]))
    theta *= max(scale, 0.05)
    theta[0] += offset
    return Calibrator("softmax", slope, _with_ranges(theta, both))


def _fit_sigmoid(scores: Array, unknown: Array, truth: Array, weights: Array) -> Calibrator:
    best = np.argsort(-scores, axis=1)[:, :_FITTED_LABELS]
    scores, truth = np.take_along_axis(scores, best, 1), np.take_along_axis(truth, best, 1)
    cues = np.column_stack(
        [np.ones(len(scores)), scores[:, 0] - scores[:, 1], scores[:, 0], unknown]
    )
    depth, spread = scores.shape[1], scores.std() or 1.0
    design = np.column_stack([np.repeat(cues, depth, axis=0), scores.ravel()])
    start = np.array([-scores.mean(), 0, 0, 0, 1]) / spread
    theta = _regress(design, _softened(truth.ravel()), np.repeat(weights, depth), start)
    slope = max(float(theta[-1]), 0.05 / spread)
    return Calibrator("sigmoid", float(slope), _with_ranges(theta[:-1], cues, bounded_lead=True))


def _cues(scores: Array, unknown: Array, slope: float) -> Array:
    ordered = np.partition(scores, -2, axis=1)
    rivals, second, best = ordered[:, :-1], ordered[:, -2], ordered[:, -1]
    lead = slope * (best - second) - np.log(np.exp(slope * (rivals - second[:, None])).sum(axis=1))
    return np.column_stack([np.ones(len(best)), lead, best, unknown])


def _with_ranges(theta: Array, cues: Array, *, bounded_lead: bool = False) -> Array:
    table = np.column_stack([theta, cues.min(axis=0), cues.max(axis=0)])
    if not bounded_lead:
        table[LEAD, 1:] = -UNBOUNDED, UNBOUNDED
    return table


def _softened(right: Array) -> Array:
    """Return Platt's softened targets: n right rows support no more than (n + 1) / (n + 2)."""
    targets: Array = (right * len(right) + 1) / (len(right) + 2)
    return targets


def _fit_slope(scores: Array, truth: Array, weights: Array) -> float:
    """The softmax slope of highest likelihood, by Newton's method inside a shrinking bracket."""
    gaps = scores - scores.max(axis=1, keepdims=True)
    unit, doubt = float(-gaps.mean()) or 1.0, 2 / (len(gaps) + 2)
    wanted = weights @ ((1 - doubt) * gaps[truth] + doubt * gaps.mean(axis=1))
    low, slope, high = 0.1 / unit, 4 / unit, 1000 / unit
    for _ in range(30):
        odds = np.exp(slope * gaps)
        totals, weighted = odds.sum(axis=1), odds * gaps
        means = weighted.sum(axis=1) / totals
        variance = weights @ (np.einsum("ik,ik->i", weighted, gaps) / totals - means**2)
        excess = weights @ means - wanted
        if abs(excess) <= 1e-3 * slope * variance:
            break
        low, high = (low, slope) if excess > 0 else (slope, high)
        newton = slope - excess / max(variance, 1e-100)
        slope = newton if low < newton < high else (low * high) ** 0.5
    return float(slope)


def _regress(design: Array, targets: Array, weights: Array, start: Array) -> Array:
    """Return the coefficients of a logistic regression that is penalised towards `start`.

    The first column of `design` is ones.
    """
    centre, spread = design.mean(axis=0), design.std(axis=0)
    spread[spread <= 1e-6 * np.abs(centre)] = np.inf
    standard, base = (design - centre) / spread, design @ start
    standard[:, 0] = 1
    prior = np.array([1e-3, *[_PRIOR] * (len(start) - 1)])

    def loss(change: Array) -> float:
        logits = base + standard @ change
        return float(weights @ (np.logaddexp(0, logits) - targets * logits) + prior @ change**2 / 2)

    change = np.zeros(len(start))
    for _ in range(50):
        expected = np.exp(-np.logaddexp(0, -base - standard @ change))
        gradient = (weights * (expected - targets)) @ standard + prior * change
        curvature = (standard.T * (weights * expected * (1 - expected))) @ standard + np.diag(prior)
        step, before = np.linalg.solve(curvature, gradient), loss(change)
        while loss(change - step) > before and np.abs(step).max() > 1e-5:
            step /= 2
        change -= step
        if np.abs(step).max() <= 1e-4:
            break
    theta: Array = start + change / spread
    theta[0] += change[0] - (change / spread) @ centre
    return theta

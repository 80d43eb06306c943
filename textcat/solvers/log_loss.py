"""The objective of logistic regression, for a softmax or for a sigmoid to each label.

    (Σ_i weight_i · loss(Wᵀx_i + b, y_i) + λ‖W‖² + λ₁‖W‖₁) / Σ_i weight_i

Dividing by the total weight keeps values near 1, where float32 can hold their squares.

A point is W, and then one more row, u, that stands for b = c·u − Wᵀμ, where μ is the mean document.
As b is free, this leaves the optimum where it is. But the intercept no longer pulls against the
weights, and the constant c gives it about their curvature.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from textcat.features.matrix import Features
from textcat.runtime.arrays import Array, Sparse

_CONSTANT = 0.1  # of a document's length
_LEAST_SCORE = -30  # far lower ones lead to subnormal numbers, which are slow to multiply


class LogLoss:
    """An `Objective`. `truth` is documents × labels, of ones."""

    def __init__(
        self,
        features: Features,
        truth: Sparse,
        weights: Array,
        *,
        multi_label: bool,
        l2_penalty: float,
        l1_penalty: float = 0.0,
    ) -> None:
        total = float(weights.sum())
        self.features, self.truth, self.multi_label = features, truth, multi_label
        self.shares = weights / total
        """Each document's part of the total weight."""
        self.l2, self.l1 = l2_penalty / total, l1_penalty / total
        self.squared_length = max(float(self.shares @ features.squared_norms()), 1e-3)
        """The documents' mean squared length."""
        self._shares = self.shares.astype(features.dtype)
        self.constant = float(np.sqrt(_CONSTANT**2 * self.squared_length + self.l2))
        self._ones, self._labels = truth.nonzero(), truth.shape[1]

    def start(self) -> Array:
        """Return the first point: zero weights, and an intercept that fits the labels' shares."""
        smoothing = 0.5 / len(self.shares)
        priors = (self.shares @ self.truth + smoothing) / (1 + 2 * smoothing)
        intercept = np.log(priors / (1 - priors) if self.multi_label else priors)
        weights = np.zeros((self.features.shape[1], self._labels), self.features.dtype)
        return self.point(weights, intercept)

    def point(self, weights: Array, intercept: Array) -> Array:
        last = (intercept + self._mean_scores(weights)) / self.constant
        return np.concatenate([weights.ravel(), last], dtype=weights.dtype)

    def model(self, point: Array) -> tuple[Array, Array]:
        """Return the W, which is terms × labels, and the b that `point` stands for."""
        weights, last = self._split(point)
        return weights, self.constant * last - self._mean_scores(weights)

    def value(self, point: Array) -> float:
        return self._value_and_probabilities(point)[0]

    def value_and_gradient(self, point: Array) -> tuple[float, Array]:
        value, errors = self._value_and_probabilities(point)
        errors[self._ones] -= 1
        return value, self._pulled_back(errors, point)

    def hessian(self, point: Array) -> Callable[[Array], Array]:
        p = self._value_and_probabilities(point)[1]

        def times(direction: Array) -> Array:
            change = p * self._scores(direction)
            change -= p * (change if self.multi_label else change.sum(axis=1, keepdims=True))
            return self._pulled_back(change, direction)

        return times

    def shrunk(self, point: Array, step: float) -> Array:
        if self.l1:
            weights = self._split(point)[0]
            weights -= weights.clip(-step * self.l1, step * self.l1)
        return point

    def safe_step(self) -> float:
        # The trace of the documents' second moments bounds their largest eigenvalue.
        moments = max(self.squared_length, self.constant**2)
        return 1 / (moments / (4 if self.multi_label else 2) + 2 * self.l2)

    def _split(self, point: Array) -> tuple[Array, Array]:
        table = point.reshape(-1, self._labels)
        return table[:-1], table[-1]

    def _mean_scores(self, weights: Array) -> Array:
        scores: Array = self.features.summed_by(self._shares) @ weights
        return scores

    def _scores(self, point: Array) -> Array:
        weights, last = self._split(point)
        scores: Array = self.features.times(weights)
        scores += self.constant * last - self._shares @ scores
        return scores

    def _pulled_back(self, slopes: Array, point: Array) -> Array:
        """Return the gradient at `point`, given each document's gradient in its scores.

        Those are `slopes`, which is overwritten.
        """
        mean = self._shares @ slopes
        slopes -= mean
        slopes *= self._shares[:, None]
        gradient = 2 * self.l2 * point
        weights, last = self._split(gradient)
        weights += self.features.summed_by(slopes.T).T
        last[:] = self.constant * mean
        return gradient

    def _value_and_probabilities(self, point: Array) -> tuple[float, Array]:
        scores, weights = self._scores(point), self._split(point)[0]
        if self.multi_label:
            probabilities = expit(scores)
            scores[self._ones] *= -1
            losses = np.logaddexp(0, scores, out=scores).sum(axis=1)
        else:
            scores -= scores.max(axis=1, keepdims=True)
            probabilities = np.exp(scores.clip(_LEAST_SCORE))
            totals = probabilities.sum(axis=1)
            probabilities /= totals[:, None]
            losses = np.log(totals) - scores[self._ones]
        penalty = self.l2 * float(np.vdot(weights, weights)) if self.l2 else 0.0
        return float(self.shares @ losses) + penalty, probabilities

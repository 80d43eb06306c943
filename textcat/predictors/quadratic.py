"""Scores that are quadratic in the features."""

from dataclasses import dataclass

import numpy as np

from textcat.features.matrix import Features, row_products
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array, Sparse, as_dense
from textcat.storage.part import Part

_ROWS_AT_A_TIME = 1024  # rows that are multiplied out have a dozen times the values


@dataclass(frozen=True)
class Quadratic:
    """xᵀQ_k x + w_kᵀx + b_k for each label k."""

    linear: Linear
    curvature: Array
    """Q as multiples of I (labels), diagonals (terms × labels) or in full (labels × terms²)."""

    def scores(self, features: Features) -> Array:
        scores = self.linear.scores(features)
        for rows in in_pieces(features):
            scores[rows] += self._forms(features.take(rows))
        return scores

    def weights_at(self, features: Features, label: int) -> Array:
        x, curvature = as_dense(features.expanded())[0], self.curvature
        bend = curvature[label] @ x if curvature.ndim == 3 else curvature[..., label] * x
        weights: Array = self.linear.column(label) + bend
        return weights

    def term_strengths(self, label: int) -> Array:
        return self.linear.column(label)

    def to_part(self) -> Part:
        own = Part("quadratic", {"axes": self.curvature.ndim}, {"curvature": self.curvature})
        return own.holding(linear=self.linear.to_part())

    def _forms(self, features: Features) -> Array:
        if self.curvature.ndim == 3:
            x = as_dense(features.expanded())
            return np.stack([(row_products(x, q) * x).sum(axis=1) for q in self.curvature], axis=1)
        squares = squared(features)
        if self.curvature.ndim == 2:
            return as_dense(squares @ self.curvature)
        return np.outer(squares.sum(axis=1), self.curvature)


def in_pieces(features: Features) -> list[slice]:
    starts = range(0, features.shape[0], _ROWS_AT_A_TIME)
    return [slice(start, start + _ROWS_AT_A_TIME) for start in starts]


def squared(features: Features) -> Sparse:
    """X with each value squared."""
    matrix = features.expanded().copy()
    matrix.sum_duplicates()
    matrix.data **= 2
    return matrix


def from_part(part: Part, terms: int, labels: int) -> Quadratic:
    shapes = {1: (labels,), 2: (terms, labels), 3: (labels, terms, terms)}
    shape = shapes[part.integer("axes", 1, 3)]
    linear = Linear.from_part(part.inner("linear"), terms, labels)
    return Quadratic(linear, part.array("curvature", np.float32, *shape))

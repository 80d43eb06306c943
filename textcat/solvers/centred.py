"""A weighted regression with a free intercept, restated as one with neither.

With S the diagonal of the weights, and μ and ȳ the weighted means,

    Z = √S (X − 1μᵀ)    T = √S (Y − 1ȳᵀ)    b = ȳ − Wᵀμ

and the loss is ‖ZW − T‖². Z would be dense, so it is only ever multiplied by.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textcat.features.matrix import Features
from textcat.runtime.arrays import Array, Sparse, as_dense

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Centred:
    features: Features
    truth: Sparse
    weights: Array
    """The rows' weights, with a mean of 1 so that no square overflows."""

    def targets(self, mixture: Array | None = None) -> Array:
        """T, or T @ mixture."""
        values = self.truth.toarray() if mixture is None else self.truth @ mixture
        return self._centre(values.astype(float))

    def times(self, matrix: Array) -> Array:
        """Z @ matrix"""
        return self._centre(self.features.times(matrix))

    def transposed_times(self, matrix: Array) -> Array:
        """Zᵀ @ matrix"""
        scaled = matrix * self._roots.astype(matrix.dtype)
        scaled -= self._shares.astype(matrix.dtype)[:, None] * scaled.sum(axis=0)
        return np.ascontiguousarray(self.features.summed_by(scaled.T).T)

    def gram_times(self, matrix: Array, *, dual: bool) -> Array:
        if dual:
            return self.times(self.transposed_times(matrix))
        return self.transposed_times(self.times(matrix))

    def gram(self, *, dual: bool) -> Array:
        """ZZᵀ if `dual`, else ZᵀZ, in float64."""
        features = self.features
        only_dense = None if features.direct.shape[1] else features.dense
        rows = (features.expanded() if only_dense is None else only_dense).astype(float)
        if dual:
            return self._centre(self._centre(as_dense(rows @ rows.T)).T)
        mean, scaled = self._shares @ rows, rows * self._roots
        gram: Array = as_dense(scaled.T @ scaled) - len(self.weights) * np.outer(mean, mean)
        return gram

    def intercept(self, coefficients: Array) -> Array:
        intercept: Array = self._shares @ self.truth
        intercept -= self._shares @ self.features.times(coefficients)
        return intercept

    @cached_property
    def noise(self) -> float:
        """Eigenvalues of a Gram matrix below this are left by rounding, and stand for 0."""
        return _ROUNDING * float(self.weights @ self.features.squared_norms())

    @cached_property
    def _roots(self) -> Array:
        roots: Array = np.sqrt(self.weights)[:, None]
        return roots

    @cached_property
    def _shares(self) -> Array:
        return self.weights / len(self.weights)

    def _centre(self, values: Array) -> Array:
        mean = self._shares.astype(values.dtype) @ values
        centred: Array = (values - mean) * self._roots.astype(values.dtype)
        return centred

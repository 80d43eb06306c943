"""Scores that are linear in the features."""

from dataclasses import dataclass

import numpy as np

from textcat.arrays import Array, Sparse
from textcat.features.blocks import Features


@dataclass(frozen=True)
class Linear:
    """X·W + b. A model keeps it folded into a `FusedScorer`, so it has no stored form."""

    weights: Array | Sparse
    """terms × labels: C-ordered, or sparse where labels are many."""
    intercept: Array

    @classmethod
    def compact(cls, weights: Sparse, intercept: Array) -> "Linear":
        """From sparse weights, which are made dense where that costs little."""
        terms, labels = weights.shape
        is_small = terms * labels <= max(1 << 20, 3 * weights.nnz)
        return cls(weights.toarray(order="C") if is_small else weights, intercept)

    def scores(self, features: Features) -> Array:
        product = features.times(self.weights)
        dense = product if isinstance(product, np.ndarray) else product.toarray()
        scores: Array = dense + self.intercept.astype(dense.dtype)
        return scores

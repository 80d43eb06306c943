"""Scores that are linear in the features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.runtime.arrays import Array, Sparse, as_dense
from textcat.runtime.compressed import Compressed, to_csr
from textcat.storage.part import Part, require_known


@dataclass(frozen=True)
class Linear:
    """X·W + b. A model turns it into a `FusedScorer`, so it is stored only inside another."""

    weights: Array | Sparse
    """terms × labels: C-ordered, or sparse where labels are many."""
    intercept: Array

    @classmethod
    def compact(cls, weights: Sparse, intercept: Array) -> "Linear":
        """Return a `Linear` of sparse weights, which are made dense where that costs little."""
        terms, labels = weights.shape
        is_small = terms * labels <= max(1 << 20, 3 * weights.nnz)
        return cls(weights.toarray(order="C") if is_small else weights, intercept)

    def scores(self, features: Features) -> Array:
        dense = as_dense(features.times(self.weights))
        scores: Array = dense + self.intercept.astype(dense.dtype)
        return scores

    def column(self, label: int) -> Array:
        return as_dense(self.weights[:, [label]]).ravel()

    def to_part(self) -> Part:
        arrays = {"intercept": self.intercept.astype(np.float32)}
        weights = self.weights.astype(np.float32, copy=False)
        if sparse.issparse(weights):
            return Part("sparse_matrix", {}, arrays | Compressed.of(weights).stored())
        return Part("matrix", {}, arrays | {"values": np.ascontiguousarray(weights)})

    @classmethod
    def from_part(cls, part: Part, terms: int, width: int) -> "Linear":
        require_known(part.kind in ("matrix", "sparse_matrix"), "a kind of matrix")
        intercept = part.array("intercept", np.float32, width)
        if part.kind == "matrix":
            return cls(part.array("values", np.float32, terms, width), intercept)
        values = part.array("values", np.float32, None)
        columns = part.indices("columns", np.uint32, width, len(values))
        indptr = part.indptr("bounds", terms, len(values))
        return cls(to_csr(Compressed(indptr, columns, values), width), intercept)

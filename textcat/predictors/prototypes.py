"""A group of prototypes for each label, which scores as well as the best of them."""

from dataclasses import dataclass

import numpy as np

from textcat.features.matrix import Features
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array, as_dense
from textcat.storage.part import LARGEST, Part, require, require_known


@dataclass(frozen=True)
class Prototypes:
    """With s = xW + b, a label scores max s/‖x‖, or as a mixture ln Σ exp(s + c‖x‖²)."""

    linear: Linear
    """terms × prototypes"""
    indptr: Array
    """Label k's prototypes are indptr[k]:indptr[k + 1], and it has at least one."""
    curvatures: Array | None = None
    """c, for a mixture"""

    def scores(self, features: Features) -> Array:
        best_of = np.maximum if self.curvatures is None else np.logaddexp
        scores: Array = best_of.reduceat(self._each(features), self.indptr[:-1], axis=1)
        return scores

    def weights_at(self, features: Features, label: int) -> Array:
        start, end = self.indptr[label : label + 2].tolist()
        weights = self.linear.column(start + int(self._each(features)[0, start:end].argmax()))
        return weights / _lengths(features) if self.curvatures is None else weights

    def term_strengths(self, label: int) -> Array:
        start, end = self.indptr[label : label + 2].tolist()
        strengths: Array = as_dense(self.linear.weights[:, start:end].mean(axis=1))
        return strengths

    def to_part(self) -> Part:
        rule, arrays = "cosine", {"bounds": self.indptr.astype(np.uint32)}
        if self.curvatures is not None:
            rule, arrays["curvatures"] = "mixture", self.curvatures.astype(np.float32)
        return Part("prototypes", {"rule": rule}, arrays).holding(linear=self.linear.to_part())

    def _each(self, features: Features) -> Array:
        """Return each prototype's score, documents × prototypes."""
        scores = self.linear.scores(features)
        if self.curvatures is None:
            return scores / _lengths(features)[:, None]
        each: Array = scores + np.outer(features.squared_norms(deferred=True), self.curvatures)
        return each


def _lengths(features: Features) -> Array:
    squares = features.squared_norms(deferred=True)
    lengths: Array = np.sqrt(np.where(squares > 0, squares, 1))
    return lengths


def from_part(part: Part, terms: int, labels: int) -> Prototypes:
    rule, inner = part.setting("rule", str), part.inner("linear")
    require_known(rule in ("cosine", "mixture"), "a rule for prototypes")
    count = len(inner.array("intercept", np.float32, None))
    indptr = part.indptr("bounds", labels, count)
    require(np.diff(indptr).all(), "a label has no prototype")
    linear = Linear.from_part(inner, terms, count)
    if rule == "cosine":
        return Prototypes(linear, indptr)
    curvatures = part.array("curvatures", np.float32, count, within=(-LARGEST, 0))
    return Prototypes(linear, indptr, curvatures)

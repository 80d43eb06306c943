"""Linear scores whose weights are a sparse matrix, plus an offset for each term and each label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textcat.features.matrix import Features
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array, as_dense
from textcat.storage.part import Part


@dataclass(frozen=True)
class Offset:
    """The weight of term t for label k is linear.weights[t, k] + by_term[t] + by_label[k]."""

    linear: Linear
    by_term: Array
    by_label: Array

    def dense(self) -> Linear:
        weights = np.add(as_dense(self.linear.weights), self.by_term[:, None], order="C")
        weights += self.by_label
        return Linear(weights, self.linear.intercept)

    def scores(self, features: Features) -> Array:
        common, total = features.times(self.by_term), features.times(self._ones)
        scores: Array = self.linear.scores(features) + common[:, None]
        scores += np.outer(total, self.by_label)
        return scores

    def weights_at(self, features: Features, label: int) -> Array:
        return self.term_strengths(label)

    def term_strengths(self, label: int) -> Array:
        strengths: Array = self.linear.column(label) + self.by_term + self.by_label[label]
        return strengths

    def to_part(self) -> Part:
        own = Part("offset", {}, {"by_term": self.by_term, "by_label": self.by_label})
        return own.holding(linear=self.linear.to_part())

    @cached_property
    def _ones(self) -> Array:
        return np.ones_like(self.by_term)


def from_part(part: Part, terms: int, labels: int) -> Offset:
    return Offset(
        Linear.from_part(part.inner("linear"), terms, labels),
        part.array("by_term", np.float32, terms),
        part.array("by_label", np.float32, labels),
    )

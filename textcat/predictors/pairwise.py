"""A vote among linear machines, one for each pair of labels.

A label's score is the number of pairs that it wins, plus s / 3(|s| + 1), where s is the sum of its
margins. That breaks ties, and is too small to outweigh a vote.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array, Sparse
from textcat.storage.part import Part

_MARGINS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Pairwise:
    machines: Linear
    """A column for each pair (0, 1), (0, 2) … (1, 2) …, positive where the second label wins."""
    labels: int

    def scores(self, features: Features) -> Array:
        documents, step = features.shape[0], 1 + _MARGINS_AT_ONCE // self._sides.shape[1]
        scores = np.empty((documents, self.labels), features.dtype)
        pairs_as_first = np.arange(self.labels)[::-1]
        for start in range(0, documents, step):
            rows = slice(start, start + step)
            margins = self._margins(features if documents <= step else features.take(rows))
            votes, sums = (self._sides @ (margins > 0)).T + pairs_as_first, self._sides @ margins
            scores[rows] = votes + (sums * _squeeze(sums)).T
        return scores

    def weights_at(self, features: Features, label: int) -> Array:
        """Return term weights for the margins' part of the score. Votes belong to no one term."""
        sums = self._sides @ self._margins(features)
        weights: Array = self.term_strengths(label) * _squeeze(sums[label])
        return weights

    def term_strengths(self, label: int) -> Array:
        sides = self._sides[[label]].toarray().ravel()
        strengths: Array = self.machines.weights @ sides
        return strengths

    def to_part(self) -> Part:
        return Part("pairwise").holding(machines=self.machines.to_part())

    def _margins(self, features: Features) -> Array:
        """Return each pair's margin, pairs × documents."""
        if features.links.nnz:  # or every word of the corpus would be scored for every pair
            features = Features.of(features.expanded())
        return self.machines.scores(features).T

    @cached_property
    def _sides(self) -> Sparse:
        """labels × pairs: −1 for a pair's first label, and 1 for its second."""
        first, second = np.triu_indices(self.labels, 1)
        identity = sparse.eye_array(self.labels, dtype=np.float32, format="csc")
        return (identity[:, second] - identity[:, first]).tocsr()


def _squeeze(sums: Array) -> Array:
    factors: Array = 1 / (3 * (np.abs(sums) + 1))
    return factors


def from_part(part: Part, terms: int, labels: int) -> Pairwise:
    return Pairwise(Linear.from_part(part.inner("machines"), terms, math.comb(labels, 2)), labels)

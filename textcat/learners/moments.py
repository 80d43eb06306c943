"""The sizes, means and spreads of the groups of texts that a Gaussian model tells apart."""

from dataclasses import dataclass

import numpy as np

from textcat.features.matrix import Features
from textcat.learners.protocol import Targets
from textcat.runtime.arrays import Array, as_dense

_LEAST_SPREAD = 1e-4  # of the mean squared length: a label's texts may all be the same


@dataclass(frozen=True)
class Moments:
    """Statistics by group.

    A group is the texts of one label; if texts can have several labels, a further group for each
    label has the texts without it.
    """

    shares: Array
    """groups × documents: each document's share of its group's weight"""
    sizes: Array
    means: Array
    """groups × terms"""
    variances: Array
    """Each group's variance, averaged over the terms."""
    pooled: float
    """σ²: the variance within groups, averaged over the documents and the terms."""
    multi_label: bool

    @classmethod
    def of(cls, features: Features, targets: Targets) -> "Moments":
        members, terms = as_dense(targets.matrix).T, features.shape[1]
        if targets.multi_label:
            members = np.vstack([members, 1 - members])
        sizes = members @ targets.weights
        shares = members * targets.weights / np.where(sizes, sizes, 1)[:, None]
        means, squares = features.summed_by(shares), shares @ features.squared_norms()
        variances = (squares - np.einsum("kt,kt->k", means, means)).clip(0) / terms
        least = _LEAST_SPREAD * (np.average(squares, weights=sizes) or 1) / terms
        pooled = max(np.average(variances, weights=sizes), least)
        return cls(shares, sizes, means, variances, float(pooled), targets.multi_label)

    def contrast(self, values: Array) -> Array:
        """Turn coefficients of the groups' log-densities into those of the labels' scores.

        A label is set against the texts without it, or else against the average label. Where one
        side has no texts the result is 0, which leaves the matter to the prior.
        """
        is_seen = self.sizes > 0
        if self.multi_label:
            contrasts: Array = np.subtract(*np.split(values, 2))
            is_seen = np.logical_and(*np.split(is_seen, 2))
        else:
            contrasts = values - np.tensordot(is_seen / is_seen.sum(), values, 1)
        contrasts[~is_seen] = 0
        return contrasts

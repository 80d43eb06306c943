"""The vote of the k nearest training documents, found exactly.

The model holds the training documents' term vectors and ids, though not their texts. The votes are
those of Duda, Hart and Stork, "Pattern Classification", chapter 4. `term_weights` measures distance
as Σ v (x − x′)², where v is a power of what the term says about the labels.

Cost: a query visits the documents that share a term with it.
"""

import numpy as np

from textcat.features.matrix import Features
from textcat.features.relevance import chi_squared, information_gain
from textcat.learners.protocol import Context, Fit, Targets
from textcat.learners.storing import at_most, require_memory_to_store
from textcat.options.methods.neighbors import KnnOptions
from textcat.predictors.neighbors import Neighbors
from textcat.predictors.pool import PooledNeighbors
from textcat.predictors.stored import StoredRows
from textcat.runtime.arrays import Array

_STATISTICS = {"chi_squared": chi_squared, "information_gain": information_gain}
_LEAST_RELEVANCE = 1e-9  # of the greatest, so that a text of evenly spread words is not empty


def fit(features: Features, targets: Targets, options: KnnOptions, context: Context) -> Fit:
    require_memory_to_store(features)
    space = options.metric, _scales(features, targets, options)
    stored = StoredRows.of(features, targets.matrix, targets.weights, targets.ids, *space)
    if options.k is None:
        return Fit(Neighbors(stored, None, options.vote, options.bandwidth), boundary=0.5)
    if options.vote == "pool":
        sizes = stored.targets.sum(axis=0)
        k, warnings = at_most(options.k, int(sizes[sizes > 0].min()), "texts of the rarest label")
        return Fit(PooledNeighbors(stored, k), warnings)
    k, warnings = at_most(options.k, len(stored))
    return Fit(Neighbors(stored, k, options.vote, options.bandwidth), warnings, boundary=0.5)


def _scales(features: Features, targets: Targets, options: KnnOptions) -> Array | None:
    """Return each term's scale √v, or None if the terms are not weighted.

    The scales keep the documents' mean squared length, and so the meaning of `bandwidth`.
    """
    if options.term_weights is None:
        return None
    rows, members = features.expanded(), targets.members()
    relevance = _STATISTICS[options.term_weights](rows, members)
    if not relevance.any():
        return None
    weights = np.maximum(relevance / relevance.max(), _LEAST_RELEVANCE) ** options.term_power
    squares = rows.power(2).sum(axis=0)
    scales: Array = np.sqrt(weights * squares.sum() / (weights * squares).sum())
    return scales.astype(features.dtype)

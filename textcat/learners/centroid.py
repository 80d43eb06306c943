"""Nearest centroid: the label whose mean document is closest.

The score x·μ − ‖μ‖²/2 is −‖x − μ‖²/2 but for a term that all labels share. Where a text can have
several labels, each sets its own mean against that of all other documents.

Cost: one sparse product. Multi-label weights are dense.
"""

import numpy as np

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.prototypes import CentroidOptions
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.memory import require_memory


def fit(features: Features, targets: Targets, options: CentroidOptions, context: Context) -> Fit:
    members = targets.members(as_shares=True)
    shares = members.sum(axis=1)
    averaging = members.multiply(_reciprocal(shares)[:, None]).tocsr().astype(features.dtype)
    means: Sparse = features.summed_by(averaging)
    # No document scores lower than this against any mean.
    lowest = -1.5 * features.squared_norms().max()
    if targets.multi_label:
        return Fit(_against_the_rest(features, targets, means, lowest, context))
    intercept = np.where(shares > 0, -means.multiply(means).sum(axis=1) / 2, lowest)
    return Fit(Linear.compact(means.T.tocsr(), intercept))


def _against_the_rest(
    features: Features, targets: Targets, means: Sparse, lowest: float, context: Context
) -> Linear:
    labels, terms = means.shape
    require_memory(
        2 * features.dtype.itemsize * terms * labels,
        f"Setting {labels:,} labels against the rest over {terms:,} terms",
        "Lower max_terms, or use method='rocchio'.",
    )
    weights, intercept = np.zeros((terms, labels), features.dtype), np.full(labels, lowest)
    members = targets.matrix.T.tocsr()
    for label in np.flatnonzero(np.diff(members.indptr)):
        context.progress(label / labels)
        others = targets.weights * (members[[label]].toarray()[0] == 0)
        rest = features.summed_by((others * _reciprocal(others.sum())).astype(features.dtype))
        own = means[[label]].toarray()[0]
        weights[:, label], intercept[label] = own - rest, np.sum(rest**2 - own**2) / 2
    return Linear(weights, intercept)


def _reciprocal(totals: Array) -> Array:
    """Return 1 / `totals`, and 1 where a total is 0."""
    return 1 / np.where(totals > 0, totals, 1)

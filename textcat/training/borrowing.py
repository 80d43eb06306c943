"""Letting a taxonomy's rare leaves borrow from their parents."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from textcat.data.labels import LabelSet
from textcat.data.taxonomy import Taxonomy
from textcat.learners.linear import prune
from textcat.learners.protocol import Fit, Targets
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array, as_dense

_SHARE = 0.5
_LABELS_AT_ONCE = 16


def with_parents(
    fit: Fit, targets: Targets, learn: Callable[[Targets], Fit], *, calibrated: bool
) -> Fit:
    """Return a linear fit in which each label's score has half of each ancestor's added.

    The ancestors' scores come from `learn`, once for each level. Any other fit stays as it is.
    """
    tree, leaves = targets.labels.taxonomy, fit.predictor
    if tree is None or not isinstance(leaves, Linear):
        return fit
    # Without a calibrator, the scores' own scale must stay.
    if not calibrated and (fit.gives_log_odds or targets.multi_label):
        return fit
    levels = list(_levels(tree, targets, learn))

    def summed(labels: slice) -> Array:
        inherited = sum(as_dense(level.weights[:, parent[labels]]) for level, parent in levels)
        weights: Array = as_dense(leaves.weights[:, labels]) + _SHARE * inherited
        return weights

    intercept = leaves.intercept + _SHARE * sum(level.intercept[parent] for level, parent in levels)
    if isinstance(leaves.weights, np.ndarray):
        return replace(fit, predictor=Linear(np.ascontiguousarray(summed(slice(None))), intercept))
    # Sparse weights stay so, with as much room again for what the parents add.
    most, starts = (
        2 * int(leaves.weights.count_nonzero(axis=0).max()),
        range(0, len(intercept), _LABELS_AT_ONCE),
    )
    blocks = [
        prune(summed(slice(start, start + _LABELS_AT_ONCE)), max(1, most)) for start in starts
    ]
    return replace(fit, predictor=Linear(sparse.hstack(blocks, format="csr"), intercept))


def _levels(
    tree: Taxonomy, targets: Targets, learn: Callable[[Targets], Fit]
) -> Iterator[tuple[Linear, Array]]:
    """Yield a predictor of the nodes at each upper level, and each label's node among them."""
    nodes = tree.paths[:, 0]
    for level in tree.paths.T[:-1]:
        # A label that ends higher up stands for itself, so that all get as many scores.
        nodes = np.where(level >= 0, level, nodes)
        distinct, parent = np.unique(nodes, return_inverse=True)
        if len(distinct) < 2:
            continue
        below = sparse.csr_array(
            (np.ones(len(parent), np.float32), (np.arange(len(parent)), parent))
        )
        matrix = sparse.csr_array(targets.matrix @ below > 0, dtype=np.float32)
        labels = LabelSet(distinct.tolist(), targets.multi_label)
        predictor = learn(replace(targets, matrix=matrix, labels=labels)).predictor
        if isinstance(predictor, Linear):
            yield predictor, parent

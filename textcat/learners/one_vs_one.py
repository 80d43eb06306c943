"""One against one: any binary linear learner, fitted to the texts of each pair of labels."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.predictors.linear import Linear
from textcat.predictors.pairwise import Pairwise
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.memory import require_memory
from textcat.runtime.threads import map_in_threads

Machine = Callable[[Features, Targets, Context], Fit]
"""Given targets of one column, it gives a `Linear` that is positive for the rows marked there."""

_WEIGHTS, _AT_LEAST_PER_PAIR = 3_000_000, 500
_BYTES_PER_WEIGHT = 24  # a value and its term, in three copies while they are joined


def fit_pairs(machine: Machine, features: Features, targets: Targets, context: Context) -> Fit:
    terms, labels = features.shape[1], targets.matrix.shape[1]
    count = math.comb(labels, 2)
    most = max(_WEIGHTS // count, _AT_LEAST_PER_PAIR)
    require_memory(
        _BYTES_PER_WEIGHT * count * min(most, terms),
        f"Fitting {count:,} pairs of labels",
        "Use multiclass='one_vs_rest'.",
    )
    label_of_row = targets.matrix.indices
    # Progress is counted here, in pairs. It comes often enough for cancelling too.
    quiet = Context(context.seed)

    def fit_pair(pair: tuple[int, int]) -> Fit:
        rows = np.flatnonzero((label_of_row == pair[0]) | (label_of_row == pair[1]))
        is_second = label_of_row[rows] == pair[1]
        if is_second.all() or not is_second.any():  # a label without rows loses to any with some
            side = np.sign([2.0 * is_second.sum() - len(rows)])
            return Fit(Linear(sparse.csc_array((terms, 1), dtype=features.dtype), side))
        marks = sparse.csr_array(is_second[:, None], dtype=np.float32)
        ids = [targets.ids[row] for row in rows.tolist()]
        narrow, columns = _narrowed(features.take(rows))
        fit = machine(narrow, Targets(marks, targets.weights[rows], ids), quiet)
        linear = _linear(fit)
        weights = _largest(linear.column(0), columns, terms, most)
        return replace(fit, predictor=Linear(weights, linear.intercept))

    fits = []
    for fit in map_in_threads(fit_pair, list(combinations(range(labels), 2)), context.threads):
        fits.append(fit)
        context.progress(len(fits) / count)
    weights = sparse.hstack([_linear(fit).weights for fit in fits], format="csc").tocsr()
    intercept = np.concatenate([_linear(fit).intercept for fit in fits])
    warnings = [warning for fit in fits for warning in fit.warnings]
    epochs = max(fit.diagnostics.get("iterations", 0) for fit in fits)
    diagnostics = {"iterations": epochs, "converged": not warnings}
    predictor = Pairwise(Linear.compact(weights, intercept), labels)
    return Fit(predictor, warnings[:1], diagnostics=diagnostics)


def _linear(fit: Fit) -> Linear:
    assert isinstance(fit.predictor, Linear)
    return fit.predictor


def _narrowed(features: Features) -> tuple[Features, Array]:
    """Return the features without the columns that no row uses, and the kept columns' numbers."""
    (words,), used_words = _without_empty_columns(features.words)
    (direct, links), used = _without_empty_columns(features.direct, features.links[used_words])
    dense_columns = np.arange(features.direct.shape[1], features.shape[1])
    return Features(direct, words, links, features.dense), np.append(used, dense_columns)


def _without_empty_columns(*matrices: Sparse) -> tuple[list[Sparse], Array]:
    is_used = np.zeros(matrices[0].shape[1], bool)
    for matrix in matrices:
        is_used[matrix.indices] = True
    used, places = np.flatnonzero(is_used), np.empty(len(is_used), np.int32)
    places[used] = np.arange(len(used))
    return [
        sparse.csr_array((m.data, places[m.indices], m.indptr), (m.shape[0], len(used)))
        for m in matrices
    ], used


def _largest(weights: Array, columns: Array, terms: int, most: int) -> Sparse:
    """A terms × 1 matrix of the largest `weights`, each at its place in `columns`."""
    kept = np.flatnonzero(weights)
    if len(kept) > most:
        kept = kept[np.argpartition(np.abs(weights[kept]), -most)[-most:]]
    structure = columns[kept].astype(np.int32), np.array([0, len(kept)], np.int32)
    return sparse.csc_array((weights[kept], *structure), (terms, 1))

"""Dual coordinate descent for linear models, on all labels in one pass.

    minimise  Σ_i weight_i · loss(Wᵀx_i + b, y_i) + λ‖W‖²

Each step reads one document's rows of W, solves for that document's dual variables, and adds the
change back, so an epoch costs O(non-zeros × labels) and needs no memory but W and α. On wide sparse
data it converges in about ten epochs, where batch methods take a hundred (Hsieh et al. 2008).

The intercept is the weight of a constant feature. A large one would tie all documents together and
double the epochs, so it is small, which penalises the intercept too much. The centre of that
penalty therefore follows the intercept after every epoch, as in the proximal point method: all the
way to free it, or just so far that the hinge losses' own penalty remains.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textcat.features.matrix import FeatureRows, Features, load_row, new_row
from textcat.runtime import lanes
from textcat.runtime.arrays import LANES, Array, Sparse
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import kernel
from textcat.runtime.lanes import gather, padded_width, scatter
from textcat.solvers import dual_steps
from textcat.solvers.dual_steps import RIVAL_HINGE, SIGMOID, SQUARED, SQUARED_HINGE

# An epoch's movement is the root mean square change in documents' scores, relative to the first's.
_ENOUGH = 0.05  # held-out accuracy stops changing before this
_CHEAP_WORK = 2e7  # multiplications: some milliseconds, so small problems are solved in full
_MOST_EPOCHS = 200


class Solution(NamedTuple):
    weights: Array
    """terms × labels"""
    intercept: Array
    epochs: int
    converged: bool


def solve(
    features: Features,
    targets: Sparse,
    costs: Array,
    loss: int,
    *,
    seed: int,
    progress: Callable[[float], None],
    problems: int = 1,
) -> Solution:
    """Return the weights and intercept that minimise `loss`.

    `targets` is documents × labels, of ones; `costs` is each document's weight / 2λ. `problems` is
    how many the caller has to solve. They share the work spent on solving in full.
    """
    (documents, terms), width, dtype = features.shape, targets.shape[1], features.dtype
    table = lanes.new_table(terms, width, dtype)
    alphas = np.zeros((documents, width), dtype)
    intercept, centre, solved = np.zeros((3, width))
    free_intercept = loss not in (SQUARED_HINGE, RIVAL_HINGE)
    squared_norms = features.squared_norms()
    scale = max(squared_norms.mean(), 1e-3)
    constant = 0.1 * scale if free_intercept else min(1.0, scale * max(0.02, 200 / documents))
    following = 1.0 if free_intercept else 1 - constant
    curvatures = squared_norms + constant
    labels = Compressed.of(targets.astype(np.float32))
    work = (features.direct.nnz + 12 * features.words.nnz + 30 * documents) * (width + LANES)
    exact = 30 * np.finfo(dtype).eps
    random = np.random.default_rng(seed)
    epochs, first, movement = 0, 0.0, 1.0
    cheap_epochs = _CHEAP_WORK / (problems * work)
    while epochs < cheap_epochs or (movement > _ENOUGH and epochs < _MOST_EPOCHS):
        order = random.permutation(documents)
        squares = _epoch(
            features.rows,
            labels,
            costs,
            curvatures,
            constant,
            None if loss == SQUARED_HINGE else loss,
            order,
            table,
            intercept,
            alphas,
        )
        epochs, first = epochs + 1, first or squares
        movement = np.sqrt(squares / first) if first else 0.0
        solved = intercept
        if movement < exact:
            break
        centre, intercept = following * solved, (1 + following) * solved - centre
        progress(min(1.0, max(0.0, np.log(movement) / np.log(_ENOUGH))))
    return Solution(lanes.as_matrix(table, width), solved, epochs, bool(movement <= _ENOUGH))


@kernel
def _epoch(
    rows: FeatureRows,
    labels: Compressed,
    costs: Array,
    curvatures: Array,
    constant: float,
    loss: int | None,
    order: Array,
    table: Array,
    intercept: Array,
    alphas: Array,
) -> float:
    width = alphas.shape[1]
    room = new_row(rows)
    sums = np.zeros(padded_width(width), table.dtype)
    padded_step = np.zeros_like(sums)
    scores, targets, step = np.zeros(width), np.zeros(width), np.zeros(width)
    squares = 0.0
    for row in order:
        columns, values = load_row(rows, row, *room)
        sums[:] = 0
        gather(table, width, columns, values, sums)
        for label in range(width):
            scores[label], targets[label] = sums[label] + intercept[label], 0
        for at in range(labels.indptr[row], labels.indptr[row + 1]):
            targets[labels.columns[at]] = 1
        problem = scores, targets, alphas[row], costs[row], curvatures[row], step
        if loss is None:  # The default, which Numba then compiles without the other steps.
            dual_steps.squared_hinge(*problem)
        elif loss == RIVAL_HINGE:
            dual_steps.rival_hinge(*problem)
        elif loss == SQUARED:
            dual_steps.squared(*problem)
        elif loss == SIGMOID:
            dual_steps.sigmoid(*problem)
        else:
            dual_steps.softmax(*problem)
        for label in range(width):
            padded_step[label] = step[label]
            alphas[row, label] += step[label]
            intercept[label] += constant * step[label]
            squares += (curvatures[row] * step[label]) ** 2
        scatter(table, width, columns, values, padded_step)
    return squares

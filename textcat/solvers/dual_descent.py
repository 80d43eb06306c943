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

import math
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
# With many documents, later epochs change α but not held-out accuracy.
_ENOUGH_BEYOND = {100_000: 0.25, 2_000_000: 0.55}  # documents
_CHEAP_WORK = 2e7  # multiplications: some milliseconds, so small problems are solved in full
_MOST_EPOCHS = 200


class Solution(NamedTuple):
    weights: Array
    """terms × labels"""
    intercept: Array
    epochs: int
    converged: bool


class Epochs:
    """What carries over from epoch to epoch besides W and α: the intercept, and when to stop."""

    def __init__(self, loss: int, width: int, documents: int, mean_squared_norm: float) -> None:
        scale, is_free = max(mean_squared_norm, 1e-3), loss not in (SQUARED_HINGE, RIVAL_HINGE)
        self.constant = 0.1 * scale if is_free else min(1.0, scale * max(0.02, 200 / documents))
        """The square of the constant feature."""
        self.intercept, self._centre, self._solved = np.zeros((3, width))
        self._following = 1.0 if is_free else 1 - self.constant
        self._enough = max([_ENOUGH, *(e for n, e in _ENOUGH_BEYOND.items() if documents > n)])
        self.count, self._first, self.movement = 0, 0.0, 1.0

    def end(self, squares: float) -> None:
        """Count an epoch that has updated `intercept`, and changed the scores by `squares`."""
        self.count, self._first = self.count + 1, self._first or squares
        self.movement = np.sqrt(squares / self._first) if self._first else 0.0
        self._solved, following = self.intercept, self._following
        self.intercept = (1 + following) * self._solved - self._centre
        self._centre = following * self._solved

    @property
    def are_enough(self) -> bool:
        return self.movement <= self._enough or self.count >= _MOST_EPOCHS

    @property
    def share_done(self) -> float:
        return min(1.0, max(0.0, math.log(max(self.movement, 1e-9), self._enough)))

    def solution(self, table: Array) -> Solution:
        weights = lanes.as_matrix(table, len(self._solved))
        return Solution(weights, self._solved, self.count, bool(self.movement <= self._enough))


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
    squared_norms = features.squared_norms()
    epochs = Epochs(loss, width, documents, squared_norms.mean())
    curvatures = squared_norms + epochs.constant
    labels = Compressed.of(targets.astype(np.float32))
    work = (features.direct.nnz + 12 * features.words.nnz + 30 * documents) * (width + LANES)
    random = np.random.default_rng(seed)
    while epochs.count < _CHEAP_WORK / (problems * work) or not epochs.are_enough:
        order = random.permutation(documents)
        problem = features.rows, labels, costs, curvatures, epochs.constant, step_of(loss)
        epochs.end(descend(*problem, order, table, epochs.intercept, alphas))
        if epochs.movement < 30 * np.finfo(dtype).eps:
            break
        progress(epochs.share_done)
    return epochs.solution(table)


def step_of(loss: int) -> int | None:
    """Return None for the default loss, which Numba then compiles without the other steps."""
    return None if loss == SQUARED_HINGE else loss


@kernel
def descend(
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
    """Step through the rows in `order`, and return the summed squares of their scores' changes."""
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
        if loss is None:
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

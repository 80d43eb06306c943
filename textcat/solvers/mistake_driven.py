"""Mistake-driven learning: each document that a linear model scores wrongly moves its weights.

A document a = (x, 1) sets one constraint for each label, t·wᵀa > m. In Kesler's construction it
sets one for each rival j of its label y, (w_y − w_j)ᵀa > m, and an update moves both columns.
Without a margin m, an update adds the document: the perceptron. With one, it adds just enough of
it to reach the margin: relaxation.

Updates end only on separable data, so the passes are capped.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from textcat.features.matrix import FeatureRows, Features, load_row, new_row
from textcat.runtime import lanes
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import kernel, routine
from textcat.runtime.lanes import gather, padded_width, scatter
from textcat.solvers.dual_descent import Solution

MOST_EPOCHS = 50
_MOST_BATCH_EPOCHS = 300
_FEWEST_AVERAGED_EPOCHS = 10
_ENOUGH = 1e-3  # of the first pass's squared shortfalls, which relaxation never quite removes


class UpdateRule(NamedTuple):
    schedule: Literal["online", "averaged", "batch"]
    margin: float
    kesler: bool


class _Machine(NamedTuple):
    table: Array
    intercept: Array

    @classmethod
    def zeros(cls, terms: int, width: int, dtype: np.dtype[np.floating]) -> "_Machine":
        return cls(lanes.new_table(terms, width, dtype), np.zeros(width))


def solve(
    features: Features,
    targets: Sparse,
    weights: Array,
    rule: UpdateRule,
    *,
    seed: int,
    progress: Callable[[float], None],
) -> Solution:
    """Train a linear model by `rule`, and return its weights and intercept.

    `targets` is documents × labels, of ones. A document's weight scales its updates.

    A batch that does not converge swings widely, so it too gives the mean of its weights.
    """
    (documents, terms), width = features.shape, targets.shape[1]
    # The mean over T steps is w − Σ t·Δw_t / T, so only that sum is kept, in `dated`.
    machine, dated = (_Machine.zeros(terms, width, features.dtype) for _ in range(2))
    is_batch, keeps_mean = rule.schedule == "batch", rule.schedule != "online"
    most_epochs = _MOST_BATCH_EPOCHS if is_batch else MOST_EPOCHS
    labels, squared_norms = Compressed.of(targets.astype(np.float32)), features.squared_norms() + 1
    rates, echoes = _rates(weights, squared_norms, rule), squared_norms * (not is_batch)
    problem = features.rows, labels, rates, echoes, rule.margin, rule.kesler
    random = np.random.default_rng(seed)
    errors: list[float] = []
    while not (converged := _is_settled(errors, rule)) and len(errors) < most_epochs:
        judge = _Machine(machine.table.copy(), machine.intercept.copy()) if is_batch else machine
        dates = len(errors) * documents + np.arange(documents) * (not is_batch)
        visits = random.permutation(documents), dates * keeps_mean
        errors.append(_epoch(*problem, *visits, judge, machine, dated))
        progress(len(errors) / most_epochs)
    if rule.schedule == "averaged" or (is_batch and not converged):
        for last, total in zip(machine, dated, strict=True):
            total /= len(errors) * documents
            last -= total
    matrix = lanes.as_matrix(machine.table, width)
    return Solution(matrix, machine.intercept, len(errors), converged)


def _rates(weights: Array, squared_norms: Array, rule: UpdateRule) -> Array:
    relative: Array = weights / weights.mean()
    if not rule.margin:
        return relative
    # Relaxation diverges if it goes twice the way to the margin, however heavy the document.
    share_of_way = 2 * relative / (1 + relative)
    rates: Array = share_of_way / squared_norms / (2 if rule.kesler else 1)
    return rates


def _is_settled(errors: list[float], rule: UpdateRule) -> bool:
    if rule.schedule == "averaged":  # the mean settles even where mistakes go on
        return len(errors) >= _FEWEST_AVERAGED_EPOCHS and errors[-1] >= 0.9 * errors[-2]
    return bool(errors) and errors[-1] <= (_ENOUGH * errors[0] if rule.margin else 0)


@routine
def update(
    scores: Array, own: Array, rate: float, margin: float, kesler: bool, echo: float, step: Array
) -> float:
    """Write into `step` how much of a document each label gains. `own` are its labels.

    Kesler's constraints are met in turn, and each unit gained adds `echo` to the own label's score
    before the next. Gives the number of mistakes, or with a margin the summed squared shortfalls.
    """
    step[: len(scores)] = -1
    for label in own:
        step[label] = 0 if kesler else 1
    error = gained = 0.0
    for label in range(len(scores)):
        sign = step[label]
        lead = scores[own[0]] + echo * gained - scores[label] if kesler else sign * scores[label]
        size = abs(sign) * (max(0.0, margin - lead) if margin else 1.0 * (lead <= 0))
        step[label] = sign * rate * size
        error, gained = error + size**2, gained + rate * size
    if kesler:
        step[own[0]] = gained
    return error


@kernel
def _epoch(
    rows: FeatureRows,
    labels: Compressed,
    rates: Array,
    echoes: Array,
    margin: float,
    kesler: bool,
    order: Array,
    dates: Array,
    judge: _Machine,
    machine: _Machine,
    dated: _Machine,
) -> float:
    """Find mistakes with `judge`, and update `machine` for each."""
    width = len(machine.intercept)
    room = new_row(rows)
    sums = np.zeros(padded_width(width), machine.table.dtype)
    step, scores = np.zeros_like(sums), np.zeros(width)
    errors = 0.0
    for visit, row in enumerate(order):
        columns, values = load_row(rows, row, *room)
        sums[:] = 0
        gather(judge.table, width, columns, values, sums)
        for label in range(width):
            scores[label] = sums[label] + judge.intercept[label]
        own = labels.columns[labels.indptr[row] : labels.indptr[row + 1]]
        error = update(scores, own, rates[row], margin, kesler, echoes[row], step)
        if error:
            errors += error
            for target, factor in (machine, 1), (dated, dates[visit]):
                for label in range(width):
                    step[label] *= factor
                    target.intercept[label] += step[label]
                scatter(target.table, width, columns, values, step)
    return errors

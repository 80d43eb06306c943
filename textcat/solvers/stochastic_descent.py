"""Stochastic gradient descent on the log-loss, a document at a time.

    W ← (1 − 2ηλ/n)·W + η·x(y − p)ᵀ

W is kept as a scale times a table, so that a step touches only its document's terms (Bottou 2012).
"""

from collections.abc import Iterator

import numpy as np

from textcat.features.matrix import FeatureRows, load_row, new_row
from textcat.runtime import lanes
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import kernel, routine
from textcat.runtime.lanes import gather, padded_width, scatter
from textcat.solvers.log_loss import LogLoss
from textcat.solvers.objective import Stopping

_SLOWING = 0.9  # any faster, and the steps die away short of the optimum
_FIRST_RATE = 4.0  # for documents of length 1
_INTERCEPT_RATE = 10.0  # times the square of the objective's constant


def sgd(loss: LogLoss, stopping: Stopping, seed: int) -> Array:
    """Return the point that stochastic gradient descent reaches.

    The rate falls when a pass leaves the gradient no shorter, as noise then dominates it.
    """
    descent, documents = Descent(loss), len(loss.shares)
    descent.intercept[:] = loss.model(loss.start())[1]
    # Under a strong penalty, a pass must not forget the documents that it began with.
    rate = 1 / (loss.squared_length / _FIRST_RATE + 2 * loss.l2 * documents)
    orders, previous = _orders(loss.shares, np.random.default_rng(seed)), np.inf
    while True:
        descent.visit(next(orders), rate, rate * _INTERCEPT_RATE * loss.constant**2)
        point = loss.point(descent.weights, descent.intercept)
        gradient = loss.value_and_gradient(point)[1]
        if stopping.is_reached(gradient):
            return point
        if (length := float(np.linalg.norm(gradient))) >= previous:
            rate *= _SLOWING
        previous = length


class Descent:
    """W and b, which start at 0, and the steps that change them."""

    def __init__(self, loss: LogLoss) -> None:
        features, labels = loss.features, loss.truth.shape[1]
        self._loss, self._truth = loss, Compressed.of(loss.truth.astype(np.float32))
        self._table = lanes.new_table(features.shape[1], labels, features.dtype)
        self.weights, self.intercept = lanes.as_matrix(self._table, labels), np.zeros(labels)

    def visit(self, order: Array, rate: float, intercept_rate: float) -> None:
        """Take one step for each document in `order`."""
        loss = self._loss
        rates = rate, intercept_rate, 1 - 2 * rate * loss.l2
        problem = loss.features.rows, self._truth, loss.multi_label
        self._table *= _visit(*problem, order, *rates, self._table, self.intercept)


def _orders(shares: Array, random: np.random.Generator) -> Iterator[Array]:
    """Yield the order of documents for each pass.

    A heavy document is visited more often, since a longer step for it could overshoot.
    """
    owed = random.random(len(shares))
    while True:
        visits, owed = np.divmod(owed + len(shares) * shares, 1)
        yield random.permutation(np.repeat(np.arange(len(shares)), visits.astype(np.int64)))


@kernel
def _visit(
    rows: FeatureRows,
    truth: Compressed,
    multi_label: bool,
    order: Array,
    rate: float,
    intercept_rate: float,
    decay: float,
    table: Array,
    intercept: Array,
) -> float:
    """Take a step for each document, and return the scale still to be applied to `table`."""
    width, scale = len(intercept), 1.0
    room = new_row(rows)
    sums = np.zeros(padded_width(width), table.dtype)
    step, errors = np.zeros_like(sums), np.zeros(width)
    for row in order:
        columns, values = load_row(rows, row, *room)
        sums[:] = 0
        gather(table, width, columns, values, sums)
        for label in range(width):
            errors[label] = scale * sums[label] + intercept[label]
        _to_probabilities(errors, multi_label)
        for label in truth.columns[truth.indptr[row] : truth.indptr[row + 1]]:
            errors[label] -= 1
        scale *= decay
        for label in range(width):
            step[label] = -rate * errors[label] / scale
            intercept[label] -= intercept_rate * errors[label]
        scatter(table, width, columns, values, step)
    return scale


@routine
def _to_probabilities(scores: Array, multi_label: bool) -> None:
    if multi_label:
        for label, score in enumerate(scores):
            scores[label] = 1 / (1 + np.exp(-score))
        return
    highest, total = scores.max(), 0.0
    for label, score in enumerate(scores):
        scores[label] = np.exp(score - highest)
        total += scores[label]
    for label in range(len(scores)):
        scores[label] /= total

"""The perceptron's updates in dual form, where a kernel can stand for the dot product.

The weights are Σ_i α_i·(φ(x_i), 1), and an update changes one document's α. Every document's
scores are kept up to date, so the kernel is computed only for documents that are mistaken.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import kernel
from textcat.solvers.dual_descent import Solution
from textcat.solvers.mistake_driven import MOST_EPOCHS, update

BATCH = 256  # documents whose updates reach all other scores in one product


def solve(
    among: Callable[[Array], Array],
    with_all: Callable[[Array], Array],
    targets: Sparse,
    weights: Array,
    kesler: bool,
    *,
    seed: int,
    progress: Callable[[float], None],
) -> Solution:
    """Train a kernel perceptron, and return a solution whose weights are α.

    Given some documents' numbers, `among` returns the kernel between them, and `with_all` their
    kernel with every document.
    """
    documents, labels = targets.shape[0], Compressed.of(targets.astype(np.float32))
    alphas, scores = np.zeros(targets.shape), np.zeros(targets.shape)
    rates, random = weights / weights.mean(), np.random.default_rng(seed)
    epochs, converged = 0, False
    while not converged and epochs < MOST_EPOCHS:
        order, converged = random.permutation(documents), True
        for start in range(0, documents, BATCH):
            rows = order[start : start + BATCH]
            gram = among(rows).astype(np.float64) + 1
            steps = _update_batch(gram, scores[rows], rows, labels, rates, kesler)
            if (moved := steps.any(axis=1)).any():
                alphas[rows] += steps
                scores += (sparse.csr_array(steps[moved].T) @ (with_all(rows[moved]) + 1)).T
                converged = False
            progress((epochs + start / documents) / MOST_EPOCHS)
        epochs += 1
    return Solution(alphas, alphas.sum(axis=0), epochs, converged)


@kernel
def _update_batch(
    gram: Array, scores: Array, rows: Array, labels: Compressed, rates: Array, kesler: bool
) -> Array:
    steps = np.zeros_like(scores)
    for at, row in enumerate(rows):
        own = labels.columns[labels.indptr[row] : labels.indptr[row + 1]]
        if update(scores[at], own, rates[row], 0.0, kesler, gram[at, at], steps[at]):
            for label in np.flatnonzero(steps[at]):
                for later in range(at + 1, len(rows)):
                    scores[later, label] += gram[at, later] * steps[at, label]
    return steps

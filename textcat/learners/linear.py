"""Fitting a linear model in bounded memory: a block of labels at a time, and then pruned."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import LANES, Array, Sparse
from textcat.runtime.memory import require_memory
from textcat.runtime.threads import map_in_threads
from textcat.solvers.dual_descent import Solution, solve
from textcat.solvers.dual_steps import RIVAL_HINGE, SIGMOID, SOFTMAX, SQUARED

_DENSE_WEIGHTS = 20_000_000  # beyond this, labels are fitted in blocks and their weights pruned
_SPARSE_WEIGHTS, _AT_LEAST_PER_LABEL = 3_000_000, 1_500
_NEGLIGIBLE = 0.01  # of a label's largest weight


def fit_in_blocks(
    features: Features,
    targets: Targets,
    context: Context,
    solve_block: Callable[[Sparse, Callable[[float], None]], Solution],
    mend: str,
    coupled: bool,
) -> Fit:
    """Fit a linear model one block of labels at a time, and join the blocks.

    `solve_block` takes some columns of the targets, or all if the loss has them `coupled`. `mend`
    is the advice to give if it does not converge.
    """
    (documents, terms), labels = features.shape, targets.matrix.shape[1]
    width = labels
    if not coupled and terms * labels > _DENSE_WEIGHTS:
        width = max(1, _DENSE_WEIGHTS // terms // LANES) * LANES
    require_memory(
        4 * width * (2 * terms + documents),
        f"Fitting {width:,} labels together on {terms:,} terms",
        "Use method='svm' with multiclass='one_vs_rest', or lower max_terms.",
    )
    starts = range(0, labels, width)
    done = dict.fromkeys(starts, 0.0)

    def fit_block(start: int) -> Solution:
        def progress(share: float) -> None:
            done[start] = share
            context.progress(sum(done.values()) / len(done))

        solution = solve_block(targets.matrix[:, start : start + width], progress)
        if len(starts) == 1:
            return solution
        most = max(_SPARSE_WEIGHTS // labels, _AT_LEAST_PER_LABEL)
        return solution._replace(weights=prune(solution.weights, most))

    solutions = list(map_in_threads(fit_block, starts, context.threads))
    blocks = [solution.weights for solution in solutions]
    weights = blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr")
    intercept = np.concatenate([solution.intercept for solution in solutions])
    epochs, converged = max(s.epochs for s in solutions), all(s.converged for s in solutions)
    return Fit(Linear(weights, intercept)).after_passes(epochs, converged, mend)


def prune(weights: Array, most_per_label: int) -> Sparse:
    """Return each label's largest weights, sparse. Most terms say little about most labels."""
    sizes = np.abs(weights)
    terms, labels = np.nonzero(sizes > _NEGLIGIBLE * sizes.max(axis=0))
    coordinates = terms.astype(np.int32), labels.astype(np.int32)
    by_label = sparse.csc_array((weights[terms, labels], coordinates), weights.shape)
    for label in np.flatnonzero(np.diff(by_label.indptr) > most_per_label):
        kept = by_label.data[by_label.indptr[label] : by_label.indptr[label + 1]]
        kept[np.argpartition(np.abs(kept), -most_per_label)[:-most_per_label]] = 0
    by_label.eliminate_zeros()
    return by_label.tocsr()


def fit_dual(
    features: Features,
    targets: Targets,
    context: Context,
    loss: int,
    penalty: float,
    *,
    problems: int = 1,
) -> Fit:
    """Return a linear fit for `loss`. `problems` is how many such fits make up the model."""
    costs = targets.weights / (2 * penalty)

    def solve_block(block: Sparse, progress: Callable[[float], None]) -> Solution:
        return solve(
            features, block, costs, loss, seed=context.seed, progress=progress, problems=problems
        )

    coupled = loss in (SOFTMAX, RIVAL_HINGE)
    fit = fit_in_blocks(features, targets, context, solve_block, "Raise l2_penalty.", coupled)
    boundary = 0.5 if loss == SQUARED else 0.0
    return replace(fit, gives_log_odds=loss in (SOFTMAX, SIGMOID), boundary=boundary)

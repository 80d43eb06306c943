"""Fitting a linear model in bounded memory: a block of labels at a time, and then pruned."""

from collections.abc import Callable, Sequence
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

COUPLED = SOFTMAX, RIVAL_HINGE
"""The losses under which no label can be fitted apart from the others."""
MORE_PENALTY = "Raise l2_penalty."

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
    width = block_width(terms, labels, coupled)
    require_memory_for_block(terms, width, 2 * terms + documents)
    starts = range(0, labels, width)
    done = dict.fromkeys(starts, 0.0)

    def fit_block(start: int) -> Solution:
        def progress(share: float) -> None:
            done[start] = share
            context.progress(sum(done.values()) / len(done))

        solution = solve_block(targets.matrix[:, start : start + width], progress)
        return as_block(solution, labels)

    return joined(list(map_in_threads(fit_block, starts, context.threads)), mend)


def block_width(terms: int, labels: int, coupled: bool) -> int:
    if coupled or terms * labels <= _DENSE_WEIGHTS:
        return labels
    return max(1, _DENSE_WEIGHTS // terms // LANES) * LANES


def require_memory_for_block(terms: int, width: int, values_per_label: int) -> None:
    require_memory(
        4 * width * values_per_label,
        f"Fitting {width:,} labels together on {terms:,} terms",
        "Use method='svm' with multiclass='one_vs_rest', or lower max_terms.",
    )


def as_block(solution: Solution, labels: int) -> Solution:
    """Return the solution with its weights pruned, unless it is that of all the `labels`."""
    if len(solution.intercept) == labels:
        return solution
    most = max(_SPARSE_WEIGHTS // labels, _AT_LEAST_PER_LABEL)
    return solution._replace(weights=prune(solution.weights, most))


def joined(solutions: Sequence[Solution], mend: str) -> Fit:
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

    fit = fit_in_blocks(features, targets, context, solve_block, MORE_PENALTY, loss in COUPLED)
    return on_the_scale_of(loss, fit)


def on_the_scale_of(loss: int, fit: Fit) -> Fit:
    """Record whether the scores under `loss` are log-odds, and their boundary."""
    boundary = 0.5 if loss == SQUARED else 0.0
    return replace(fit, gives_log_odds=loss in (SOFTMAX, SIGMOID), boundary=boundary)

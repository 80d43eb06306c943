"""Fitting a linear model by dual coordinate descent, for any of its losses."""

from collections.abc import Callable
from dataclasses import replace

from textcat.features.matrix import Features
from textcat.learners.label_blocks import fit_in_blocks
from textcat.learners.protocol import Context, Fit, Targets
from textcat.runtime.arrays import Sparse
from textcat.solvers.dual_descent import Solution, solve
from textcat.solvers.dual_steps import RIVAL_HINGE, SIGMOID, SOFTMAX, SQUARED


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

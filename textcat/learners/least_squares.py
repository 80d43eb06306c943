"""Ridge regression on one-hot targets, with a free intercept.

    minimise  ‖XW + 1bᵀ − Y‖² + λ‖W‖²

Scores sum to 1 but are no probabilities: they can be negative. Coordinate descent stops where
accuracy does. The primal and the dual solver go on to the optimum, by Cholesky's method where their
side of X is small and by conjugate gradients beyond.

The effective degrees of freedom can cost more than the descent, so with it they are reported only
where the problem is tiny or generalised cross-validation has found them anyway.
"""

import math
from dataclasses import replace

import numpy as np

from textcat.features.matrix import Features
from textcat.learners.linear import fit_dual
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.regression import SMALL_SIDE, LeastSquaresOptions
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array
from textcat.runtime.memory import require_memory
from textcat.solvers.centred import Centred
from textcat.solvers.dual_steps import SQUARED
from textcat.solvers.normal_equations import solve_directly, solve_iteratively
from textcat.solvers.ridge_path import LEAST_PENALTY, RidgePath, distinct_rows

_TINY_SIDE, _TINY_TARGETS = 400, 1 << 18


def fit(
    features: Features, targets: Targets, options: LeastSquaresOptions, context: Context
) -> Fit:
    scale = float(targets.weights.mean())
    problem = Centred(features, targets.matrix, targets.weights / scale)
    descends, penalty = options.solver == "coordinate_descent", options.l2_penalty
    _require_memory(problem, options)
    first_half, path = context.between(0, 0.5), None
    found: dict[str, float | bool] = {}
    if penalty == "gcv":
        path = _path(problem, first_half)
        penalty = found["l2_penalty"] = scale * path.best_penalty(distinct_rows(problem))
    elif _can_afford_path(problem, penalty / scale, descends):
        path = _path(problem, first_half)
    if path:
        found["degrees_of_freedom"] = path.degrees_of_freedom(penalty / scale)
        found["degrees_of_freedom_estimated"] = path.is_estimate
        context = context.between(0.5, 1)
    if descends:
        fit = fit_dual(features, targets, context, SQUARED, penalty)
    else:
        fit = _solve(problem, penalty / scale, context, dual=options.solver == "dual")
    return replace(fit, diagnostics={**fit.diagnostics, **found})


def _solve(problem: Centred, penalty: float, context: Context, *, dual: bool) -> Fit:
    if problem.features.shape[0 if dual else 1] <= SMALL_SIDE:
        context.progress(0)
        return _as_fit(problem, solve_directly(problem, penalty, dual=dual))
    weights, steps, converged = solve_iteratively(problem, penalty, context.progress, dual=dual)
    return _as_fit(problem, weights).after_passes(steps, converged, "Raise l2_penalty.")


def _as_fit(problem: Centred, weights: Array) -> Fit:
    weights = np.ascontiguousarray(weights, problem.features.dtype)
    return Fit(Linear(weights, problem.intercept(weights)), boundary=0.5)


def _path(problem: Centred, context: Context) -> RidgePath:
    if min(problem.features.shape) <= SMALL_SIDE:
        return RidgePath.exact(problem)
    return RidgePath.estimated(problem, context.seed, context.progress)


def _can_afford_path(problem: Centred, penalty: float, descends: bool) -> bool:
    side = min(problem.features.shape)
    if descends:
        return side <= _TINY_SIDE and math.prod(problem.truth.shape) <= _TINY_TARGETS
    return side <= SMALL_SIDE or penalty >= LEAST_PENALTY


def _require_memory(problem: Centred, options: LeastSquaresOptions) -> None:
    """Raise unless the dense arrays with a column for each label fit in memory.

    Coordinate descent by itself needs none.
    """
    shape, labels = problem.features.shape, problem.truth.shape[1]
    is_exact_search = options.l2_penalty == "gcv" and min(shape) <= SMALL_SIDE
    if options.solver != "coordinate_descent" or is_exact_search:
        require_memory(
            32 * labels * sum(shape),
            f"Solving for {labels:,} labels together on {shape[1]:,} terms",
            "Use solver='coordinate_descent' with a number for l2_penalty, or lower max_terms.",
        )

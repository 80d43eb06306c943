"""Optimisers that follow the curvature: exactly, or as the last few gradients show it."""

from collections.abc import Callable

import numpy as np

from textcat.runtime.arrays import Array
from textcat.solvers import conjugate_gradients
from textcat.solvers.objective import SUFFICIENT, Objective, Stopping, rounding

_HISTORY = 5  # pairs of steps and changes in the gradient that L-BFGS keeps
_FORCING = 0.2  # far from the optimum, an exact Newton step is no better than a rough one
_MOST_PRODUCTS, _MOST_HALVINGS = 50, 60  # for one step


def newton(objective: Objective, stopping: Stopping) -> Array:
    """Truncated Newton with a line search. For log-loss, this is reweighted least squares (IRLS).

    Conjugate gradients solve H·Δ = −∇ from products with H, which is never formed.
    """
    point = objective.start()
    value, gradient = objective.value_and_gradient(point)
    while True:
        direction = _solved(objective.hessian(point), -gradient, stopping)
        slope, ceiling = float(gradient @ direction), value + rounding(value, point)
        for step in (0.5**halvings for halvings in range(_MOST_HALVINGS)):
            trial = point + step * direction
            value, gradient = objective.value_and_gradient(trial)
            if value <= ceiling + SUFFICIENT * step * slope:
                break
        else:
            return point
        point = trial
        if stopping.is_reached(gradient):
            return point


def lbfgs(objective: Objective, stopping: Stopping) -> Array:
    """SciPy's limited-memory BFGS, which works in float64 whatever the objective does."""
    from scipy.optimize import minimize

    start = objective.start()
    gradient = np.zeros_like(start)

    def evaluate(point: Array) -> tuple[float, Array]:
        nonlocal gradient
        value, gradient = objective.value_and_gradient(point.astype(start.dtype))
        return value, gradient.astype(np.float64)

    def after_iteration(_point: Array) -> None:
        if stopping.is_reached(gradient):
            raise StopIteration

    options = {"maxcor": _HISTORY, "maxiter": stopping.most_iterations, "ftol": 0, "gtol": 0}
    found = minimize(
        evaluate, start, method="L-BFGS-B", jac=True, callback=after_iteration, options=options
    )
    point: Array = found.x.astype(start.dtype)
    return point


def _solved(times: Callable[[Array], Array], right: Array, stopping: Stopping) -> Array:
    """Return the Newton direction, solved as one column since a softmax ties the labels."""
    solution = conjugate_gradients.solve(
        lambda column: times(column[:, 0])[:, None],
        right[:, None],
        tolerance=_FORCING,
        most_iterations=_MOST_PRODUCTS,
        progress=lambda _done: stopping.check_in(),
    )
    return solution.values[:, 0]

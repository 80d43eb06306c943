"""What the primal optimisers share: all that they know of an objective, and when they stop.

Each is a function, `(objective, stopping) -> point`, where a point is a flat array.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from textcat.runtime.arrays import Array

SUFFICIENT = 1e-4  # of the fall that the slope promises: Armijo's condition


class Objective(Protocol):
    """A smooth convex function, plus a penalty with corners that only `shrunk` knows of."""

    def start(self) -> Array: ...

    def value(self, point: Array) -> float: ...

    def value_and_gradient(self, point: Array) -> tuple[float, Array]: ...

    def hessian(self, point: Array) -> Callable[[Array], Array]:
        """A function that multiplies a direction by the Hessian at `point`."""

    def shrunk(self, point: Array, step: float) -> Array:
        """The proximal operator of `step` times the penalty. It may overwrite `point`."""

    def safe_step(self) -> float:
        """1/L, for an L that no curvature exceeds: a step against the gradient that cannot fail."""


@dataclass
class Stopping:
    """Stops once the gradient is `tolerance` of its first length, or iterations are used up."""

    first: float
    tolerance: float
    most_iterations: int
    progress: Callable[[float], None]
    iterations: int = 0
    converged: bool = False
    _done: float = 0.0

    @classmethod
    def of(
        cls,
        objective: Objective,
        most_iterations: int,
        progress: Callable[[float], None],
        least_tolerance: float = 0.0,
    ) -> "Stopping":
        """Return a rule whose tolerance is the finest that a line search can resolve.

        In float32 that is past any change in accuracy.
        """
        gradient = objective.value_and_gradient(objective.start())[1]
        visible = 3 * float(np.sqrt(np.finfo(gradient.dtype).eps))
        first, tolerance = float(np.linalg.norm(gradient)), max(visible, least_tolerance)
        # Where the start is already the optimum, its gradient is nothing but rounding.
        is_optimum = first <= visible**2
        return cls(max(first, visible), tolerance, most_iterations, progress, converged=is_optimum)

    def is_reached(self, gradient: Array) -> bool:
        """Count an iteration, and return whether to stop. Call it once after each."""
        remaining = float(np.linalg.norm(gradient)) / self.first
        self.iterations, self.converged = self.iterations + 1, remaining <= self.tolerance
        digits = np.log(max(remaining, self.tolerance)) / np.log(self.tolerance)
        self._done = max(self._done, float(digits), self.iterations / self.most_iterations)
        self.check_in()
        return self.converged or self.iterations >= self.most_iterations

    def check_in(self) -> None:
        """Report progress, which lets a long iteration be cancelled."""
        self.progress(self._done)


def rounding(value: float, point: Array) -> float:
    """Return the rounding error of `value`: a rise that a line search must ignore."""
    return 4 * float(np.finfo(point.dtype).eps) * abs(value)

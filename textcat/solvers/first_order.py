"""Optimisers that step against the gradient: plainly, or with momentum and an L1 penalty."""

from collections import deque

import numpy as np

from textcat.runtime.arrays import Array
from textcat.solvers.objective import SUFFICIENT, Objective, Stopping, rounding

_RECENT_VALUES = 10
_GROWTH = 1.25  # curvature falls as documents come to be classified surely, so steps can grow
_LONGEST_STEP = 1e12  # times the safe one: where the objective is flat, steps grow without end


def gradient_descent(objective: Objective, stopping: Stopping) -> Array:
    """Minimise by x −= ∇/L, with L the curvature along the last step (Barzilai and Borwein 1988).

    A step is halved until it ends below the highest of the recent values (Raydan 1997).
    """
    point, step = objective.start(), objective.safe_step()
    safe, (value, gradient) = step, objective.value_and_gradient(point)
    recent = deque([value], _RECENT_VALUES)
    while True:
        slope, ceiling = float(gradient @ gradient), max(recent) + rounding(value, point)
        while True:
            trial = point - step * gradient
            value, new_gradient = objective.value_and_gradient(trial)
            if value <= ceiling - SUFFICIENT * step * slope or step <= safe:
                break
            step /= 2
        if stopping.is_reached(new_gradient):
            return trial
        change = new_gradient - gradient
        along, squared = -step * float(gradient @ change), float(change @ change)
        step = min(along / squared if along > 0 < squared else 2 * step, _LONGEST_STEP * safe)
        point, gradient = trial, new_gradient
        recent.append(value)


def proximal(objective: Objective, stopping: Stopping) -> Array:
    """FISTA with backtracking (Beck and Teboulle 2009). Shrinking leaves weights at exactly 0.

    Momentum starts again when it points uphill (O'Donoghue and Candès 2015).
    """
    point = ahead = objective.start()
    safe = step = objective.safe_step()
    t = 1.0
    while True:
        value, gradient = objective.value_and_gradient(ahead)
        while True:
            trial = objective.shrunk(ahead - step * gradient, step)
            move = trial - ahead
            parabola = value + float(gradient @ move) + float(move @ move) / (2 * step)
            if step <= safe or objective.value(trial) <= parabola + rounding(value, point):
                break
            step /= 2
        # At a corner there is no gradient. The move, for a step of 1, takes its place.
        if stopping.is_reached(move / step):
            return trial
        momentum = trial - point
        t = 1.0 if momentum @ move < 0 else t
        next_t = (1 + float(np.sqrt(1 + 4 * t * t))) / 2
        point, ahead = trial, trial + (t - 1) / next_t * momentum
        t, step = next_t, min(_GROWTH * step, _LONGEST_STEP * safe)

"""Conjugate gradients for A·X = B, on all columns of B together (Hestenes and Stiefel 1952).

A is symmetric and positive semi-definite, and known only by its products. Each column takes its own
steps, but one product serves them all, so a sparse matrix is read once in an iteration. Where A is
singular and B lies in its range, the solution is the one of least norm.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textcat.runtime.arrays import Array


class Iterate(NamedTuple):
    values: Array
    """In the shape and dtype of the right-hand sides."""
    iterations: int
    converged: bool


def solve(
    times: Callable[[Array], Array],
    right: Array,
    *,
    tolerance: float,
    most_iterations: int,
    progress: Callable[[float], None] = lambda _done: None,
) -> Iterate:
    """Solve A·X = `right`, to a relative residual of `tolerance` in each column.

    `right` is unknowns × columns. `times` multiplies an array of that shape by A.
    """
    # Columns are solved at a common size, since squares of large or small ones overflow float32.
    sizes = np.abs(right).max(axis=0, initial=0)
    sizes[sizes == 0] = 1
    residuals = np.ascontiguousarray(right / sizes)
    values, directions = np.zeros_like(residuals), residuals.copy()
    squares = first = _dots(residuals, directions)
    iterations, done = 0, 0.0
    while (unsolved := squares > tolerance**2 * first).any() and iterations < most_iterations:
        products = times(directions)
        curvatures = _dots(directions, products)
        moving = unsolved & (curvatures > 0)
        if not moving.any():
            break
        steps = _ratios(squares, curvatures, moving)
        values += steps * directions
        residuals -= steps * products
        previous, squares = squares, _dots(residuals, residuals)
        directions *= _ratios(squares, previous, moving)
        directions += residuals
        iterations += 1
        worst = max(float(_ratios(squares, first, unsolved).max()), tolerance**2)
        done = max(done, iterations / most_iterations, np.log(worst) / np.log(tolerance**2))
        progress(float(done))
    return Iterate(values * sizes, iterations, not unsolved.any())


def _dots(left: Array, right: Array) -> Array:
    dots: Array = np.einsum("ij,ij->j", left, right)
    return dots


def _ratios(above: Array, below: Array, wanted: Array) -> Array:
    ratios: Array = np.divide(above, below, out=np.zeros_like(above), where=wanted)
    return ratios

"""Ridge regression by its normal equations, on the side of the terms or of the documents.

    primal  W = (ZᵀZ + λI)⁻¹ ZᵀT
    dual    W = Zᵀ (ZZᵀ + λI)⁻¹ T

Where λ is 0 the inverse is the pseudo-inverse, which gives the solution of least norm.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from textcat.runtime.arrays import Array
from textcat.solvers import conjugate_gradients
from textcat.solvers.centred import Centred
from textcat.solvers.conjugate_gradients import Iterate

_MOST_ITERATIONS = 300
_WELL_ABOVE = 1e3


def solve_directly(problem: Centred, penalty: float, *, dual: bool) -> Array:
    """Return W by factoring the Gram matrix, in time cubic in that matrix's side."""
    gram, targets = problem.gram(dual=dual), problem.targets()
    right = targets if dual else problem.transposed_times(targets)
    if penalty > _WELL_ABOVE * problem.noise:
        gram[np.diag_indices_from(gram)] += penalty
        values = linalg.cho_solve(linalg.cho_factor(gram, overwrite_a=True), right)
    else:
        squares, vectors = nonzero_eigenpairs(gram, problem.noise)
        values = vectors / (squares + penalty) @ (vectors.T @ right)
    weights: Array = problem.transposed_times(values) if dual else values
    return weights


def solve_iteratively(
    problem: Centred, penalty: float, progress: Callable[[float], None], *, dual: bool
) -> Iterate:
    """Return W by conjugate gradients, in O(non-zeros × labels) a step.

    At λ = 0 only the primal is sure to have a solution.
    """
    dtype = problem.features.dtype
    targets = problem.targets().astype(dtype)

    def times(matrix: Array) -> Array:
        product = problem.gram_times(matrix, dual=dual)
        product += penalty * matrix
        return product

    solution = conjugate_gradients.solve(
        times,
        targets if dual else problem.transposed_times(targets),
        tolerance=float(np.sqrt(np.finfo(dtype).eps)),
        most_iterations=_MOST_ITERATIONS,
        progress=progress,
    )
    return solution._replace(values=problem.transposed_times(solution.values)) if dual else solution


def nonzero_eigenpairs(gram: Array, noise: float) -> tuple[Array, Array]:
    squares, vectors = linalg.eigh(gram, overwrite_a=True, driver="evd")
    return squares[squares > noise], vectors[:, squares > noise]

"""Many small lasso problems, each given by its Gram matrix, solved by Gauss-Seidel sweeps."""

import numpy as np

from textcat.runtime.arrays import Array
from textcat.runtime.kernels import deferred_kernel

MOST_SWEEPS = 1000
_TOLERANCE = 1e-6


@deferred_kernel(lambda grams, *_: 1e-5 * grams.size)
def solve_lassos(
    grams: Array, products: Array, penalties: Array, most_sweeps: int
) -> tuple[Array, Array]:
    """For each problem, the θ that minimises θᵀKθ − 2kᵀθ + Σ μᵢ|θᵢ|, and whether it was reached."""
    problems, size = products.shape
    codes, converged = np.zeros((problems, size)), np.zeros(problems, np.bool_)
    for problem in range(problems):
        gram, code, penalty = grams[problem], codes[problem], penalties[problem]
        slack = products[problem].copy()  # k − Kθ
        for _ in range(most_sweeps):
            largest = 0.0
            for i in range(size):
                alone = slack[i] + gram[i, i] * code[i]
                excess = abs(alone) - penalty[i] / 2
                step = (np.copysign(excess, alone) / gram[i, i] if excess > 0 else 0.0) - code[i]
                if step != 0:
                    code[i] += step
                    largest = max(largest, abs(step))
                    for j in range(size):
                        slack[j] -= step * gram[i, j]
            if largest < _TOLERANCE:
                converged[problem] = True
                break
    return codes, converged

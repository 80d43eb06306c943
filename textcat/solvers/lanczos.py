"""Gauss quadrature for vᵀf(A)v, by Lanczos' method (Golub and Meurant 2010).

A is symmetric and known only by its products. One run serves every smooth f, and with random signs
for v it estimates the trace of f(A). The rule stays sound as the basis loses orthogonality, so only
the last two vectors are kept.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from textcat.runtime.arrays import Array


class Quadrature(NamedTuple):
    """vᵀf(A)v ≈ Σ masses · f(nodes)"""

    nodes: Array
    masses: Array


def quadrature(
    times: Callable[[Array], Array], vectors: Array, steps: int, progress: Callable[[float], None]
) -> Quadrature:
    """Return a quadrature rule: a row of `steps` nodes and masses for each column of `vectors`."""
    diagonals, beside = np.zeros((2, steps, vectors.shape[1]))
    current, lengths = _normalised(vectors)
    previous = np.zeros_like(current)
    for step in range(steps):
        product = times(current)
        diagonals[step] = diagonal = np.einsum("ij,ij->j", current, product)
        product -= diagonal * current + previous
        following, length = _normalised(product)
        previous, current, beside[step] = length * current, following, length
        progress((step + 1) / steps)
    rules = list(map(linalg.eigh_tridiagonal, diagonals.T, beside[:-1].T))
    nodes, firsts = np.array([rule[0] for rule in rules]), np.array([rule[1][0] for rule in rules])
    return Quadrature(nodes, np.square(firsts * lengths[:, None]))


def _normalised(vectors: Array) -> tuple[Array, Array]:
    lengths = np.linalg.norm(vectors, axis=0)
    return vectors / np.where(lengths > 0, lengths, 1), lengths

"""Spherical k-means (Dhillon and Modha 2001), seeded as in k-means++.

It maximises Σ wᵢ xᵢ·p, where p is the unit vector along the sum of the cluster that row i is in.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat.features.matrix import unit_rows
from textcat.runtime.arrays import Array, Sparse

_MOST_ITERATIONS = 200
_TOLERANCE = 1e-5
_SAME_DIRECTION = 1e-6  # in 1 − cosine


@dataclass(frozen=True)
class Clusters:
    directions: Sparse
    """clusters × columns, of length 1"""
    assignment: Array
    objectives: list[float]
    """The objective after each iteration."""
    converged: bool


def spherical_kmeans(
    rows: Sparse,
    weights: Array,
    most: int,
    generator: np.random.Generator,
    progress: Callable[[float], None] = lambda _: None,
) -> Clusters:
    """Return `most` clusters, or fewer if the rows point in fewer directions, but never 0."""
    lengths = np.sqrt(rows.multiply(rows).sum(axis=1))
    products = _products_with_seeds(rows, weights, lengths, most, generator)
    objectives: list[float] = []
    converged, everyone = False, np.arange(len(weights))
    while not converged and len(objectives) < _MOST_ITERATIONS:
        progress(len(objectives) / _MOST_ITERATIONS)
        assignment = _assign(products, lengths)
        members = sparse.csr_array((weights, (assignment, everyone)), products.shape[::-1])
        directions = unit_rows(members @ rows)
        products = (rows @ directions.T).toarray()
        objective = float(np.sum(weights * products[everyone, assignment]))
        converged = bool(objectives) and objective - objectives[-1] <= _TOLERANCE * objective
        objectives.append(objective)
    return Clusters(directions, assignment, objectives, converged)


def _products_with_seeds(
    rows: Sparse, weights: Array, lengths: Array, most: int, generator: np.random.Generator
) -> Array:
    """Choose seed rows, and return every row's products with them, rows × seeds.

    The worse the earlier seeds stand for a row, the likelier it is to be chosen.
    """
    products: list[Array] = []
    shortfall = lengths
    while len(products) < most and (odds := weights * shortfall).any():
        seed = generator.choice(len(odds), p=odds / odds.sum())
        products.append(rows @ rows[[seed]].toarray()[0] / lengths[seed])
        gaps = lengths - products[-1]
        shortfall = np.minimum(shortfall, gaps * (gaps > _SAME_DIRECTION * lengths))
    return np.column_stack(products or [lengths])


def _assign(products: Array, lengths: Array) -> Array:
    """Return each row's cluster.

    A cluster left empty takes the row that fits worst, which cannot lower the objective.
    """
    assignment: Array = products.argmax(axis=1)
    shortfall = lengths - products.max(axis=1)
    clusters = products.shape[1]
    for empty in np.setdiff1d(np.arange(clusters), assignment)[: len(assignment)]:
        can_leave = np.bincount(assignment, minlength=clusters)[assignment] > 1
        assignment[np.where(can_leave, shortfall, -np.inf).argmax()] = empty
    return assignment

"""Balanced spherical 2-means, applied to each half in turn (Prabhu et al. 2018)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import kernel
from textcat.runtime.threads import map_in_threads

_MOST_ROUNDS = 12
_SETTLED = 0.005  # of the rows change sides


def bisect(
    vectors: Sparse, times: int, seed: int, threads: int, tick: Callable[[], None]
) -> list[Array]:
    """Return 2 ** `times` groups of similar rows, of equal size to within one.

    Each two neighbours in the list were one group before the last split, and so on upwards.
    """
    groups = [np.arange(vectors.shape[0])]
    for depth in range(times):
        halve = partial(_halves, vectors, (seed, depth))
        groups = [half for pair in map_in_threads(halve, groups, threads) for half in pair]
        tick()
    return groups


def _halves(vectors: Sparse, seed: tuple[int, int], rows: Array) -> tuple[Array, Array]:
    own = Compressed.of(vectors[rows])
    columns = np.unique(own.columns, return_inverse=True)[1].astype(np.uint32)
    own = own._replace(columns=columns)
    sides = np.zeros(len(rows), np.int8)
    sides[np.random.default_rng([*seed, rows[0]]).choice(len(rows), 2, replace=False)] = 1, -1
    for _ in range(_MOST_ROUNDS):
        order = np.argsort(_leanings(own, sides, int(columns.max(initial=0)) + 1), kind="stable")
        before, sides = sides, np.ones(len(rows), np.int8)
        sides[order[: len(rows) // 2]] = -1
        if np.mean(sides != before) <= _SETTLED:
            break
    return rows[sides < 0], rows[sides > 0]


@kernel
def _leanings(vectors: Compressed, sides: Array, width: int) -> Array:
    """Return each row's cosine with the centre of side 1, less that with the centre of side -1."""
    centres, squares = np.zeros((width, 2), np.float32), np.full(2, 1e-30)
    for row in range(len(sides)):
        for at in range(vectors.indptr[row], vectors.indptr[row + 1]):
            centres[vectors.columns[at], int(sides[row] < 0)] += vectors.values[at] * abs(
                sides[row]
            )
    for column in range(width):
        squares[0] += centres[column, 0] ** 2
        squares[1] += centres[column, 1] ** 2
    first, second, leanings = squares[0] ** -0.5, squares[1] ** -0.5, np.zeros(len(sides))
    for row in range(len(sides)):
        for at in range(vectors.indptr[row], vectors.indptr[row + 1]):
            column = vectors.columns[at]
            difference = first * centres[column, 0] - second * centres[column, 1]
            leanings[row] += vectors.values[at] * difference
    return leanings

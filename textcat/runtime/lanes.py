"""Sums over rows of a terms × labels table.

As machine code, the two loops always cover `LANES` values, running past the end of a short row into
the next. A table is therefore flat with `LANES` spare values at its end, and a row of scores or
steps is `padded_width` long.
"""

from types import ModuleType

import numpy as np
from numpy.typing import DTypeLike

from textcat.runtime.arrays import LANES, Array
from textcat.runtime.kernels import compiled_as, routine


def new_table(rows: int, width: int, dtype: DTypeLike) -> Array:
    return np.zeros(rows * width + LANES, dtype)


def as_matrix(table: Array, width: int) -> Array:
    return table[:-LANES].reshape(-1, width)


@routine
def padded_width(width: int) -> int:
    return (width + LANES - 1) // LANES * LANES


def _vector_loops() -> ModuleType:
    from textcat.runtime import vector_loops  # It imports Numba.

    return vector_loops


@compiled_as(lambda: _vector_loops().gather)
def gather(table: Array, width: int, rows: Array, factors: Array, total: Array) -> None:
    """total += Σ factors[i] · table[rows[i]]. Values of `total` past `width` become noise."""
    for row, factor in zip(rows.tolist(), factors, strict=True):
        total[:width] += factor * table[row * width : (row + 1) * width]


@compiled_as(lambda: _vector_loops().scatter)
def scatter(table: Array, width: int, rows: Array, factors: Array, step: Array) -> None:
    """table[rows[i]] += factors[i] · step. Values of `step` past `width` must be zero."""
    for row, factor in zip(rows.tolist(), factors, strict=True):
        table[row * width : (row + 1) * width] += factor * step[:width]

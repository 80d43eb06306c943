"""Sums over rows of a terms × labels table, eight labels per instruction.

LLVM vectorises a loop only when it runs for dozens of steps, and most models have fewer labels than
that. So the two vector loops are spelled out. They always cover `LANES` values, running past
the end of a short row into the next: a table is therefore flat with `LANES` spare values at its
end, and a row of scores or steps is `padded_width` long.
"""

import numpy as np
from numpy.typing import DTypeLike

from textcat.arrays import Array
from textcat.runtime.kernels import routine
from textcat.runtime.vector_loops import LANES, PANEL, gather_panel, scatter_lane

__all__ = ["LANES", "as_matrix", "gather", "new_table", "padded_width", "scatter"]


def new_table(rows: int, width: int, dtype: DTypeLike) -> Array:
    return np.zeros(rows * width + LANES, dtype)


def as_matrix(table: Array, width: int) -> Array:
    return table[:-LANES].reshape(-1, width)


@routine
def padded_width(width: int) -> int:
    return (width + LANES - 1) // LANES * LANES


@routine
def gather(table: Array, width: int, rows: Array, factors: Array, total: Array) -> None:
    """total += Σ factors[i] · table[rows[i]]. Values of `total` past `width` become noise."""
    for lane in range(0, width, PANEL * LANES):
        gather_panel(table, width, lane, rows, factors, total)


@routine
def scatter(table: Array, width: int, rows: Array, factors: Array, step: Array) -> None:
    """table[rows[i]] += factors[i] · step. Values of `step` past `width` must be zero."""
    for lane in range(0, width, LANES):
        # A document moves few labels' weights.
        moves = False
        for label in range(lane, lane + LANES):
            moves |= step[label] != 0
        if moves:
            scatter_lane(table, width, lane, rows, factors, step)

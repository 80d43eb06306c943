"""Sums over rows of a terms × labels table, eight labels per instruction.

LLVM vectorises a loop only when it runs for dozens of steps, and most models have fewer labels than
that. So the one vector operation is spelled out here. It always covers `LANES` values, running past
the end of a short row into the next: a table is therefore flat with `LANES` spare values at its
end, and a row of scores or steps is `padded_width` long.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from textcat.arrays import Array
from textcat.runtime.kernels import routine

LANES = 8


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
    for i in range(len(rows)):
        start, factor = np.int64(rows[i]) * width, factors[i]
        for lane in range(0, width, LANES):
            _add_scaled(total, lane, factor, table, start + lane)


@routine
def scatter(table: Array, width: int, rows: Array, factors: Array, step: Array) -> None:
    """table[rows[i]] += factors[i] · step. Values of `step` past `width` must be zero."""
    # A document moves few labels' weights, so lanes of zeros are skipped.
    moved, count = np.empty(len(step) // LANES, np.int64), 0
    for lane in range(0, width, LANES):
        moved[count] = lane
        count += bool(step[lane : lane + LANES].any())
    for i in range(len(rows) if count else 0):
        start, factor = np.int64(rows[i]) * width, factors[i]
        for lane in range(count):
            _add_scaled(table, start + moved[lane], factor, step, moved[lane])


def _type_add_scaled(
    _typing: Any, target: Any, target_at: Any, factor: Any, source: Any, source_at: Any
) -> tuple[Any, Callable[..., None]]:
    """target[target_at:][:LANES] += factor · source[source_at:][:LANES]; `source` may be int8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(kind: Any, value: Any, start: Any) -> Any:
            array = context.make_array(kind)(context, builder, value)
            if context.enable_boundscheck:
                for index in (start, builder.add(start, start.type(LANES - 1))):
                    cgutils.do_boundscheck(context, builder, index, array.nitems)
            vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
            return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())

        sums = address(target, arguments[0], arguments[1])
        vector = sums.type.pointee
        values = builder.load(address(source, arguments[3], arguments[4]), align=1)
        if isinstance(source.dtype, types.Integer):
            values = builder.sitofp(values, vector)
        first = builder.insert_element(vector(ir.Undefined), arguments[2], ir.IntType(32)(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        total = builder.fadd(builder.load(sums, align=1), builder.fmul(factors, values))
        builder.store(total, sums, align=1)

    return types.void(target, types.intp, target.dtype, source, types.intp), generate


_add_scaled = intrinsic(_type_add_scaled)

"""The two loops of `lanes.py` as kernels are compiled with them: eight labels per instruction.

LLVM vectorises a loop only when it runs for dozens of steps, and most models have fewer labels than
that. So these are written in LLVM's own language.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from textcat.runtime.arrays import LANES, Array

PANEL = 4  # vectors summed in one pass over the rows

_AHEAD = 24  # rows
_CACHED_VALUES = 1 << 18
_INT32 = ir.IntType(32)


class _Loop:
    """Writes code that visits some values from `lane` on, in each of some rows of a table."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.builder = context, builder
        self.width, self.lane = arguments[1:3]
        self.table, self.rows, self.factors, self.vector = (
            context.make_array(signature.args[at])(context, builder, arguments[at])
            for at in (0, 3, 4, 5)
        )

    def address(self, array: Any, start: Any, size: int) -> Any:
        if self.context.enable_boundscheck:
            for index in (start, self.builder.add(start, start.type(size - 1))):
                cgutils.do_boundscheck(self.context, self.builder, index, array.nitems)
        pointer = ir.VectorType(array.data.type.pointee, size).as_pointer()
        return self.builder.bitcast(self.builder.gep(array.data, [start]), pointer)

    @contextmanager
    def each_row(self, size: int, *, prefetch: bool = False) -> Iterator[tuple[Any, Any]]:
        """Emit a loop over the rows, yielding a row's address and its factor in every lane."""
        builder = self.builder
        with cgutils.for_range(builder, self.rows.nitems) as loop:
            start = self.start_of(loop.index)
            factor = builder.load(builder.gep(self.factors.data, [loop.index]))
            if prefetch:
                self.prefetch(builder.add(loop.index, loop.index.type(_AHEAD)), size)
            blank = ir.VectorType(factor.type, size)(ir.Undefined)
            first = builder.insert_element(blank, factor, _INT32(0))
            everywhere = builder.shuffle_vector(first, blank, ir.VectorType(_INT32, size)(None))
            yield self.address(self.table, start, size), everywhere

    def start_of(self, index: Any) -> Any:
        builder = self.builder
        row = builder.zext(builder.load(builder.gep(self.rows.data, [index])), self.width.type)
        return builder.add(builder.mul(row, self.width), self.lane)

    def prefetch(self, index: Any, size: int) -> None:
        """Emit a prefetch of a later row, since rows lie far apart in a table beyond the cache."""
        builder, count = self.builder, self.rows.nitems
        start = self.start_of(
            builder.select(builder.icmp_signed("<", index, count), index, count.type(0))
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in (*range(0, size - 1, 2 * LANES), size - 1):
            address = builder.gep(self.table.data, [builder.add(start, start.type(offset))])
            for_reading, keep, data = _INT32(0), _INT32(3), _INT32(1)
            builder.call(
                fetch, [builder.bitcast(address, cgutils.voidptr_t), for_reading, keep, data]
            )

    def gather(self, size: int, *, prefetch: bool) -> None:
        builder, total = self.builder, self.address(self.vector, self.lane, size)
        sums = cgutils.alloca_once_value(builder, builder.load(total, align=1))  # in registers
        with self.each_row(size, prefetch=prefetch) as (row, factor):
            values = builder.load(row, align=1)
            if isinstance(values.type.element, ir.IntType):
                values = builder.sitofp(values, factor.type)
            builder.store(builder.fadd(builder.load(sums), builder.fmul(factor, values)), sums)
        builder.store(builder.load(sums), total, align=1)

    def gather_panel(self) -> None:
        """Emit a `gather` of as many vectors as the row has left, up to `PANEL`."""
        builder, number = self.builder, self.width.type
        left = builder.sub(self.width, self.lane)
        vectors = builder.udiv(builder.add(left, number(LANES - 1)), number(LANES))
        is_large = builder.icmp_signed(">", self.table.nitems, number(_CACHED_VALUES))
        for count in range(1, PANEL + 1):
            relation = ">=" if count == PANEL else "=="
            fits = builder.icmp_signed(relation, vectors, number(count))
            for prefetch, case in ((True, is_large), (False, builder.not_(is_large))):
                with builder.if_then(builder.and_(fits, case)):
                    self.gather(count * LANES, prefetch=prefetch)

    def scatter_lane(self) -> None:
        builder = self.builder
        step = builder.load(self.address(self.vector, self.lane, LANES), align=1)
        with self.each_row(LANES) as (row, factor):
            moved = builder.fadd(builder.load(row, align=1), builder.fmul(factor, step))
            builder.store(moved, row, align=1)


def _as_intrinsic(write: Callable[[_Loop], None]) -> Any:
    def typed(
        _: Any, table: Any, width: Any, lane: Any, rows: Any, factors: Any, vector: Any
    ) -> Any:
        signature = types.void(table, types.intp, types.intp, rows, factors, vector)
        return signature, lambda *arguments: write(_Loop(*arguments))

    return intrinsic(typed)


gather_panel = _as_intrinsic(_Loop.gather_panel)
scatter_lane = _as_intrinsic(_Loop.scatter_lane)


def gather(table: Array, width: int, rows: Array, factors: Array, total: Array) -> None:
    for lane in range(0, width, PANEL * LANES):
        gather_panel(table, width, lane, rows, factors, total)


def scatter(table: Array, width: int, rows: Array, factors: Array, step: Array) -> None:
    for lane in range(0, width, LANES):
        # A document moves few labels' weights.
        moves = False
        for label in range(lane, lane + LANES):
            moves |= step[label] != 0
        if moves:
            scatter_lane(table, width, lane, rows, factors, step)

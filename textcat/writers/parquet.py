"""Parquet, whose columns each need one type before the first row is written.

Only the last row settles a type, so batches wait on disk, each with the types that suit it.
"""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from textcat.data.corpus import Cell
from textcat.writers.cells import Rows, as_text, in_batches

_MISFITS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def write_parquet(
    stream: BinaryIO,
    columns: Sequence[str],
    rows: Rows,
    sample_cells: Mapping[str, Cell] | None = None,
) -> None:
    """Write the rows as Parquet. A column of mixed types is text."""
    known = {name: column_of([cell], None).type for name, cell in (sample_cells or {}).items()}
    with TemporaryFile(prefix="textcat-") as spool:
        sizes = []
        types = [known.get(name, pa.null()) for name in columns]
        for batch in in_batches(rows, lambda row: row):
            by_column = zip(columns, zip(*batch, strict=True), strict=True)
            arrays = [column_of(cells, known.get(name)) for name, cells in by_column]
            types = [_common(kind, array.type) for kind, array in zip(types, arrays, strict=True)]
            sizes.append(spool.write(_packed(pa.table(arrays, names=list(columns)))))
        for table in _unpacked(spool, sizes):
            types = list(map(_holding, table.columns, types))
        schema = pa.schema(zip(columns, map(_storable, types), strict=True))
        with pq.ParquetWriter(stream, schema) as writer:
            for table in _unpacked(spool, sizes):
                arrays = list(map(_converted, table.columns, schema.types))
                writer.write_table(pa.table(arrays, schema=schema))


def column_of(cells: Sequence[Cell], known: pa.DataType | None) -> pa.Array:
    """Return the cells in the `known` type, or else in one that suits them, or else as text."""
    try:
        if known is not None:
            return pa.array(cells, known)
        kinds = set(map(type, cells)) - {type(None)}
        # Arrow would make a number of a boolean, and a date of a time stamp.
        if len(kinds) <= 1 or kinds <= {int, float, Decimal}:
            return pa.array(cells if kinds == {str} else list(map(_with_floats, cells)))
    except _MISFITS:
        pass
    return _texts(cells)


def _with_floats(cell: Cell) -> Any:
    """Return the cell with each Decimal as a float.

    JSON's fractions are read as Decimal only to keep their spelling.
    """
    if isinstance(cell, list):
        return list(map(_with_floats, cell))
    if isinstance(cell, dict):
        return {key: _with_floats(value) for key, value in cell.items()}
    return float(cell) if isinstance(cell, Decimal) else cell


def _texts(cells: Sequence[Cell]) -> pa.Array:
    encoded = [None if cell is None else as_text(cell).encode(errors="replace") for cell in cells]
    return pa.array(encoded, pa.string())


def _common(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    schemas = [pa.schema([("cell", first)]), pa.schema([("cell", second)])]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except _MISFITS:
        return pa.string()


def _holding(column: pa.ChunkedArray, kind: pa.DataType) -> pa.DataType:
    """Return `kind`, or string if `kind` would change a value, as a float would a long id."""
    try:
        _converted(column, kind)
    except _MISFITS:
        return pa.string()
    return kind


def _storable(kind: pa.DataType) -> pa.DataType:
    """Return `kind`, or string if Parquet lacks that type, as it does an object with no keys."""
    try:
        pq.ParquetWriter(pa.BufferOutputStream(), pa.schema([("cell", kind)])).close()
    except _MISFITS:
        return pa.string()
    return kind


def _converted(column: pa.ChunkedArray, kind: pa.DataType) -> Any:
    if column.type == kind:
        return column
    cells = column.to_pylist()
    return _texts(cells) if kind == pa.string() else pa.array(cells, kind)


def _packed(table: pa.Table) -> Any:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _unpacked(spool: IO[bytes], sizes: Sequence[int]) -> Iterator[pa.Table]:
    spool.seek(0)
    for size in sizes:
        yield pa.ipc.open_stream(spool.read(size)).read_all()

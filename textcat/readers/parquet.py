"""Read a Parquet file a few rows at a time, with pyarrow."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

from textcat.display.wording import needs_extra
from textcat.errors import DataError
from textcat.readers.frames import numbered
from textcat.readers.header import distinct_names
from textcat.readers.limits import SPLIT_IT, SizeLimit
from textcat.readers.originals import ParquetOriginal
from textcat.readers.source import peek
from textcat.readers.table import Notes, Table
from textcat.runtime.memory import require_memory

_ROWS_AT_ONCE = 1024
# As for the year 10000, a time zone that is not installed, or a string that is not UTF-8.
_BEYOND_PYTHON = (ValueError, OverflowError, LookupError, NotImplementedError)


def is_parquet(stream: IO[bytes]) -> bool:
    return peek(stream, 5) == b"PAR1\x15"


def read_parquet(stream: IO[bytes], name: str, limit: SizeLimit) -> Table:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise DataError(
            needs_extra(f"{name} is a Parquet file, and reading one", "parquet")
        ) from error

    with _explained(name):
        metadata = parquet.read_metadata(stream)
        groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        # A run of equal values takes next to no bytes, so every cell counts for one at least.
        sizes = [max(group.total_byte_size, group.num_rows * group.num_columns) for group in groups]
        limit.check(sum(sizes), name)
        require_memory(max(sizes, default=0), f"Reading {name}", SPLIT_IT)
        file = _File(stream, metadata, name)
        schema = file.schema()
    columns = distinct_names(schema.names)
    original = ParquetOriginal(metadata, schema, file.batches, file.rounded, set())
    rows = numbered(_rows(file, columns, limit, original.inexact))
    return Table(name, columns, rows, Notes(), size=sum(sizes), original=original)


class _File:
    """Reads record batches, with each column of INT96 time stamps in a unit that holds it."""

    def __init__(self, stream: IO[bytes], metadata: Any, name: str) -> None:
        from pyarrow import parquet

        from textcat.readers.int96 import far_columns

        self.name = name
        self._open = partial(parquet.ParquetFile, stream, metadata=metadata, pre_buffer=False)
        leaves = [metadata.schema.column(leaf) for leaf in range(metadata.num_columns)]
        self.paths = [leaf.path for leaf in leaves]
        self._far: dict[str, bool] = {}
        if int96 := [at for at, leaf in enumerate(leaves) if leaf.physical_type == "INT96"]:
            self._far = far_columns(self._read("ns", int96), self._read("us", int96))
        self.rounded = [column for column, loses_digits in self._far.items() if loses_digits]

    def schema(self) -> Any:
        schema = self._open().schema_arrow
        for at, field in enumerate(self._open(coerce_int96_timestamp_unit="us").schema_arrow):
            if field.name in self._far:
                schema = schema.set(at, field)
        return schema

    def batches(self, as_dictionaries: list[str] | None = None) -> Iterator[Any]:
        from pyarrow import record_batch

        with _explained(self.name):
            nanos = self._read("ns", as_dictionaries=as_dictionaries)
            if not self._far:
                yield from nanos
                return
            for pair in zip(nanos, self._read("us", as_dictionaries=as_dictionaries), strict=True):
                names = pair[0].schema.names
                arrays = [pair[name in self._far].column(at) for at, name in enumerate(names)]
                yield record_batch(arrays, names=names)

    def _read(
        self, unit: str, leaves: list[int] | None = None, as_dictionaries: list[str] | None = None
    ) -> Iterator[Any]:
        file = self._open(coerce_int96_timestamp_unit=unit, read_dictionary=as_dictionaries)
        for group in range(file.num_row_groups):
            # The file's own method picks columns by name, and a name may have dots or repeat.
            yield from file.reader.iter_batches(_ROWS_AT_ONCE, [group], leaves, use_threads=False)


def _rows(
    file: _File, columns: list[str], limit: SizeLimit, inexact: set[str]
) -> Iterator[Iterable[object]]:
    from pyarrow import default_memory_pool

    unpacked = 0
    with _explained(file.name):
        # One long string can stand for a million cells. As a dictionary, it can be measured first.
        for batch in file.batches(as_dictionaries=file.paths):
            size = sum(map(_unpacked_size, batch.columns))
            limit.check(unpacked := unpacked + size, file.name)
            require_memory(2 * size, f"Reading {file.name}", SPLIT_IT)
            values, are_exact = zip(*map(_values, batch.columns), strict=True)
            inexact.update(name for name, ok in zip(columns, are_exact, strict=True) if not ok)
            yield from zip(*values, strict=True)
    default_memory_pool().release_unused()


def _unpacked_size(array: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(array.type):
        if types.is_primitive(array.type.value_type):
            return len(array)
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return len(array) + (compute.sum(lengths).as_py() or 0)
    if types.is_struct(array.type):
        return sum(map(_unpacked_size, array.flatten()))
    if types.is_map(array.type):
        return _unpacked_size(array.values)
    return _unpacked_size(array.flatten()) if types.is_nested(array.type) else int(array.nbytes)


def _values(array: Any) -> tuple[list[object], bool]:
    """Return a column's values, and whether cells can hold them exactly."""
    from pyarrow import timestamp, types

    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    is_exact = True
    if types.is_timestamp(array.type) and array.type.unit == "ns":
        whole = array
        array = array.cast(timestamp("us", array.type.tz), safe=False)  # as fine as datetime goes
        is_exact = array.cast(whole.type).equals(whole)
    elif types.is_float32(array.type):  # Widened directly, 0.1 would have 17 digits.
        array = array.cast("string").cast("float64")
    elif str(array.type).startswith(("binary", "large_binary", "fixed_size_binary")):
        is_exact = _is_utf8(array)
    try:
        return list(array.to_pylist()), is_exact
    except _BEYOND_PYTHON:
        return [_nearest_value(array.slice(at, 1)) for at in range(len(array))], False


def _is_utf8(array: Any) -> bool:
    try:
        array.cast("string")
    except ValueError:
        return False
    return True


def _nearest_value(cell: Any) -> object:
    """Return the value of an array of one or, if Python has no such value, Arrow's spelling."""
    with suppress(*_BEYOND_PYTHON):
        return cell[0].as_py()
    with suppress(*_BEYOND_PYTHON):
        return cell.cast("string").cast("binary")[0].as_py()
    with suppress(*_BEYOND_PYTHON):
        return cell.to_string(skip_new_lines=True)[1:-1]
    return None


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except DataError:
        raise
    except (ArrowException, OSError, ValueError, LookupError, OverflowError) as error:
        reason = " ".join(str(error).split())
        raise DataError(
            f"{name} is a damaged Parquet file ({reason:.100}). Download or save it again."
        ) from error

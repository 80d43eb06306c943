"""Read a Parquet file a few rows at a time, with pyarrow."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from textcat.display.wording import needs_extra
from textcat.errors import DataError
from textcat.readers.frames import numbered
from textcat.readers.header import distinct_names
from textcat.readers.limits import SPLIT_IT, SizeLimit
from textcat.readers.source import peek
from textcat.readers.table import Notes, Table
from textcat.runtime.memory import require_memory

_ROWS_AT_ONCE = 1024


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
        # One long string can stand for a million cells. As a dictionary, it can be measured first.
        leaves = [metadata.schema.column(leaf).path for leaf in range(metadata.num_columns)]
        file = parquet.ParquetFile(stream, metadata=metadata, read_dictionary=leaves)
        columns = distinct_names(file.schema_arrow.names)
    return Table(name, columns, numbered(_rows(file, name, limit)), Notes(), size=sum(sizes))


def _rows(file: Any, name: str, limit: SizeLimit) -> Iterator[Iterable[object]]:
    unpacked = 0
    with _explained(name):
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(_ROWS_AT_ONCE, [group], use_threads=False):
                size = sum(map(_unpacked_size, batch.columns))
                limit.check(unpacked := unpacked + size, name)
                require_memory(2 * size, f"Reading {name}", SPLIT_IT)
                yield from zip(*map(_values, batch.columns), strict=True)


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


def _values(array: Any) -> list[object]:
    from pyarrow import timestamp, types

    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if types.is_timestamp(array.type) and array.type.unit == "ns":
        array = array.cast(timestamp("us", array.type.tz), safe=False)  # as fine as datetime goes
    elif types.is_float32(array.type):  # Widened directly, 0.1 would have 17 digits.
        array = array.cast("string").cast("float64")
    return list(array.to_pylist())


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError, LookupError, OverflowError) as error:
        reason = " ".join(str(error).split())
        raise DataError(
            f"{name} is a damaged Parquet file ({reason:.100}). Download or save it again."
        ) from error

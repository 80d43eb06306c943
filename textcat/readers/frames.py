"""Read a pandas or polars DataFrame, without importing either."""

import datetime
import math
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from textcat.data.corpus import Cell
from textcat.readers.header import distinct_names
from textcat.readers.table import Notes, Row, Table

_ROWS_AT_ONCE = 10_000
_PLAIN = (str, int, Decimal, datetime.date, datetime.time)


def is_frame(source: object) -> bool:
    return _library(source) is not None


def read_frame(frame: Any, name: str) -> Table:
    if _library(frame) == "polars":
        frame = frame.lazy().collect()
        rows = frame.iter_rows()
    else:
        if named := [level for level in frame.index.names if level not in (None, *frame.columns)]:
            frame = frame.reset_index(named)
        rows = _pandas_rows(frame)
    return Table(name, distinct_names(map(str, frame.columns)), numbered(rows), Notes())


def numbered(rows: Iterable[Iterable[object]]) -> Iterator[Row]:
    return (Row(number, [*map(_as_cell, row)]) for number, row in enumerate(rows, start=1))


def _library(source: object) -> str | None:
    for kind in type(source).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("pandas", "polars") and kind.__name__ in ("DataFrame", "LazyFrame"):
            return library
    return None


def _pandas_rows(frame: Any) -> Iterator[Iterable[object]]:
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        # pandas has several missing values, and only objects can all be replaced by None.
        part = frame.iloc[start : start + _ROWS_AT_ONCE].astype(object)
        yield from part.where(part.notna(), None).itertuples(index=False, name=None)


def _as_cell(value: object) -> Cell:
    if value is None or isinstance(value, _PLAIN):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, Mapping):
        return {str(key): _as_cell(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_as_cell, value), key=str)
    if isinstance(value, list | tuple):
        return [*map(_as_cell, value)]
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return _as_cell(plain)  # NumPy's arrays and numbers
    return str(value)

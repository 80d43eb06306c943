"""The shape that every file format is written from, and how a cell is spelled."""

import base64
import datetime
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TypeVar

from textcat.data.corpus import Cell
from textcat.runtime.bundles import BUNDLE_ROWS

Rows = Iterable[Sequence[Cell]]
Item = TypeVar("Item")

_BATCH_ROWS = 40_000
_BATCH_CHARACTERS = 1 << 22
_SMALL_CELL = 16
_SCALARS = frozenset([int, float, bool, type(None)])
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def as_text(cell: Cell) -> str:
    """Return a cell as a string, for a format that lacks its type."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, list | tuple | dict):
        return json_text(cell)
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, bytes):
        return base64.b64encode(cell).decode()
    return "" if cell is None else str(cell)


def json_text(cell: Cell) -> str:
    """Valid JSON, in which a Decimal keeps its digits and NaN is null."""
    try:
        return _encode(cell)
    except (TypeError, ValueError):
        pass
    if isinstance(cell, dict):
        pairs = (f"{_encode(as_text(key))}: {json_text(value)}" for key, value in cell.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(json_text, cell))}]"
    if isinstance(cell, Decimal) and cell.is_finite():
        return str(cell)
    if isinstance(cell, float | Decimal) and not math.isfinite(cell):
        return "null"
    return _encode(as_text(cell))


def in_batches(
    rows: Iterable[Item], cells: Callable[[Item], Sequence[Cell]]
) -> Iterator[list[Item]]:
    """Yield batches of a bounded size in characters, which the last bundle may overstep."""
    unread, batch, size = iter(rows), list[Item](), 0
    # The first bundles are small, in case the rows are long.
    while bundle := list(
        islice(unread, min(len(batch) + 1, BUNDLE_ROWS, _BATCH_ROWS - len(batch)))
    ):
        batch += bundle
        flat: list[Any] = list(chain.from_iterable(map(cells, bundle)))
        measure = len if set(map(type, flat)) == {str} else _size
        size += _SMALL_CELL * len(flat) + sum(map(measure, flat))
        if len(batch) == _BATCH_ROWS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size(cell: Cell) -> int:
    if type(cell) in _SCALARS:
        return 0
    if isinstance(cell, dict):
        cell = list(cell.values())
    if isinstance(cell, list | tuple):
        return _SMALL_CELL * len(cell) + sum(map(_size, cell))
    return len(cell) if isinstance(cell, str | bytes) else 0

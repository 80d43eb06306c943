"""The columns beside the text, as callers give them: a frame, columns, or a dict for each row."""

import difflib
import math
import numbers
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from textcat.data.numbers import read_number
from textcat.display.wording import listing
from textcat.errors import DataError

Value = str | int | float | None
"""None is a missing value."""
Columns = Mapping[str, Sequence[Value]]

MOST_FIELDS, LONGEST_VALUE = 200, 1000

# How frames and spreadsheets hold a plain date.
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ t]00:00:00(?:\.0+)?z?")


def as_columns(given: Any, rows: int) -> dict[str, list[Value]]:
    """Return each field's value for each of so many rows."""
    if hasattr(given, "columns"):
        columns = {name: given[name] for name in given.columns}
    elif isinstance(given, Mapping):
        columns = dict(given)
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes):
        columns = _from_records(list(given), rows)
    else:
        raise DataError(
            f"fields is {given!r:.60}. Give a frame, columns by name, or a list of dicts."
        )
    _check_count(columns)
    checked = {}
    for name, column in columns.items():
        if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
            raise DataError(f"The field {name!r:.60} needs a list, with a value for each text.")
        values = checked[str(name)] = list(map(as_value, column))
        if len(values) != rows:
            raise DataError(f"There are {rows:,} texts but {len(values):,} values of {name!r:.60}.")
    return checked


def one_row(given: Any, known: Collection[str]) -> dict[str, Any]:
    """Return one text's fields, which may also come as a row of a frame."""
    if not hasattr(given, "items") or hasattr(given, "columns"):
        raise DataError(f"fields is {given!r:.60}. For one text, give a dict of its values.")
    check_names(values := dict(given.items()), known)
    return values


def as_value(cell: Any) -> Value:
    """Return a cell as a string or a finite number, or None if it is blank."""
    if isinstance(cell, str):
        return str(cell[:LONGEST_VALUE].strip()) or None
    if cell is None or type(cell) is int:
        return cell
    if isinstance(cell, numbers.Real | Decimal) and not isinstance(cell, bool):
        if not math.isfinite(number := float(cell)):
            return None
        whole: Any = cell  # which has digits that the float lacks
        return int(whole) if number.is_integer() and abs(number) < 1e18 else number
    if isinstance(cell, list | tuple):
        return as_value(" ".join(sorted(map(str, cell))))
    # pandas has missing values of its own.
    return None if (spelt := str(cell)) in ("<NA>", "NaT") else as_value(spelt)


def key_of(value: Value) -> str:
    """Return what is equal for a category in any letter case and spacing, and for a date."""
    key = " ".join(str(value).casefold().split())
    return found[1] if (found := _MIDNIGHT.fullmatch(key)) else key


def comparable(value: Value) -> str:
    """Like `key_of`, but equal for a number in any spelling too. The service stores its hash."""
    number = read_number(value, ".")
    return key_of(value) if number is None else repr(number)


def spelt_out(text: str, values: Mapping[str, Value]) -> str:
    """Return a text followed by its fields, so that a hash of it tells one row from another."""
    given = sorted(name for name in values if values[name] is not None)
    return " ".join(
        [text, *(f"{name} {comparable(values[name]).replace('-', 'minus ')}" for name in given)]
    )


def rows_spelt_out(texts: Sequence[str], columns: Columns | None) -> Sequence[str]:
    if not columns:
        return texts
    return [
        spelt_out(text, {name: columns[name][row] for name in columns})
        for row, text in enumerate(texts)
    ]


def check_names(given: Iterable[object], known: Collection[str]) -> None:
    """Raise if a field is not one that the model was trained with."""
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(str(name)[:100], known, n=1)
            advice = f"Its fields are {listing(known)}." if known else "It was trained without any."
            raise DataError(
                f"The model has no field {name!r:.60}. "
                + (f"Did you mean {close[0]!r}?" if close else advice)
            )


def absence_warnings(wanted: Iterable[str], given: Collection[str] | None) -> Iterator[str]:
    if absent := [name for name in wanted if name not in (given or ())]:
        yield f"These rows lack the fields {listing(absent)}, so the model does without them."


def _from_records(records: list[Any], rows: int) -> dict[Any, list[Any]]:
    if len(records) != rows:
        raise DataError(f"There are {rows:,} texts but fields for {len(records):,}.")
    names: dict[Any, None] = {}
    for row, record in enumerate(records):
        if not isinstance(record, Mapping | None):
            raise DataError(
                f"The fields of row {row} (counting from 0) are {record!r:.60}. Give a dict."
            )
        names |= dict.fromkeys(record or ())
        _check_count(names)
    return {name: [record.get(name) if record else None for record in records] for name in names}


def _check_count(names: Collection[object]) -> None:
    if len(names) > MOST_FIELDS:
        raise DataError(f"There are over {MOST_FIELDS} fields. Give only those that may help.")

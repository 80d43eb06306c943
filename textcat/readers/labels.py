"""Turn label cells into one label a row, or a list of labels a row."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress

from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.columns import Column
from textcat.readers.table import Cell, Row, Table, cell_text

RowLabel = str | list[str] | None
"""None for a row that nobody labelled. An empty list says that no label applies."""

_LIST_SEPARATORS = "|;,"
_YES = frozenset({"1", "1.0", "true", "yes", "y", "x"})
_NO = frozenset({"0", "0.0", "false", "no", "n", ""})


def read_labels(table: Table, rows: Sequence[Row], columns: Sequence[Column]) -> list[RowLabel]:
    """Each row's label. If any row has a list, every labelled row gets one."""
    if len(columns) == 1:
        return _from_column(table, rows, columns[0])
    per_column = [
        _from_flags(rows, column) or _from_column(table, rows, column) for column in columns
    ]
    return [_merged(labels) for labels in zip(*per_column, strict=True)]


def _from_column(table: Table, rows: Sequence[Row], column: Column) -> list[RowLabel]:
    labels = [_from_cell(table, row, column) for row in rows]
    spelled = {label for label in labels if isinstance(label, str)}
    if lists := _lists_in(spelled, table, column):
        labels = [lists[label] if isinstance(label, str) else label for label in labels]
    if any(isinstance(label, list) for label in labels):
        return [[label] if isinstance(label, str) else label for label in labels]
    return labels


def _from_cell(table: Table, row: Row, column: Column) -> RowLabel:
    cell = row.cells[column.index]
    if isinstance(cell, str):
        return cell.strip() or None
    if any(isinstance(item, dict | list) for item in (cell if isinstance(cell, list) else [cell])):
        raise DataError(
            f"{table.name}, row {row.number}: {column.name!r} holds a nested value. "
            "A label is a string, a number, or a list of those."
        )
    return _distinct(cell) if isinstance(cell, list) else cell_text(cell) or None


def _lists_in(values: set[str], table: Table, column: Column) -> dict[str, list[str]]:
    """The list that each value spells, if the column is one of lists written as text."""
    if all(value.startswith("[") for value in values):
        literals = {value: _list_literal(value) for value in values}
        if None not in literals.values():
            return {value: _distinct(items or []) for value, items in literals.items()}
    # Only a plural name licenses splitting: `Books, Music` is a fine label on its own.
    if names.is_label_list(column.name):
        for separator in _LIST_SEPARATORS:
            if any(separator in value for value in values):
                table.notes.add(f"Read {column.name!r} as lists of labels, split at {separator!r}.")
                return {value: _distinct(value.split(separator)) for value in values}
    return {}


def _list_literal(value: str) -> list[str | int] | None:
    """The items of `["a", "b"]` or `['a', 'b']`, as JSON and pandas write a list into a cell."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            items = parse(value)
            if isinstance(items, list) and all(isinstance(item, str | int) for item in items):
                return items
    return None


def _from_flags(rows: Sequence[Row], column: Column) -> list[RowLabel] | None:
    """The column's own name for the rows that it ticks, if it is a yes-or-no column."""
    flags = [cell_text(row.cells[column.index]).strip().lower() for row in rows]
    if not (_YES | _NO).issuperset(flags):
        return None
    return [[column.name] if flag in _YES else [] for flag in flags]


def _merged(labels: Sequence[RowLabel]) -> RowLabel:
    lists = [[label] if isinstance(label, str) else label for label in labels if label is not None]
    return _distinct([label for each in lists for label in each]) if lists else None


def _distinct(items: Sequence[Cell]) -> list[str]:
    return list(dict.fromkeys(label for item in items if (label := cell_text(item).strip())))

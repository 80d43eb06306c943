"""Turn label cells into one label a row, or a list of labels a row."""

from collections import Counter
from collections.abc import Sequence

from textcat.data.corpus import Cell
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.columns import Column
from textcat.readers.label_forms import NO, SEPARATORS, YES, bracketed_lists, evident_separator
from textcat.readers.table import Row, Table, cell_text

CellLabels = str | list[str] | None
"""A row's label or labels. None if nobody labelled it; an empty list if no label applies."""


def read_labels(table: Table, rows: Sequence[Row], columns: Sequence[Column]) -> list[CellLabels]:
    """Each row's label. If any row has a list, every labelled row gets one."""
    if len(columns) == 1:
        return _from_column(table, rows, columns[0])
    ticks = [_from_flags(rows, column) for column in columns]
    per_column = [
        ticked or _from_column(table, rows, column)
        for ticked, column in zip(ticks, columns, strict=True)
    ]
    merged = [_merged(labels) for labels in zip(*per_column, strict=True)]
    if all(ticks) and all(labels is None or len(labels) == 1 for labels in merged):
        return [labels[0] if labels else None for labels in merged]  # One-hot: one label a row.
    return merged


def _from_column(table: Table, rows: Sequence[Row], column: Column) -> list[CellLabels]:
    labels = [_from_cell(table, row, column) for row in rows]
    spelled = Counter(label for label in labels if isinstance(label, str))
    if not table.whole_labels and (lists := _lists_in(spelled, table, column)):
        labels = [lists[label] if isinstance(label, str) else label for label in labels]
    if any(isinstance(label, list) for label in labels):
        return [[label] if isinstance(label, str) else label for label in labels]
    return labels


def _from_cell(table: Table, row: Row, column: Column) -> CellLabels:
    cell = row.cells[column.index]
    if isinstance(cell, str):
        return cell.strip() or None
    if any(isinstance(item, dict | list) for item in (cell if isinstance(cell, list) else [cell])):
        raise DataError(
            f"{table.name}, row {row.number}: {column.name!r} holds a nested value. "
            "A label is a string, a number, or a list of those."
        )
    return _distinct(cell) if isinstance(cell, list) else cell_text(cell) or None


def _lists_in(values: Counter[str], table: Table, column: Column) -> dict[str, list[str]]:
    """Return each value's labels if the column holds lists written as text, or else {}."""
    if lists := bracketed_lists(values):
        return {value: _distinct(items) for value, items in lists.items()}
    present = [mark for mark in SEPARATORS if any(mark in value for value in values)]
    separator = evident_separator(values)
    # `Books, Music` is a fine label on its own, unless the column's name is a plural.
    if not separator and names.is_label_list(column.name):
        separator = present[0] if present else evident_separator(values, " ")
    if separator:
        table.notes.add(f"Read {column.name!r} as lists of labels, split at {separator!r}.")
        return {value: _distinct(value.split(separator)) for value in values}
    if present and present[0] in "|;":
        table.notes.add(
            f"Kept the labels with {present[0]!r} in {column.name!r} whole. "
            "If they are lists, call the column 'labels'."
        )
    return {}


def _from_flags(rows: Sequence[Row], column: Column) -> list[CellLabels] | None:
    """Return [column name] for each yes and [] for each no; None if it is not such a column."""
    words = [cell_text(row.cells[column.index]).strip().lower() for row in rows]
    if not any(words) or not (YES | NO).issuperset(filter(None, words)):
        return None
    # A blank says no only in a column that has no other way to say it.
    blank_is_no = NO.isdisjoint(words)
    return [[column.name] if word in YES else [] if word or blank_is_no else None for word in words]


def _merged(labels: Sequence[CellLabels]) -> CellLabels:
    lists = [[label] if isinstance(label, str) else label for label in labels if label is not None]
    return _distinct([label for each in lists for label in each]) if lists else None


def _distinct(items: Sequence[Cell]) -> list[str]:
    return list(dict.fromkeys(label for item in items if (label := cell_text(item).strip())))

"""Turn label cells into one label a row, or a list of labels a row."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from textcat.data.corpus import Cell
from textcat.data.labels import unicode_key
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.readers import label_forms as forms
from textcat.readers import names
from textcat.readers.columns import Column
from textcat.readers.table import Row, Table, cell_text

CellLabels = str | list[str] | None
"""A row's label or labels. None if nobody labelled it; an empty list if no label applies."""

WHOLE = ("", "none")
"""As a `label_separator`: each row has one label, however it looks."""


def read_labels(
    table: Table,
    rows: Sequence[Row],
    columns: Sequence[Column],
    separator: str | None = None,
    known: Collection[str] = (),
) -> list[CellLabels]:
    """Return each row's label. If any row has a list, every labelled row gets one.

    Without a `separator`, the cells show whether they are lists, as do a model's `known` labels.
    """
    reader = _Reader(table, rows, separator, known)
    if len(columns) == 1:
        return _in_one_spelling(reader.labels(columns[0]), table)
    ticks = [_from_flags(rows, column) for column in columns]
    per_column = [ticked or reader.labels(c) for ticked, c in zip(ticks, columns, strict=True)]
    merged = [united(labels) for labels in zip(*per_column, strict=True)]
    return _in_one_spelling(_single_if_all_are(merged) if all(ticks) else merged, table)


def united(labels: Sequence[CellLabels]) -> CellLabels:
    """Return all the labels as one list, or None if there is nothing but None."""
    lists = [[label] if isinstance(label, str) else label for label in labels if label is not None]
    return _distinct([label for each in lists for label in each]) if lists else None


@dataclass(frozen=True)
class _Reader:
    table: Table
    rows: Sequence[Row]
    separator: str | None
    known: Collection[str]

    def labels(self, column: Column) -> list[CellLabels]:
        cells = [
            cell.strip() if isinstance(cell, str) else cell for cell in map(column.cell, self.rows)
        ]
        spelled = Counter(cell for cell in cells if isinstance(cell, str) and cell)
        is_whole = self.separator in WHOLE or (self.table.whole_labels and not self.separator)
        if is_whole or (self.known and all(value in self.known for value in spelled)):
            spelled.clear()
        elif forms.are_vectors(cell for cell in cells if cell not in (None, "")):
            raise DataError(
                f"The labels in {column.name!r} of {self.table.name} look like a 0/1 matrix, "
                "which does not name them. Give each text a list of its labels."
            )
        if records := {v: cell for v in spelled if (cell := forms.parsed(v)) is not v}:
            cells = [records.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]
        if any(map(_has_records, cells)):
            return self._from_records(cells, column)
        labels = [_distinct(c) if isinstance(c, list) else cell_text(c) or None for c in cells]
        if spelled and (lists := self._lists_in(spelled, column)):
            labels = [lists.get(each, each) if isinstance(each, str) else each for each in labels]
        if any(isinstance(label, list) for label in labels):
            return [[label] if isinstance(label, str) else label for label in labels]
        return labels

    def _from_records(self, cells: Sequence[Cell], column: Column) -> list[CellLabels]:
        lists: list[CellLabels] = []
        for row, cell in zip(self.rows, cells, strict=True):
            try:
                lists.append(None if cell in (None, "", {}) else _distinct(forms.labels_in(cell)))
            except forms.NotLabelsError:
                raise DataError(
                    f"{self.table.name}, row {row.number}: {column.name!r} holds a nested value "
                    "that names no label of the whole text. A label is a string, a number, a list "
                    f"of those, or scores by name. Give {how_to_pass('label')} a dotted path to it."
                ) from None
        if len(given := {label for each in lists for label in each or ()}) == 1 and [] in lists:
            lists = [[f"not {min(given)}"] if each == [] else each for each in lists]
        return _single_if_all_are(lists)

    def _lists_in(self, values: Counter[str], column: Column) -> dict[str, list[str]]:
        """Return each value's labels if the column holds lists written as text, or else {}."""
        if not self.separator and (lists := forms.bracketed_lists(values)):
            return {value: _distinct(items) for value, items in lists.items()}
        if separator := self.separator or self._separator_of(values, column):
            return {value: _distinct(value.split(separator)) for value in values}
        return {}

    def _separator_of(self, values: Counter[str], column: Column) -> str | None:
        present = [mark for mark in forms.SEPARATORS if any(mark in value for value in values)]
        separator = forms.evident_separator(values, forms.SEPARATORS + "#", self.known)
        # `Books, Music` is a fine label on its own, unless the column's name is a plural.
        if not separator and names.is_label_list(column.heading):
            separator = present[0] if present else forms.evident_separator(values, " ")
        separator = separator or forms.unusual_separator(values, self.known)
        option = how_to_pass("label_separator")
        if separator:
            self.table.notes.add(
                f"Read {column.name!r} as lists of labels, split at {separator!r}. "
                f"To keep them whole, give {option} the value 'none'."
            )
        elif present and present[0] in "|;":
            self.table.notes.add(
                f"Kept the labels with {present[0]!r} in {column.name!r} whole. "
                f"If they are lists, use {option}."
            )
        return separator


def _has_records(cell: Cell) -> bool:
    if isinstance(cell, list):
        return any(isinstance(item, dict | list) for item in cell)
    return isinstance(cell, dict)


def _from_flags(rows: Sequence[Row], column: Column) -> list[CellLabels] | None:
    """Return [column name] for each yes and [] for each no; None if it is not such a column."""
    words = [cell_text(column.cell(row)).strip().lower() for row in rows]
    if not any(words) or not (forms.YES | forms.NO).issuperset(filter(None, words)):
        return None
    # A blank says no only in a column that has no other way to say it.
    blank_is_no, name = forms.NO.isdisjoint(words), column.path[-1] if column.path else column.name
    return [[name] if word in forms.YES else [] if word or blank_is_no else None for word in words]


def _single_if_all_are(lists: list[CellLabels]) -> list[CellLabels]:
    if all(labels is None or len(labels) == 1 for labels in lists):
        return [labels[0] if labels else None for labels in lists]
    return lists


def _in_one_spelling(labels: list[CellLabels], table: Table) -> list[CellLabels]:
    """Return the labels with those that differ only in Unicode form spelled alike."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    every = (
        each for label in labels for each in ([label] if isinstance(label, str) else label or ())
    )
    for label, _ in Counter(every).most_common():
        alike[unicode_key(label)].append(label)
    usual = {
        label: unicodedata.normalize("NFC", group[0])
        for group in alike.values()
        for label in group
        if len(group) > 1
    }
    if not usual:
        return labels
    merged = listing(dict.fromkeys(usual.values()))
    table.notes.add(f"Merged the spellings of {merged} that differ only in Unicode form.")
    return [
        _distinct([usual.get(each, each) for each in label])
        if isinstance(label, list)
        else label and usual.get(label, label)
        for label in labels
    ]


def _distinct(items: Sequence[Cell]) -> list[str]:
    return list(dict.fromkeys(label for item in items if (label := cell_text(item).strip())))

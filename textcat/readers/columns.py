"""A table's columns, those inside nested records included, and finding one by its name."""

import difflib
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from textcat.data.corpus import Cell
from textcat.display.wording import enumerated, how_to_pass
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.label_forms import holds_lists, holds_only_labels
from textcat.readers.profile import ColumnProfile
from textcat.readers.table import Row, Table, cell_text

_ROWS_JUDGED = 1000
_DEEPEST_SEARCH, _MOST_KEYS = 6, 300


class NoColumnError(DataError):
    def __init__(self, message: str, fact: str = "") -> None:
        super().__init__(message)
        self.fact = fact
        """The message without its advice."""


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    name: str
    sample: Sequence[Row]
    path: tuple[str, ...] = ()
    """The keys that lead from the table's cell to this column's, in nested records."""

    def cell(self, row: Row) -> Cell:
        return _follow(row.cells[self.index], self.path) if self.path else row.cells[self.index]

    def cells(self, rows: Sequence[Row]) -> list[Cell]:
        return list(map(self.cell, rows)) if self.path else [row.cells[self.index] for row in rows]

    def inner(self, *keys: str) -> "Column":
        return Column(self.index, ".".join([self.name, *keys]), self.sample, (*self.path, *keys))

    @cached_property
    def heading(self) -> str:
        """The part of its name that says what it holds: `queue` for `fields.queue.name`."""
        return names.heading(self.name) if self.path else self.name

    @cached_property
    def profile(self) -> ColumnProfile:
        return ColumnProfile.of(self.cells(self.sample))

    @cached_property
    def holds_lists(self) -> bool:
        """Whether the cells are lists of labels, which can be as long and varied as texts."""
        cells = self.cells(self.sample)
        return holds_lists(cells, self.profile.values, self.profile.mean_length)


def columns_of(table: Table, sample: Sequence[Row]) -> list[Column]:
    """Return the table's columns, with one for each key of those that hold records."""
    own = [Column(index, name, sample) for index, name in enumerate(table.columns)]
    return [leaf for column in own for leaf in _leaves(column)]


def sample_of(rows: Sequence[Row]) -> Sequence[Row]:
    """Return random rows with no extra cells. The first rows often all have the same label."""
    aligned = [row for row in rows if not row.overflow] or rows
    return random.Random(0).sample(aligned, min(len(aligned), _ROWS_JUDGED))


def text_of(row: Row, columns: Sequence[Column]) -> str:
    parts = [cell_text(column.cell(row)) for column in columns]
    return "\n".join([part for part in parts if part and not part.isspace()])


def quoted(columns: Iterable[Column], conjunction: str = "and") -> str:
    return enumerated((column.name for column in columns), conjunction)


def look_up(table: Table, columns: Sequence[Column], name: str, role: str) -> Column:
    """The column with this name, this name in another spelling, this number, or this path."""
    sample = columns[0].sample if columns else ()
    flat = {column.index: column for column in columns if not column.path}
    own = [flat.get(at) or Column(at, each, sample) for at, each in enumerate(table.columns)]
    known = [*own, *(column for column in columns if column.path)]
    top, *keys = name.split(".")
    paths = [column.inner(*keys) for column in own if keys and column.name == top]
    for found in (
        [column for column in own if column.name == name],
        [column for column in known if column.name == name],
        [column for column in known if names.name_key(column.name) == names.name_key(name)],
        [column for column in own if str(column.index + 1) == name],
        [column for column in paths if column.profile.values],
    ):
        if len(found) == 1:
            return found[0]
    close = difflib.get_close_matches(name, [column.name for column in columns], n=1)
    advice = f"Did you mean {close[0]!r}?" if close else how_to_name(role)
    fact = f"{table.name} has no column {name!r} for the {role}. Its columns are {quoted(columns)}."
    raise NoColumnError(f"{fact} {advice}", fact)


def those_named(table: Table, columns: Sequence[Column], wanted: Sequence[str]) -> list[Column]:
    """Return the columns that the table has of those that a model was trained on."""
    found = []
    for name in wanted:
        try:
            if not names.is_placeholder(name) and not name.isdigit():
                found.append(look_up(table, columns, name, "text"))
        except DataError:
            continue
    return found


def usual_fields(
    table: Table, columns: Sequence[Column], wanted: Sequence[str]
) -> dict[str, Column]:
    """Return the columns that the table has of a model's fields, by the model's names for them."""
    exact = {column.name: column for column in columns}
    found = {
        name: exact.get(f"fields.{name}")
        or exact.get(name)
        or next(iter(those_named(table, columns, [name])), None)
        for name in wanted
    }
    return {name: column for name, column in found.items() if column}


def not_found(table: Table, columns: Sequence[Column], role: str) -> DataError:
    return DataError(
        f"No column of {table.name} looks like the {role}. "
        f"Its columns are {quoted(columns)}. {how_to_name(role)}"
    )


def how_to_name(role: str) -> str:
    return f"Name the column with {how_to_pass(role)}."


def _leaves(column: Column) -> Iterator[Column]:
    """Yield the column itself, unless its cells are records with more in them than labels."""
    cells = [cell for row in column.sample if (cell := column.cell(row)) not in (None, "", [])]
    records: list[Any] = [
        item for cell in cells for item in (cell if isinstance(cell, list) else [cell])
    ]
    are_records = records and all(isinstance(record, dict) for record in records)
    is_deepest = len(column.path) == _DEEPEST_SEARCH
    if not are_records or is_deepest or all(map(holds_only_labels, cells)):
        yield column
        return
    for key in list(dict.fromkeys(key for record in records for key in record))[:_MOST_KEYS]:
        yield from _leaves(column.inner(key))


def _follow(cell: Cell, path: Sequence[str]) -> Cell:
    """Return the value at `path`. In a list, a number picks an item, and a key is sought in all."""
    for step, key in enumerate(path):
        if isinstance(cell, list) and key.isdecimal() and len(key) < 10:
            cell = cell[int(key)] if int(key) < len(cell) else None
        elif isinstance(cell, list):
            found = [value for item in cell if (value := _follow(item, path[step:])) is not None]
            flat = [item for each in found for item in (each if isinstance(each, list) else [each])]
            return flat if len(flat) > 1 or not cell else next(iter(flat), None)
        else:
            cell = cell.get(key) if isinstance(cell, dict) else None
    return cell

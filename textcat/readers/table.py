"""The shape that every file format is read into."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple, TextIO

from textcat.data.corpus import Cell
from textcat.readers.originals import ParquetOriginal, SheetOriginal

_ROWS_LISTED = 10


class Row(NamedTuple):
    number: int
    """Counted from 1 as a spreadsheet would: titles, the header and empty rows have numbers."""
    cells: Sequence[Cell]
    """One for each column."""
    overflow: Sequence[str] = ()
    """The cells past the last column, as an unquoted delimiter inside a text leaves them."""


@dataclass
class Notes:
    """What a user should be told about how a file was read."""

    files: Sequence[str] = ()
    """The path of each row, where rows are files."""
    _remarks: list[str] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)
    _first_rows: dict[str, list[int]] = field(default_factory=dict)

    def add(self, remark: str) -> None:
        self._remarks.append(remark)

    def count(self, event: str, row: int) -> None:
        """Record a row under an event such as "Skipped {rows} with no text"."""
        self._counts[event] += 1
        if self._counts[event] <= _ROWS_LISTED:
            self._first_rows.setdefault(event, []).append(row)

    def copy(self) -> "Notes":
        return deepcopy(self)

    def without_rows(self) -> "Notes":
        """Only what was said of the file as a whole."""
        return Notes(_remarks=list(self._remarks))

    def __iter__(self) -> Iterator[str]:
        yield from self._remarks
        for event, count in self._counts.items():
            noun = ("file" if self.files else "row") + ("" if count == 1 else "s")
            first = self._first_rows[event]
            places = ", ".join(
                repr(self.files[row - 1]) if self.files else str(row) for row in first
            )
            more = f" and {count - _ROWS_LISTED:,} more" if count > _ROWS_LISTED else ""
            yield f"{event.format(rows=f'{count:,} {noun}')}: {noun} {places}{more}."


@dataclass(frozen=True)
class Table:
    """Named columns, and rows that are parsed as they are asked for."""

    name: str
    """What messages call the file."""
    columns: Sequence[str]
    rows: Iterator[Row]
    notes: Notes
    """Complete once the rows are exhausted."""
    delimiter: str = ""
    """What stood between a row's cells, to put a text that overflowed together again."""
    size: int = 0
    """Roughly how many bytes the rows take in the unpacked file, where that is known."""
    whole_labels: bool = False
    """Whether the format marks each label off, so that none can be a list in disguise."""
    text: TextIO | None = None
    """Delimited text, decoded, for a caller who would sooner take it as lines than as `rows`."""
    original: ParquetOriginal | SheetOriginal | None = None
    """The file behind the cells, where it holds more than they do."""


def cell_text(cell: Cell) -> str:
    """A cell as its file spells it; a missing value is empty."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # One missing value turns a frame's whole numbers into floats.
    if isinstance(cell, list):
        return "\n".join(str(item) for item in cell if item is not None)
    return "" if cell is None else str(cell)

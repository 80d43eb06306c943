"""Mend rows that have more cells than the table has columns.

The usual cause is a text that holds the delimiter and is not quoted. Joining it up again moves
every later cell, so the result is trusted only if it puts a known label in the label's column.
"""

from collections.abc import Iterator, Sequence

from textcat.readers.columns import ChosenColumns
from textcat.readers.table import Row, Table, cell_text


def mend_overflow(table: Table, rows: Sequence[Row], chosen: ChosenColumns) -> Iterator[Row]:
    """The rows with their cells in place, leaving out and reporting those beyond repair."""
    text = max(column.index for column in chosen.texts)
    label = max(column.index for column in chosen.labels)
    known = {_value(row, label) for row in rows if not row.overflow}
    for row in rows:
        if not row.overflow:
            yield row
            continue
        joined = _join(row, text, table.delimiter)
        if text == len(table.columns) - 1 or (label > text and _value(joined, label) in known):
            table.notes.count(
                "Joined up a text that spilled into further cells in {rows}", row.number
            )
            yield joined
        elif _value(row, label) in known:
            table.notes.count("Ignored cells past the last column in {rows}", row.number)
            yield row
        else:
            table.notes.count(
                "Skipped {rows} with more cells than columns (put such texts in quotes)", row.number
            )


def _join(row: Row, text: int, delimiter: str) -> Row:
    cells = [*map(cell_text, row.cells), *row.overflow]
    spilled = slice(text, text + len(row.overflow) + 1)
    cells[spilled] = [delimiter.join(cells[spilled])]
    return Row(row.number, cells)


def _value(row: Row, index: int) -> str:
    return cell_text(row.cells[index]).strip()

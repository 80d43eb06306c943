"""Read text whose cells are separated by commas, semicolons, tabs or bars."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import TextIO

from textcat.readers.dialect import DELIMITERS, Record, detect_dialect
from textcat.readers.header import NumberedCells, find_header
from textcat.readers.limits import bounded_lines, check_width
from textcat.readers.table import Notes, Table

_SAMPLE_CHARACTERS = 1 << 19
_LONGEST_SAMPLE = 1 << 24
# Excel's way to declare a delimiter. It hides the line, which therefore has no row number.
_DECLARATION = re.compile(r'"?sep=([^\w"\r\n ])"?[,;\t]*\s*', re.IGNORECASE)


def read_delimited(text: TextIO, name: str, notes: Notes, expected: Collection[str]) -> Table:
    declared = _DECLARATION.fullmatch(text.readline(100))

    def rewind() -> Iterator[str]:
        text.seek(0)
        if declared:
            text.readline()
        return bounded_lines(text, name)

    dialect = detect_dialect(_sample(rewind()), declared[1] if declared else DELIMITERS)
    columns, rows = find_header(_numbered(dialect.split(rewind()), name, notes), notes, expected)
    return Table(name, columns, rows, notes, dialect.delimiter, text=text)


def _sample(unread: Iterator[str]) -> str:
    """The first lines, going on while a quote is open so as not to end inside a cell."""
    lines = []
    size = quotes = 0
    while size < (_LONGEST_SAMPLE if quotes % 2 else _SAMPLE_CHARACTERS):
        if not (line := next(unread, "")):
            break
        lines.append(line)
        size += len(line)
        quotes += line.count('"')
    return "".join(lines)


def _numbered(records: Iterable[Record], name: str, notes: Notes) -> Iterator[NumberedCells]:
    for number, record in enumerate(records, start=1):
        if not record.well_formed:
            notes.count("Took unbalanced quotes for text in {rows}", number)
        if number == 1:
            check_width(len(record.cells), name)
        yield number, record.cells

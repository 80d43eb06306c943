"""Read text whose cells are separated by commas, semicolons, tabs or bars."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import TextIO

from textcat.readers.dialect import DELIMITERS, Record, detect_dialect
from textcat.readers.header import NumberedCells, find_header
from textcat.readers.table import Notes, Table

_SAMPLE_CHARACTERS = 1 << 19
# Excel's way to declare a delimiter. It hides the line, which therefore has no row number.
_DECLARATION = re.compile(r'"?sep=([^\w"\r\n ])"?[,;\t]*\s*', re.IGNORECASE)


def read_delimited(text: TextIO, name: str, notes: Notes, expected: Collection[str]) -> Table:
    declared = _DECLARATION.fullmatch(text.readline(100))

    def rewind() -> TextIO:
        text.seek(0)
        if declared:
            text.readline()
        return text

    sample = rewind().read(_SAMPLE_CHARACTERS) + text.readline(_SAMPLE_CHARACTERS)
    dialect = detect_dialect(sample, declared[1] if declared else DELIMITERS)
    columns, rows = find_header(_numbered(dialect.split(rewind()), notes), notes, expected)
    return Table(name, columns, rows, notes, dialect.delimiter)


def _numbered(records: Iterable[Record], notes: Notes) -> Iterator[NumberedCells]:
    for number, record in enumerate(records, start=1):
        if not record.well_formed:
            notes.count("Took unbalanced quotes for text in {rows}", number)
        yield number, record.cells

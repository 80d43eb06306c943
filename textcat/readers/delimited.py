"""Read text whose cells are separated by commas, semicolons, tabs or bars."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, TextIO

from textcat.readers.header import NumberedCells, find_header
from textcat.readers.limits import bounded_lines, check_width
from textcat.readers.table import Notes, Table

# From the rarest in prose to the commonest.
_DELIMITERS = "\t;|,"

_USUAL_SHARE = 0.8
_SHAPES_JUDGED = 1000
_LONGEST_CELL = 2**31 - 1
_SAMPLE_CHARACTERS = 1 << 19
_LONGEST_SAMPLE = 1 << 24
# Excel's way to declare a delimiter. It hides the line, which therefore has no row number.
_DECLARATION = re.compile(r'"?sep=([^\w"\r\n ])"?[,;\t]*\s*', re.IGNORECASE)
# A cell with its inner quotes doubled, or else backslashed. Two stray quotes can enclose whole
# rows, so what spans a line break and then a tab is not taken for one.
_QUOTED_CELL = re.compile(
    r'(?<![^\t;|,\r\n])( ?)"(?![^"\n]*+\n[^"\t]*+\t)'
    r'(?:(?:[^"]++|"")*+|((?:[^"\\]++|\\[\s\S])*+))"(?![^\t;|,\r\n])'
)
_SINGLE_QUOTED_CELL = re.compile(r"(?<![^\t;|,\r\n])'(?:[^']++|'')*+'(?![^\t;|,\r\n])")
# All but delimiters, line ends, and the quotes and backslashes that could mark a cell's edge.
_WORDS = re.compile(r"""(?:[^\t;|,"'\\\r\n]|(?<=[^\t;|,\r\n'])'(?=[^\t;|,\r\n'])|\\\\|\\(?!"))++""")


class Record(NamedTuple):
    """A row's cells, how many lines it spans, and whether its quotes were balanced."""

    cells: list[str]
    lines: int
    well_formed: bool


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str | None = '"'
    escape: str | None = None
    spaced: bool = False
    """Whether the spaces after a delimiter belong to it."""

    def split(self, lines: Iterable[str]) -> Iterator[Record]:
        """Parse lines into records. A stray quote never swallows the lines below it."""
        csv.field_size_limit(_LONGEST_CELL)
        unread = iter(lines)
        put_back: deque[str] = deque()
        taken: list[str] = []

        def feed() -> Iterator[str]:
            while line := put_back.popleft() if put_back else next(unread, ""):
                taken.append(line)
                yield line

        while True:
            try:
                for cells in self._strict_reader(feed()):
                    yield Record(cells, len(taken), well_formed=True)
                    taken.clear()
                return
            except csv.Error:
                yield Record(self._split_loosely(taken[0]), 1, well_formed=False)
                put_back.extendleft(reversed(taken[1:]))
                taken.clear()

    def _strict_reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.spaced,
            strict=True,
        )

    def _split_loosely(self, line: str) -> list[str]:
        """Split one line, taking quotes for text unless they stand at both ends of a cell."""
        delimiter, quote = re.escape(self.delimiter), self.quote or '"'
        # A cell's end is sought past its inner pairs of quotes, and failing that anywhere.
        inside = rf"(?:[^{quote}]|{quote}[^{quote}]*{quote})*?|.*?"
        cell = rf"{delimiter}(?: *{quote}({inside}){quote} *(?={delimiter}|$)|([^{delimiter}]*))"
        matches = re.findall(cell, self.delimiter + line.rstrip("\r\n"))
        return [quoted.replace(quote * 2, quote) or bare for quoted, bare in matches]


def read_delimited(text: TextIO, name: str, notes: Notes, expected: Collection[str]) -> Table:
    """Return the table in delimited text, finding its dialect and its header."""
    rewind(text)
    declared = _DECLARATION.fullmatch(text.readline(100))

    def lines() -> Iterator[str]:
        rewind(text)
        if declared:
            text.readline()
        return bounded_lines(text, name)

    sample = _sample(lines())
    if declared:
        stand_in = declared[1] if declared[1] in _DELIMITERS else ";"
        quoting = _dialect(sample.replace(declared[1], stand_in), stand_in, notes)
        dialect = replace(quoting, delimiter=declared[1])
    else:
        dialect = _dialect(sample, _DELIMITERS, notes)
    columns, rows = find_header(_numbered(dialect.split(lines()), name, notes), notes, expected)
    return Table(name, columns, rows, notes, dialect.delimiter, text=text)


def rewind(text: TextIO) -> None:
    """Move to the start of the text, past a byte-order mark that its codec left in."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)


def _sample(unread: Iterator[str]) -> str:
    """Return the first lines, and more while a quote is open, so as not to end inside a cell."""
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


def _dialect(sample: str, delimiters: str, notes: Notes) -> Dialect:
    """Return the dialect that CleverCSV finds in the sample, and note any rival delimiter."""
    import clevercsv  # It is slow to import, and only delimited text needs it.

    # CleverCSV favours cells of a type that it knows, and prose is none. So it sees each shape of
    # row once, with numbers for words: then even a cell like `111,111` has a type.
    masked, quoted = _QUOTED_CELL.subn(lambda m: m[1] + (r'"1\"1"' if m[2] else '"1"'), sample)
    singly, single_quoted = _SINGLE_QUOTED_CELL.subn("'1'", masked)
    # The odd text in single quotes is a quotation, and would count as much as any other shape.
    is_odd = single_quoted <= max(1, quoted, masked.count("\n") / 50)
    masked = masked.replace("'", "1") if is_odd else singly.replace('"', "1")
    lines = re.split(r"[\r\n]+", _WORDS.sub("111", masked.replace(' "1', '"1')))
    counts = {each: sum(each in line for line in lines) for each in delimiters}
    usual = [each for each in delimiters if counts[each] > _USUAL_SHARE * max(counts.values())]
    shapes = "\n".join(islice(dict.fromkeys(lines), _SHAPES_JUDGED))
    found = clevercsv.Detector().detect(shapes, usual, method="consistency")
    delimiter = (found and found.delimiter) or (usual or delimiters)[-1]
    if usual and usual[0] != delimiter and counts[usual[0]] >= counts[delimiter]:
        notes.add(
            f"Cells were split at {delimiter!r}, but {usual[0]!r} is in as many rows. "
            "If that is the delimiter, put it after sep= on a first line of its own."
        )
    # CleverCSV also answers "no quotes" for a single stray one, or if it saw none.
    is_unquoted = delimiter != "," and masked.count('"') > 3 * quoted
    return Dialect(
        delimiter,
        quote=(found and found.quotechar) or (None if is_unquoted else '"'),
        escape="\\" if found and found.escapechar == "\\" else None,
        spaced=not re.search(rf'{re.escape(delimiter)}[^ "\r\n]', masked)
        or masked.count(f'{delimiter} "1') > len(lines) / 10,
    )

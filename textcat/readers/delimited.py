"""Read text whose cells are separated by commas, semicolons, tabs or bars.

The dialect is chosen here because detectors such as CleverCSV favour cells of a type that they
know, and prose is none: they take apostrophes for quotes, and split `a,b,c` labels at the commas.
"""

import csv
import io
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import NamedTuple, TextIO

from textcat.readers.header import NumberedCells, find_header
from textcat.readers.limits import bounded_lines, check_width
from textcat.readers.table import Notes, Table
from textcat.runtime.bundles import BUNDLE_ROWS

# The rarer a character is in prose, the likelier that a steady count of it is no accident.
_DELIMITERS = "\t;|,"

_RECORDS_JUDGED = 10_000
_LONGEST_CELL = 2**31 - 1
# What a line counts for if its quotes had to be taken for text: a few must not sink a dialect.
_MENDED_LINE = 0.75
_TIE_BREAK = 1e-9
_SAMPLE_CHARACTERS = 1 << 19
_LONGEST_SAMPLE = 1 << 24
# Excel's way to declare a delimiter. It hides the line, which therefore has no row number.
_DECLARATION = re.compile(r'"?sep=([^\w"\r\n ])"?[,;\t]*\s*', re.IGNORECASE)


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

    def split_in_bundles(self, lines: Iterable[str]) -> Iterator[tuple[list[list[str]], list[int]]]:
        """Like `split`, but faster. Yield bundles of rows, with the places of ill-formed ones."""
        csv.field_size_limit(_LONGEST_CELL)
        unread = iter(lines)
        while True:
            unread, again = tee(unread)
            try:
                bundle, mended = list(islice(self._strict_reader(unread), BUNDLE_ROWS)), []
            except csv.Error:
                unread, again = tee(again)
                records = list(islice(self.split(again), BUNDLE_ROWS))
                deque(islice(unread, sum(record.lines for record in records)), maxlen=0)
                bundle = [record.cells for record in records]
                mended = [at for at, record in enumerate(records) if not record.well_formed]
            if not bundle:
                return
            yield bundle, mended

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

    dialect = _best_dialect(_sample(lines()), declared[1] if declared else _DELIMITERS)
    grid = chain.from_iterable(_numbered(dialect.split_in_bundles(lines()), name, notes))
    columns, rows = find_header(grid, notes, expected)
    return Table(name, columns, rows, notes, dialect.delimiter, text=text)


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


def _numbered(
    bundles: Iterable[tuple[list[list[str]], list[int]]], name: str, notes: Notes
) -> Iterator[Iterator[NumberedCells]]:
    first = 1
    for bundle, mended in bundles:
        for at in mended:
            notes.count("Took unbalanced quotes for text in {rows}", first + at)
        if first == 1:
            check_width(len(bundle[0]), name)
        yield enumerate(bundle, first)
        first += len(bundle)


def _best_dialect(sample: str, delimiters: str) -> Dialect:
    """Return the dialect that splits the sample into the most regular table."""
    present = [delimiter for delimiter in delimiters if delimiter in sample]
    candidates = [dialect for delimiter in present for dialect in _dialects(sample, delimiter)]
    fits = {dialect: _fit(dialect, sample) for dialect in candidates}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best] > 0 else Dialect(delimiters[-1])


def _dialects(sample: str, delimiter: str) -> Iterator[Dialect]:
    """Yield a dialect for each way of quoting that the sample may use, the commonest first."""
    always_spaced = not re.search(rf'{re.escape(delimiter)}[^ "\r\n]', sample)
    yield Dialect(delimiter, spaced=always_spaced)
    if f'{delimiter} "' in sample:
        yield Dialect(delimiter, spaced=True)
    if '\\"' in sample:
        yield Dialect(delimiter, escape="\\")
    if '"' in sample:
        yield Dialect(delimiter, quote=None)
    if f"{delimiter}'" in sample or f"'{delimiter}" in sample:
        yield Dialect(delimiter, quote="'", spaced=always_spaced)


def _fit(dialect: Dialect, sample: str) -> float:
    """Return how well a dialect splits the sample, from 0 to 1.

    It is the share of lines in records of the commonest width. Other widths count half.
    """
    parsed = islice(dialect.split(io.StringIO(sample, newline="")), _RECORDS_JUDGED)
    records = [record for record in parsed if "".join(record.cells).strip()]
    lines_by_width: defaultdict[int, float] = defaultdict(float)
    inner_lines = 0
    for record in records:
        if len(record.cells) > 1:
            # Further lines that hold no delimiter are part of a text, whatever the row's width.
            is_text = record.lines > 1 and dialect.delimiter not in "".join(record.cells)
            inner_lines += (inner := (record.lines - 1) * is_text)
            lines_by_width[len(record.cells)] += (
                record.lines - inner if record.well_formed else _MENDED_LINE
            )
    if not lines_by_width:
        return 0.0
    fitting = (max(lines_by_width.values()) + sum(lines_by_width.values())) / 2 + inner_lines
    fit = fitting / sum(record.lines for record in records)
    # Two stray quotes can enclose whole rows. Texts seldom hold tabs, so this settles a tie.
    spanning = (cell for record in records if record.lines > 1 for cell in record.cells)
    if dialect.delimiter == "\t" and any("\t" in cell for cell in spanning):
        fit -= _TIE_BREAK
    return fit / 2 if _leaves_quotes_on(dialect, records) else fit


def _leaves_quotes_on(dialect: Dialect, records: list[Record]) -> bool:
    """Whether more cells are still wrapped in quotes than quotations would explain."""
    for quote, plausible_share in (('"', 0.1), ("'", 0.5)):
        if quote != dialect.quote:
            wrapped = sum(
                any(len(cell) > 1 and cell[0] == cell[-1] == quote for cell in record.cells)
                for record in records
            )
            if wrapped > plausible_share * len(records):
                return True
    return False


def rewind(text: TextIO) -> None:
    """Move to the start of the text, past a byte-order mark that its codec left in."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)


@contextmanager
def rewound(text: TextIO) -> Iterator[None]:
    """Rewind a text whose rows are being read, and afterwards return to their place."""
    place = text.tell()
    rewind(text)
    yield
    text.seek(place)


def count_lines(text: TextIO) -> int:
    """Return about how many lines a text has, without decoding it."""
    with rewound(text):
        return sum(data.count(b"\n") for data in iter(lambda: text.buffer.read(1 << 20), b""))

"""CSV and TSV as Excel reads them."""

import codecs
import csv
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from typing import BinaryIO

from textcat.data.corpus import Cell
from textcat.writers.cells import Rows, as_text

# East Asian editions of Excel take the full-width signs too.
_FORMULA = re.compile(r"[\s\x00-\x1f]*[-=+@－＝＋＠]")
_ESCAPED = re.compile(f"'+{_FORMULA.pattern}")
_SIGNED_NUMBER = re.compile(r"[-+]([0-9]+([.,][0-9]+)*|\.[0-9]+)([eE][-+]?[0-9]+)?%?")


def write_csv(stream: BinaryIO, columns: Sequence[str], rows: Rows, delimiter: str = ",") -> None:
    text = codecs.getwriter("utf-8")(stream, "replace")
    # Without a byte-order mark, Excel assumes the system's legacy encoding. In a pipe, the mark
    # would only become part of the first column's name.
    if stream.seekable() and not stream.isatty():
        text.write("\ufeff")
    if delimiter == ";":
        rows = ([*map(_with_decimal_comma, row)] for row in rows)
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in chain([columns], rows))


def reversibly(cell: Cell) -> Cell:
    """The cell to write so that `unescaped` gives this one back, even if it looks escaped."""
    return f"'{cell}" if isinstance(cell, str) and _ESCAPED.match(cell) else cell


def unescaped(text: str) -> str:
    """A cell without the apostrophe that kept a spreadsheet from running it."""
    return text[1:] if _ESCAPED.match(text) else text


def _with_decimal_comma(cell: Cell) -> Cell:
    """Return a float with a decimal comma, and any other cell as it is.

    An Excel that separates by semicolons takes a point for a mark of thousands.
    """
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


def _inert(cell: Cell) -> Cell:
    """Return a cell that Excel cannot take for a formula, by putting an apostrophe first.

    CSV has no types, so nothing else marks text. Labels such as -1 need none.
    """
    if not isinstance(cell, str):
        if cell is None or type(cell) in (int, float, Decimal):
            return cell
        cell = as_text(cell)
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell

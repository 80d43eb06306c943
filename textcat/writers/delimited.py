"""CSV and TSV as Excel reads them, with every cell but a number in quotes.

The csv module writes the same bytes, but takes longer over a row than a linear model does.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain, pairwise, repeat
from typing import Any, BinaryIO

from textcat.data.corpus import Cell
from textcat.runtime.bundles import in_bundles
from textcat.writers.cells import Rows, as_text

_FLAGS = "false", "true"
# East Asian editions of Excel take the full-width signs too.
_FORMULA = re.compile(r"[\s\x00-\x1f]*[-=+@－＝＋＠]")
_JOINED_FORMULA = re.compile(r"\0[\s\x01-\x1f]*[-=+@－＝＋＠]")
_ESCAPED = re.compile(f"'+{_FORMULA.pattern}")
_SIGNED_NUMBER = re.compile(r"[-+]([0-9]+([.,][0-9]+)*|\.[0-9]+)([eE][-+]?[0-9]+)?%?")


def write_csv(stream: BinaryIO, columns: Sequence[str], rows: Rows, delimiter: str = ",") -> None:
    # Without a byte-order mark, Excel assumes the system's legacy encoding. In a pipe, the mark
    # would only become part of the first column's name.
    if stream.seekable() and not stream.isatty():
        stream.write(codecs.BOM_UTF8)
    bundles: Iterable[Sequence[Sequence[Cell]]] = in_bundles(rows)
    for bundle in chain([[columns]], bundles):
        cells, quotes = zip(
            *(_spelt(each, delimiter) for each in zip(*bundle, strict=True)), strict=True
        )
        between = [before + delimiter + after for before, after in pairwise(quotes)]
        # Each row is its first quote, and then each cell with what follows it.
        line = [quotes[0], *chain.from_iterable(zip(repeat(""), [*between, quotes[-1] + "\r\n"]))]
        pieces = line * len(bundle)
        for at, column in enumerate(cells):
            pieces[2 * at + 1 :: len(line)] = column
        stream.write("".join(pieces).encode("utf-8", "replace"))


def reversibly(cell: Cell) -> Cell:
    """The cell to write so that `unescaped` gives this one back, even if it looks escaped."""
    return f"'{cell}" if isinstance(cell, str) and _ESCAPED.match(cell) else cell


def unescaped(text: str) -> str:
    """A cell without the apostrophe that kept a spreadsheet from running it."""
    return text[1:] if _ESCAPED.match(text) else text


def _spelt(column: Sequence[Any], delimiter: str) -> tuple[Iterable[str], str]:
    """Return a column's cells as written, and any quote that must still go round each.

    A column of a single type takes a quicker way.
    """
    types = set(map(type, column))
    if types == {bool}:
        return map(_FLAGS.__getitem__, column), '"'
    if float in types and delimiter == ";":
        column = list(map(_with_decimal_comma, column))
    elif types <= {int, float}:
        return map(repr, column), ""
    if types == {str} and not _JOINED_FORMULA.search(joined := "\0" + "\0".join(column)):
        return [cell.replace('"', '""') for cell in column] if '"' in joined else column, '"'
    return map(_quoted, map(_inert, column)), ""


def _quoted(cell: Cell) -> str:
    is_number = cell is not None and not isinstance(cell, str)
    return str(cell) if is_number else '"' + as_text(cell).replace('"', '""') + '"'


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

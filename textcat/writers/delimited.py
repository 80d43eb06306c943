"""CSV as Excel reads it."""

import codecs
import csv
import re
from collections.abc import Sequence
from itertools import chain
from typing import BinaryIO

from textcat.writers.cells import Cell, Rows

# East Asian editions of Excel take the full-width signs too.
_FORMULA = re.compile(r"[\s\x00-\x1f]*[-=+@－＝＋＠]")
_SIGNED_NUMBER = re.compile(r"[-+][0-9]+([.,][0-9]+)?")


def write_csv(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    # Without a byte-order mark, Excel assumes the system's legacy encoding.
    text = codecs.getwriter("utf-8-sig")(stream, "replace")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in chain([columns], rows))


def _inert(cell: Cell) -> Cell:
    """CSV has no types, so only an apostrophe marks text. Labels such as -1 need none."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell

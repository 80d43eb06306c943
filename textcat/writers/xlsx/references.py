"""Ranges of cells, and their spelling as in `B2:D9`. Rows and columns count from 1."""

import re
from functools import cache
from typing import NamedTuple

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

_DIGITS = "0123456789"


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, reference: str) -> "Area":
        first, _, last = reference.partition(":")
        return cls(*position(first), *position(last or first))

    def __str__(self) -> str:
        return f"{letters(self.left)}{self.top}:{letters(self.right)}{self.bottom}"


def position(reference: str) -> tuple[int, int]:
    """Return a cell's row and column."""
    column = reference.rstrip(_DIGITS)
    return int(reference[len(column) :]), _column(column)


def letters(column: int) -> str:
    return str(xl_col_to_name(column - 1))


@cache
def _column(name: str) -> int:
    if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?", name):
        raise ValueError(f"{name!r} is not a column")
    return int(xl_cell_to_rowcol(f"{name.upper()}1")[1]) + 1

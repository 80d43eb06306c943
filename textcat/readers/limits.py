"""How much a file may take, checked before the memory is spent."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TextIO

from textcat.data.corpus import LONGEST_TEXT
from textcat.errors import DataError
from textcat.readers.table import Row, Table, cell_text
from textcat.runtime.memory import require_memory

_READ_AT_ONCE = 1 << 16
MOST_COLUMNS = 16_384
LONGEST_LINE = 4 * LONGEST_TEXT
"""Room for the longest text with its quotes doubled, and for the cells beside it."""

SPLIT_IT = "Split it, or use a sample of its rows."

# What CPython takes to hold a row with its place in a corpus, a filled cell, and any cell.
_ROW_BYTES, _VALUE_BYTES, _SLOT_BYTES = 250, 50, 8
_CHECK_EVERY = 32 << 20


class TooLargeError(DataError):
    """A file unpacks to more than the `max_bytes` that the caller set."""


@dataclass(frozen=True)
class SizeLimit:
    """Bounds a file's unpacked size by `max_bytes` if that is given, and by the free memory."""

    max_bytes: int | None

    def check(self, size: int, name: str) -> None:
        if self.max_bytes is not None and size > self.max_bytes:
            raise TooLargeError(
                f"{name} has more than {self.max_bytes:,} bytes once unpacked. {SPLIT_IT}"
            )

    def check_unpacking(self, size: int, name: str) -> None:
        """For bytes that are yet to be made. A plain file of any size can be streamed."""
        self.check(size, name)
        require_memory(2 * size, f"Unpacking {name}", SPLIT_IT)


FREE_MEMORY = SizeLimit(None)


def text_too_long(where: str) -> DataError:
    return DataError(
        f"{where} has a text of more than {LONGEST_TEXT:,} characters, which is the limit. "
        "Shorten it."
    )


def check_width(columns: int, name: str) -> None:
    if columns > MOST_COLUMNS:
        raise DataError(
            f"{name} has more than {MOST_COLUMNS:,} columns. Keep those of the text and the labels."
        )


def bounded_lines(text: TextIO, name: str, newline: str = "") -> Iterator[str]:
    """Return the lines, or raise at one that is too long. `newline` is as `text` has it."""

    def pieces() -> Iterator[list[str]]:
        number = 0
        while piece := text.read(_READ_AT_ONCE) + text.readline(LONGEST_LINE):
            lines = io.StringIO(piece, newline).readlines()
            number += len(lines)
            if len(lines[-1]) >= LONGEST_LINE:
                raise text_too_long(f"{name}, line {number},")
            yield lines

    return chain.from_iterable(pieces())


def load_rows(table: Table) -> list[Row]:
    """All the rows, unless the first ones show that the rest cannot fit in memory."""
    rows = []
    held = spelled = 0
    next_check = _CHECK_EVERY
    for row in table.rows:
        rows.append(row)
        lengths = [len(cell_text(cell)) for cell in (*row.cells, *row.overflow) if cell != ""]
        characters = sum(lengths)
        spelled += characters + len(lengths) + 1
        held += characters + _ROW_BYTES + _VALUE_BYTES * len(lengths) + _SLOT_BYTES * len(row.cells)
        if held > next_check:
            next_check = held + _CHECK_EVERY
            to_come = max(held * (table.size / spelled - 1), 4 * _CHECK_EVERY)
            require_memory(to_come, f"Reading {table.name}", SPLIT_IT)
    return rows

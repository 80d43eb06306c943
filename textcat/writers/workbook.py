"""Excel workbooks, in constant memory."""

import math
import warnings
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from textcat.errors import DataError, TextcatWarning
from textcat.writers.cells import Cell, Rows

_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767  # in UTF-16 code units
_LARGEST_EXACT = 10**15
_NARROWEST, _WIDEST = 10, 80  # in characters


def write_xlsx(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    if len(columns) > _MOST_COLUMNS:
        raise DataError(f"A worksheet holds only {_MOST_COLUMNS:,} columns. Write CSV instead.")
    with TemporaryDirectory(prefix="textcat-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        try:
            with Workbook(stream, options) as workbook:
                sheet = workbook.add_worksheet()
                sheet.set_row(0, None, workbook.add_format({"bold": True}))
                sheet.freeze_panes(1, 0)
                _fill(sheet, columns, rows)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps


def _fill(sheet: Worksheet, columns: Sequence[str], rows: Rows) -> None:
    widths, shortened, number = [len(name) for name in columns], 0, 0
    for column, name in enumerate(columns):
        _write_text(sheet, 0, column, _fitted(name))
    for number, row in enumerate(rows, 1):
        if number == _MOST_ROWS:
            raise DataError(f"A worksheet holds only {_MOST_ROWS:,} rows. Write CSV instead.")
        for column, cell in enumerate(row):
            if _is_exact_number(cell):
                sheet.write_number(number, column, cell)
            elif cell is not None:
                text = _fitted(whole := str(cell))
                _write_text(sheet, number, column, text)
                shortened += len(text) < len(whole)
                widths[column] = max(widths[column], len(text))
    sheet.autofilter(0, 0, number, len(columns) - 1)
    for column, width in enumerate(widths):
        sheet.set_column(column, column, min(max(width + 4, _NARROWEST), _WIDEST))
    if shortened:
        message = (
            f"A worksheet's cell holds {_LONGEST_CELL:,} characters, which cut {shortened:,} of "
            "the texts short. Write CSV to keep them whole."
        )
        warnings.warn(message, TextcatWarning, stacklevel=2)


def _is_exact_number(cell: Cell) -> bool:
    """Excel keeps 15 digits, which would change a long id, and has no NaN."""
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int) and abs(cell) < _LARGEST_EXACT


def _fitted(text: str) -> str:
    units = text[:_LONGEST_CELL].encode("utf-16-le", "replace")
    return units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore")


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup and copies it into the XML unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)

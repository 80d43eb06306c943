"""Excel workbooks, in constant memory."""

import datetime
import math
import warnings
from collections.abc import Sequence
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from textcat.data.corpus import Cell
from textcat.errors import DataError, TextcatWarning
from textcat.writers.cells import Rows, as_text

_MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767  # in UTF-16 code units
_LARGEST_EXACT = 10**15
_DATES = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}
_NARROWEST, _WIDEST = 10, 80  # in characters


def check_row_count(rows: int) -> None:
    if rows >= _MOST_ROWS:  # the header takes one
        raise DataError(f"A worksheet holds only {_MOST_ROWS:,} rows. Write CSV instead.")


def write_xlsx(stream: BinaryIO, columns: Sequence[str], rows: Rows, may_cut: bool = True) -> None:
    """Write the rows as a workbook.

    A text too long for a cell is cut with a warning, or without `may_cut` refused.
    """
    if len(columns) > MOST_COLUMNS:
        raise DataError(f"A worksheet holds only {MOST_COLUMNS:,} columns. Write CSV instead.")
    with TemporaryDirectory(prefix="textcat-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        try:
            with Workbook(stream, options) as workbook:
                sheet = workbook.add_worksheet()
                sheet.set_row(0, None, workbook.add_format({"bold": True}))
                sheet.freeze_panes(1, 0)
                dates = {
                    kind: workbook.add_format({"num_format": code}) for kind, code in _DATES.items()
                }
                _fill(sheet, columns, rows, dates, may_cut)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps


def _fill(
    sheet: Worksheet, columns: Sequence[str], rows: Rows, dates: dict[Any, Any], may_cut: bool
) -> None:
    widths, shortened, number = [len(name) for name in columns], 0, 0
    for column, name in enumerate(columns):
        _write_text(sheet, 0, column, fitted(name))
    for number, row in enumerate(rows, 1):
        check_row_count(number)
        for column, cell in enumerate(row):
            if isinstance(cell, bool):
                sheet.write_boolean(number, column, cell)
            elif is_exact_number(cell):
                sheet.write_number(number, column, cell)
            elif type(cell) in dates and _is_exact_date(cell):
                sheet.write_datetime(number, column, cell, dates[type(cell)])
                widths[column] = max(widths[column], len(str(cell)))
            elif cell is not None:
                text = fitted(whole := as_text(cell))
                if len(text) < len(whole) and not may_cut:
                    raise DataError(
                        f"Row {number + 1:,} of {columns[column]!r} is longer than the "
                        f"{_LONGEST_CELL:,} characters of a worksheet's cell. Write CSV instead."
                    )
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


def is_exact_number(cell: Cell) -> bool:
    """Return whether Excel holds the cell exactly as a number.

    It keeps 15 digits, which would change a long id, and has no NaN.
    """
    if isinstance(cell, float):
        return math.isfinite(cell)
    if isinstance(cell, Decimal):
        return cell.is_finite() and Decimal(repr(float(cell))) == cell
    return isinstance(cell, int) and abs(cell) < _LARGEST_EXACT


def _is_exact_date(cell: Any) -> bool:
    """Return whether Excel holds the date exactly.

    It has no time zones or microseconds, and miscounts the days up to March 1900.
    """
    is_plain = not getattr(cell, "tzinfo", None) and getattr(cell, "microsecond", 0) % 1000 == 0
    return bool(is_plain and cell.year > 1900)


def fitted(text: str) -> str:
    """Return as much of a text as a cell holds."""
    units = text[:_LONGEST_CELL].encode("utf-16-le", "replace")
    return units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore")


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup and copies it into the XML unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)

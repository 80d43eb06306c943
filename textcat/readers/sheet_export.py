"""A program that writes a workbook's sheets as JSON lines, within a bound on its own memory.

calamine lays a sheet out as a full rectangle, so a tiny file with cells in far corners asks for
gigabytes, and when Rust cannot allocate it aborts. Hence a process apart, which may safely die.

    python -m textcat.readers.sheet_export FOLDER MEMORY [SHEET] < WORKBOOK

The rows of the n-th sheet go to FOLDER/n, and a summary to standard output.
"""

import datetime
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from textcat.readers.ods_merges import Merge, ods_merges

_DIGITS_SHOWN = 15
_LARGEST_SPELLED_OUT = 1e21


def main(folder: str, memory: str, wanted: str | None = None) -> dict[str, Any]:
    _bound_memory(int(memory))
    sys.stdin.buffer.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    except PasswordError:
        return {"locked": True}
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    heights = {}
    merges = ods_merges(sys.stdin.buffer)
    for name in (visible or names) if wanted is None else _matching(names, wanted):
        heights[name] = 0
        with Path(folder, str(names.index(name))).open("w", encoding="ascii") as file:
            sheet = workbook.get_sheet_by_name(name)
            for row in _rows(sheet, sheet.merged_cell_ranges or merges.get(name, [])):
                heights[name] += 1
                file.write(f"{json.dumps(row)}\n")
    return {"names": names, "heights": heights}


def _bound_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A tighter limit stands already.
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _matching(names: list[str], wanted: str) -> list[str]:
    """The sheet with this name, or this name in another case, or this number."""
    return (
        [name for name in names if name == wanted]
        or [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        or [name for number, name in enumerate(names, start=1) if str(number) == wanted]
    )[:1]


def _rows(sheet: CalamineSheet, merged: list[Merge]) -> Iterator[tuple[int, list[object]]]:
    """The rows that hold anything, with the numbers that they are shown with."""
    if sheet.start is None:
        return
    left = sheet.start[1]
    # A cell merged down a column speaks for each of its rows, but only the first holds the value.
    merges: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, last_column) in merged:
        if column == last_column:
            merges.setdefault(top, []).append((column, bottom))
    carried: dict[int, tuple[int, object]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        if values.count("") == len(values):
            continue
        cells = [""] * left + [*map(_cell, values)]
        for column, (bottom, value) in carried.items():
            if index <= bottom:
                cells[column] = value
        for column, bottom in merges.get(index, []):
            if column < len(cells):
                carried[column] = bottom, cells[column]
        while cells and cells[-1] == "":
            cells.pop()
        yield index + 1, cells


def _cell(value: object) -> object:
    """As a spreadsheet shows it: 3 rather than 3.0, and 0.3 for 0.1 + 0.2."""
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _LARGEST_SPELLED_OUT:
            return int(Decimal(repr(value)))  # int(value) would make up the digits past the 17th
        return float(f"{value:.{_DIGITS_SHOWN}g}")
    if isinstance(value, datetime.date | datetime.time):
        return {"type": type(value).__name__, "iso": value.isoformat()}
    return value if isinstance(value, str | int) else str(value)


if __name__ == "__main__":
    json.dump(main(*sys.argv[1:]), sys.stdout)

"""Read one sheet of an Excel or OpenDocument workbook."""

import datetime
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from textcat.data.corpus import Cell
from textcat.display.wording import enumerated, how_to_pass
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.archives import Member
from textcat.readers.header import NumberedCells, distinct_names, find_header
from textcat.readers.limits import SizeLimit
from textcat.readers.originals import SheetOriginal
from textcat.readers.source import peek
from textcat.readers.table import Notes, Row, Table, cell_text
from textcat.runtime.memory import available_memory

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin"}
_OPEN_DOCUMENT_PARTS = {"content.xml", "META-INF/manifest.xml"}
# What an honest workbook may need: a start, and so much more for each unpacked byte.
_BASE_MEMORY, _MEMORY_PER_BYTE = 256 << 20, 30
_BASE_SECONDS, _BYTES_PER_SECOND = 60, 500_000
_OUT_OF_ROOM = re.compile(rb"MemoryError|memory allocation|limit exceeded")
_DECODER = json.JSONDecoder(
    object_hook=lambda moment: getattr(datetime, moment["type"]).fromisoformat(moment["iso"])
)


def is_spreadsheet(stream: IO[bytes], members: list[Member] | None) -> bool:
    if members is None:
        return peek(stream, len(_COMPOUND_FILE)) == _COMPOUND_FILE
    paths = {member.path for member in members}
    return bool(paths & _WORKBOOK_PARTS) or paths >= _OPEN_DOCUMENT_PARTS


def read_spreadsheet(
    stream: IO[bytes],
    size: int,
    name: str,
    sheet: str | None,
    expected: Collection[str],
    limit: SizeLimit,
    stack: ExitStack,
) -> Table:
    """The sheet that is named, or else the first that looks like the data. `size` is unpacked."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="textcat-")))
    summary = _export(stream, size, name, sheet, folder)
    titles: list[str] = summary["names"]
    if sheet is not None and not summary["heights"]:
        raise DataError(f"{name} has no sheet {sheet!r}. Its sheets are {enumerated(titles)}.")
    limit.check(sum(file.stat().st_size for file in folder.iterdir()), name)
    heights = {title: height for title, height in summary["heights"].items() if height}
    if not heights:
        return Table(name if sheet is None else f"sheet {sheet!r} of {name}", [], iter(()), Notes())

    def table(title: str, files: ExitStack) -> tuple[Table, int | None]:
        place = f"sheet {title!r} of {name}" if len(titles) > 1 else name
        return _table(folder / str(titles.index(title)), place, expected, files)

    def promise(title: str) -> tuple[bool, ...]:
        with ExitStack() as files:
            columns = table(title, files)[0].columns
        return _promise(columns, heights[title] / max(heights.values()), expected)

    best = max(heights, key=promise) if len(heights) > 1 else next(iter(heights))
    chosen, header_row = table(best, stack)
    if others := [title for title in heights if title != best]:
        chosen.notes.add(
            f"Read the sheet {best!r}, not {enumerated(others, 'or')}. "
            f"To change that, use {how_to_pass('sheet')}."
        )
    # A sheet that was not read may hold anything.
    rest = [title for title in titles if title != best and summary["heights"].get(title, 1)]
    xlsx = stream if _is_xlsx(stream) else None
    return replace(chosen, original=SheetOriginal(xlsx, best, header_row, rest))


def _is_xlsx(stream: IO[bytes]) -> bool:
    """Whether it is a plain workbook. Excel refuses a template or macros under the name xlsx."""
    with suppress(zipfile.BadZipFile, zlib.error, KeyError), zipfile.ZipFile(stream) as archive:
        return b"spreadsheetml.sheet.main+xml" in archive.read("[Content_Types].xml")
    return False


def _promise(columns: Collection[str], share: float, expected: Collection[str]) -> tuple[bool, ...]:
    """Ranks a sheet of data above a cover page, a legend of labels or a pivot table."""
    has_expected = {*map(names.name_key, expected)} <= {*map(names.name_key, columns)}
    names_text = any(map(names.as_text, columns))
    return has_expected, share >= 0.2 and (names_text or len(columns) > 1), names_text, share >= 0.5


def _export(stream: IO[bytes], size: int, name: str, sheet: str | None, folder: Path) -> Any:
    memory = min(_BASE_MEMORY + _MEMORY_PER_BYTE * size, available_memory())
    command = [sys.executable, "-P", "-m", "textcat.readers.sheet_export", str(folder), str(memory)]
    stream.flush()
    try:
        run = subprocess.run(
            command if sheet is None else [*command, sheet.replace("\0", "")],
            stdin=stream,
            capture_output=True,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "RUST_BACKTRACE": "0"},
            timeout=_BASE_SECONDS + size / _BYTES_PER_SECOND,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise DataError(f"{name} takes too long to read. Save the sheet as CSV.") from error
    if run.returncode == -signal.SIGABRT or _OUT_OF_ROOM.search(run.stderr):
        raise DataError(
            f"{name} has a sheet too large to read in {memory / 1e9:.1f} GB of memory. Delete any "
            f"stray cells far below or beside the table, or name one with {how_to_pass('sheet')}."
        )
    if run.returncode:
        reason = run.stderr.decode(errors="replace").strip().rpartition("\n")[2].partition(": ")[2]
        raise DataError(
            f"{name} is damaged, or not a workbook ({reason:.100}). Save it as xlsx or CSV."
        )
    summary = json.loads(run.stdout)
    if "locked" in summary:
        raise DataError(f"{name} has a password. Save it again without one.")
    return summary


def _table(
    path: Path, name: str, expected: Collection[str], stack: ExitStack
) -> tuple[Table, int | None]:
    """Return a sheet's table, and the number of its header's row.

    The header is found as in delimited text, and then numbers and dates get their types back.
    """
    lines = stack.enter_context(path.open(encoding="ascii"))
    typed: deque[tuple[int, list[Cell]]] = deque()

    def grid() -> Iterator[NumberedCells]:
        for number, cells in map(_DECODER.decode, lines):
            typed.append((number, cells))
            yield number, [*map(cell_text, cells)]

    def retyped(row: Row) -> Row:
        while (original := typed.popleft())[0] != row.number:
            pass
        cells = original[1][: len(row.cells)]
        return row._replace(cells=[*cells, *row.cells[len(cells) :]])

    notes = Notes()
    columns, rows = find_header(grid(), notes, expected)
    header_row = next((number for number, cells in typed if _spells(cells, columns)), None)
    # Cells spill past the last column where a spreadsheet opened a CSV file with bad quotes.
    size = path.stat().st_size
    return Table(name, columns, map(retyped, rows), notes, delimiter=",", size=size), header_row


def _spells(cells: list[Cell], columns: list[str]) -> bool:
    """Whether these are the cells that the columns were named after."""
    texts = [*map(cell_text, cells), *[""] * len(columns)][: len(columns)]
    return any(map(str.strip, texts)) and distinct_names(texts) == columns

"""Copy a workbook's zip, with one sheet and its table widened."""

import posixpath
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO, BinaryIO
from xml.dom import minidom
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from textcat.errors import DataError
from textcat.writers.workbook import MOST_COLUMNS
from textcat.writers.xlsx.references import Area, letters
from textcat.writers.xlsx.sheet import NumberedCells, Rewrite, UsedCells

_WORKBOOK = "xl/workbook.xml"
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError)
_BAD_XML = (ExpatError, ElementTree.ParseError, LookupError, ValueError)
# More than the new cells add to a sheet of a million rows.
_MOST_GROWTH = 1 << 30


class WidenedWorkbook:
    """A workbook with more columns: the first free ones to the right of a sheet's table."""

    def __init__(
        self,
        xlsx: IO[bytes],
        name: str,
        title: str,
        header_row: int | None,
        width: int,
        added: Sequence[str],
    ) -> None:
        """Find room for the `added` columns beside the first `width` of the sheet `title`.

        `name` is what messages call the sheet.
        """
        self._name = name
        self._header = [(header_row, added)] if header_row else []
        self._archive = zipfile.ZipFile(xlsx)
        self._parts = {_key(info.filename): info for info in self._archive.infolist()}
        self._changed: dict[str, bytes] = {}
        self.warnings: list[str] = []
        try:
            self._sheet = self._sheet_part(title)
            with self._open(self._sheet) as part:
                self._usage = UsedCells(part, header_row)
            links = self._links(self._sheet).values()
            paths = [path for kind, path in links if kind.endswith("/table")]
            tables = {path: minidom.parse(self._open(path)) for path in paths}
            self._columns = self._room(width, len(added))
            self._filter = self._usage.filter and self._widened(self._usage.filter, "filter")
            for path, table in tables.items():
                self._widen_table(path, table, added)
        except DataError:
            raise
        except (*_BAD_ZIP, *_BAD_XML) as error:
            raise self._damaged(error) from error
        if not header_row:
            named = zip(map(letters, self._columns), added, strict=True)
            self.warnings.append(
                "The sheet has no header, so the new columns have no names: "
                f"{', '.join(f'{column} is {name}' for column, name in named)}."
            )
        if any(path.startswith("_xmlsignatures/") for path in self._parts):
            self.warnings.append("The workbook's signature no longer holds. Sign it again.")

    def write(self, stream: BinaryIO, rows: Iterator[NumberedCells]) -> None:
        """Write the copy. `rows` gives row numbers, in order, each with its new cells."""
        rewrite = Rewrite(self._usage, self._columns, chain(self._header, rows), self._filter)
        try:
            with zipfile.ZipFile(stream, "w") as copy:
                for path, info in self._parts.items():
                    entry = zipfile.ZipInfo(info.filename, info.date_time)
                    entry.compress_type = zipfile.ZIP_DEFLATED
                    # This only decides on Zip64, which some programs refuse in a small file.
                    entry.file_size = info.file_size + _MOST_GROWTH
                    with self._open(path) as part, copy.open(entry, "w") as output:
                        if path == self._sheet:
                            rewrite.copy(part, output)
                        elif path in self._changed:
                            output.write(self._changed[path])
                        else:
                            shutil.copyfileobj(part, output)
        except _BAD_ZIP as error:
            raise self._damaged(error) from error
        if rewrite.waiting:
            raise self._damaged(f"row {rewrite.waiting[0]:,} is out of order")

    def _room(self, width: int, count: int) -> range:
        for first in range(width + 1, MOST_COLUMNS - count + 2):
            if self._usage.taken.isdisjoint(columns := range(first, first + count)):
                return columns
        raise DataError(
            f"{self._name} has no room for {count} more columns, as a worksheet holds only "
            f"{MOST_COLUMNS:,}. Write CSV instead."
        )

    def _widened(self, area: Area, what: str, can_grow: bool = True) -> Area | None:
        """Return a filter's or a table's area with the new columns, if they can join it.

        Sorting moves only the cells inside, which would part the rows from their new cells.
        """
        if area.left >= self._columns.start or area.bottom < self._usage.top:
            return None
        adjoins = area.top == self._usage.header_row and area.right + 1 == self._columns.start
        if can_grow and adjoins:
            return area._replace(right=self._columns[-1])
        if area.right < self._columns[-1]:
            self.warnings.append(
                f"The new columns are outside the {what} at {area}. Extend it to column "
                f"{letters(self._columns[-1])} before sorting."
            )
        return None

    def _widen_table(self, path: str, document: minidom.Document, added: Sequence[str]) -> None:
        [table] = document.getElementsByTagNameNS("*", "table")[:1]
        # A query owns its table's columns, and a row of totals may hold only what they declare.
        is_plain = (
            table.getAttribute("tableType") in ("", "worksheet")
            and table.getAttribute("totalsRowCount") in ("", "0")
            and table.getAttribute("headerRowCount") != "0"
        )
        if not (area := self._widened(Area.of(table.getAttribute("ref")), "table", is_plain)):
            return
        for element in (table, *table.getElementsByTagNameNS("*", "autoFilter")):
            element.setAttribute("ref", str(area))
        [parent] = table.getElementsByTagNameNS("*", "tableColumns")
        columns = parent.getElementsByTagNameNS("*", "tableColumn")
        last_id = max(int(column.getAttribute("id")) for column in columns)
        for id, name in enumerate(added, start=last_id + 1):
            column = parent.appendChild(document.createElement(columns[0].tagName))
            column.setAttribute("id", str(id))
            column.setAttribute("name", name)
        parent.setAttribute("count", str(len(columns) + len(added)))
        self._changed[path] = document.toxml("UTF-8")

    def _sheet_part(self, title: str) -> str:
        sheets = ElementTree.parse(self._open(_WORKBOOK)).iterfind("{*}sheets/{*}sheet")
        sheet = {each.get("name"): each for each in sheets}[title]
        [id] = (value for key, value in sheet.items() if key.endswith("}id"))
        return self._links(_WORKBOOK)[id][1]

    def _links(self, path: str) -> dict[str, tuple[str, str]]:
        """Return the type and the path of each part that a part refers to, by id."""
        folder, file = posixpath.split(path)
        if (listing := f"{folder}/_rels/{file}.rels") not in self._parts:
            return {}
        links = (link.attrib for link in ElementTree.parse(self._open(listing)).getroot())
        return {
            link["Id"]: (link["Type"], _key(posixpath.join(folder, link.get("Target", ""))))
            for link in links
        }

    def _open(self, path: str) -> IO[bytes]:
        return self._archive.open(self._parts[path])

    def _damaged(self, reason: object) -> DataError:
        return DataError(
            f"Cannot add columns to {self._name}, which is damaged ({reason!s:.100}). "
            "Save it again from a spreadsheet program, or write CSV instead."
        )


def _key(path: str) -> str:
    """Return a part's path in one spelling. The format ignores letter case."""
    return posixpath.normpath(path.replace("\\", "/")).lstrip("/").lower()

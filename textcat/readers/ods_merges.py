"""Find the merged cells of an OpenDocument spreadsheet, which calamine does not report."""

import zipfile
from typing import IO
from xml.parsers import expat

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of the first cell and of the last, counted from 0."""

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "


def ods_merges(stream: IO[bytes]) -> dict[str, list[Merge]]:
    """Return each sheet's cells that span several rows. Any other format gives nothing."""
    sheets: dict[str, list[Merge]] = {}
    merges: list[Merge] = []
    row = next_row = column = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal merges, row, next_row, column

        def number_of(what: str) -> int:
            return int(attributes.get(f"{_TABLE}number-{what}", 1))

        match tag.removeprefix(_TABLE):
            case "table":
                merges, next_row = sheets.setdefault(attributes.get(f"{_TABLE}name", ""), []), 0
            case "table-row":
                row, next_row, column = next_row, next_row + number_of("rows-repeated"), 0
            case "table-cell" | "covered-table-cell":
                if (height := number_of("rows-spanned")) > 1:
                    last = row + height - 1, column + number_of("columns-spanned") - 1
                    merges.append(((row, column), last))
                column += number_of("columns-repeated")

    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            if "content.xml" in archive.namelist():
                parser = expat.ParserCreate(namespace_separator=" ")
                parser.StartElementHandler = start
                parser.ParseFile(archive.open("content.xml"))
    return sheets

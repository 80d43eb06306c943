"""Two passes over a worksheet's XML, in constant memory: one finds room, and one adds cells."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from textcat.data.corpus import Cell
from textcat.writers.cells import as_text
from textcat.writers.workbook import fitted, is_exact_number
from textcat.writers.xlsx.references import Area, letters, position

NumberedCells = tuple[int, Sequence[Cell]]
_Attributes = dict[str, str]

_WIDTH = "18"  # in characters
# What XML cannot hold, and text that would be mistaken for the escape of it.
_UNSPELLABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_NEEDS_QUOTING = re.compile('[&<>"\t\n\r]')


class _Pass:
    """Keeps the row and column, which a file may leave out where they are the next ones."""

    row = column = 0

    def start(self, tag: str, name: str, attributes: _Attributes) -> None:
        raise NotImplementedError

    def parser(self) -> expat.XMLParserType:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        return parser

    def _start(self, tag: str, attributes: _Attributes) -> None:
        name = tag.rpartition(":")[2]
        if name == "c":
            at = attributes.get("r")
            self.row, self.column = position(at) if at else (self.row, self.column + 1)
        elif name == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        self.start(tag, name, attributes)


class UsedCells(_Pass):
    """What is in use on a sheet, from its header down."""

    def __init__(self, part: IO[bytes], header_row: int | None) -> None:
        self.header_row = header_row
        self.top = header_row or 1
        self.taken: set[int] = set()
        """The columns with a value, a formula, a link or a merged cell."""
        self.header_styles: dict[int, str] = {}
        self.column_formats: list[tuple[int, int, _Attributes]] = []
        self.filter: Area | None = None
        self._in_cells = False
        parser = self.parser()
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.ParseFile(part)

    def start(self, tag: str, name: str, attributes: _Attributes) -> None:
        if name == "c":
            self._in_cells = self.row >= self.top
            if self.row == self.header_row and "s" in attributes:
                self.header_styles[self.column] = attributes["s"]
        elif name in ("v", "f", "is"):
            if self._in_cells:
                self.taken.add(self.column)
        else:
            self._in_cells = False
            if name == "col":
                span = int(attributes["min"]), int(attributes["max"])
                self.column_formats.append((*span, attributes))
            elif name in ("mergeCell", "hyperlink", "autoFilter") and "ref" in attributes:
                self._note_area(name, attributes["ref"])

    def _note_area(self, name: str, reference: str) -> None:
        with suppress(ValueError):  # whole rows or columns, as in A:C
            area = Area.of(reference)
            if name == "autoFilter":
                self.filter = self.filter or area
            elif area.bottom >= self.top:
                self.taken.update(range(area.left, area.right + 1))

    def _refuse_doctype(self, *declaration: object) -> None:
        raise ValueError("a sheet declares a document type")


class Rewrite(_Pass):
    """Copies a sheet, with cells for some rows put into `columns`, which hold no values yet."""

    def __init__(
        self, usage: UsedCells, columns: range, rows: Iterator[NumberedCells], filter: Area | None
    ) -> None:
        self._usage = usage
        self._columns = columns
        self._letters = [*map(letters, columns)]
        self._rows = rows
        self._filter = filter
        self.waiting = next(rows, None)
        """The next row to be given its cells. None once all have them."""
        self._pieces = ['<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n']
        self._prefix = ""
        self._filled_row = self._depth = 0
        self._dropped_at = 0  # the depth of an element that is being left out

    def copy(self, part: IO[bytes], output: IO[bytes]) -> None:
        parser = self.parser()
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        while True:
            data = part.read(1 << 16)
            parser.Parse(data, not data)
            output.write("".join(self._pieces).encode())
            self._pieces.clear()
            if not data:
                return

    def start(self, tag: str, name: str, attributes: _Attributes) -> None:
        self._depth += 1
        if name == "c":
            if self.column >= self._columns.start:
                self._add_cells()
                attributes["r"] = f"{letters(self.column)}{self.row}"
                if self.row == self._filled_row and self.column in self._columns:
                    self._dropped_at = self._depth
        elif name == "row":
            attributes.pop("spans", None)  # an optional hint, which would now be wrong
        elif self._depth == 2:
            self._change_section(tag, name, attributes)
        if not self._dropped_at:
            self._pieces.append(_opening(tag, attributes))

    def _change_section(self, tag: str, name: str, attributes: _Attributes) -> None:
        if name == "dimension":
            with suppress(KeyError, ValueError):  # only a hint, which some programs misspell
                area = Area.of(attributes["ref"])
                attributes["ref"] = str(area._replace(right=max(area.right, self._columns[-1])))
        elif name == "cols":
            self._dropped_at = self._depth
        elif name == "sheetData":
            self._prefix = tag.removesuffix(name)
            self._add_column_formats()
        elif name == "autoFilter" and self._filter:
            attributes["ref"] = str(self._filter)

    def _end(self, tag: str) -> None:
        if not self._dropped_at:
            if self._depth == 3 and tag == f"{self._prefix}row":
                self._add_cells()
            self._pieces.append(f"</{tag}>")
        elif self._dropped_at == self._depth:
            self._dropped_at = 0
        self._depth -= 1

    def _text(self, text: str) -> None:
        if not self._dropped_at:
            self._pieces.append(escape(text).replace("\r", "&#13;"))

    def _add_column_formats(self) -> None:
        """Make the new columns wide and visible, and leave the others as they were."""
        first, last = self._columns[0], self._columns[-1]
        spans = [(first, last, {"width": _WIDTH, "customWidth": "1"})]
        for left, right, format in self._usage.column_formats:
            spans += [(left, min(right, first - 1), format), (max(left, last + 1), right, format)]
        tag = f"{self._prefix}col"
        self._pieces.append(f"<{tag}s>")
        for left, right, format in sorted(spans, key=lambda span: span[0]):
            if left <= right:
                attributes = format | {"min": str(left), "max": str(right)}
                self._pieces.append(f"{_opening(tag, attributes)}</{tag}>")
        self._pieces.append(f"</{tag}s>")

    def _add_cells(self) -> None:
        if not self.waiting or self.waiting[0] != self.row:
            return
        style = self._usage.header_styles.get(self._columns.start - 1)
        for column, cell in zip(self._letters, self.waiting[1], strict=True):
            attributes = {"r": f"{column}{self.row}"}
            if style and self.row == self._usage.header_row:
                attributes["s"] = style
            if cell is not None:
                self._pieces.append(_cell(self._prefix, attributes, cell))
        self._filled_row, self.waiting = self.row, next(self._rows, None)


def _opening(tag: str, attributes: _Attributes) -> str:
    for name, value in attributes.items():
        # quoteattr is slow, and seldom needed.
        tag += f" {name}=" + (quoteattr(value) if _NEEDS_QUOTING.search(value) else f'"{value}"')
    return f"<{tag}>"


def _cell(x: str, attributes: _Attributes, cell: Cell) -> str:
    """Return a cell's XML, with the namespace prefix `x`. An inline string is never a formula."""
    if isinstance(cell, bool):
        kind, value = "b", f"<{x}v>{cell:d}</{x}v>"
    elif is_exact_number(cell):
        kind, value = "n", f"<{x}v>{cell}</{x}v>"
    else:
        text = _UNSPELLABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", fitted(as_text(cell)))
        kind, value = (
            "inlineStr",
            f'<{x}is><{x}t xml:space="preserve">{escape(text)}</{x}t></{x}is>',
        )
    return f"{_opening(f'{x}c', attributes | {'t': kind})}{value}</{x}c>"

"""Read JSON objects: one a line, or in an array.

The `json` module parses each record. ijson, which could stream them, refuses NaN and trailing
commas, and the JSON5 libraries either read 1.10 as 1.1 or are hundreds of times slower.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TextIO

from textcat.data.corpus import LONGEST_TEXT
from textcat.display.wording import enumerated, how_to_pass
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.header import distinct_names
from textcat.readers.limits import SPLIT_IT, check_width, text_too_long
from textcat.readers.table import Notes, Row, Table
from textcat.runtime.memory import require_memory

_Objects = Iterator[tuple[int, dict[str, Any]]]

# What may stand between objects: space, commas, comment lines and a pasted code fence.
_GAP = r"(?:[\s,\ufeff]|(?://|```)[^\r\n]*+)*+"
_BETWEEN_VALUES = re.compile(_GAP)
_ARRAY_START = re.compile(rf"{_GAP}\[")
_JSON_START = re.compile(rf'{_GAP}(?:\{{\s*["\'}}]|\[\s*(?:[{{\]"]|\[\s*["\[\d]))')
_READ_SIZE = 1 << 20
_DEEPEST = 64
_MOST_STRAY_COMMAS = 20  # in one value, which is parsed anew for each
_TRAILING_COMMA = re.compile(r",(?=\s*[\]}])")
_LONGEST_STRING = len(r"\ud83d\ude21") * LONGEST_TEXT
_MEMORY_PER_CHARACTER = 10

# Decimal keeps 1.10 apart from 1.1. NaN is how Python and pandas write a missing value.
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None, strict=False)


def is_json(head: str) -> bool:
    return _JSON_START.match(head) is not None


def read_json(text: TextIO, name: str, notes: Notes, sheet: str | None = None) -> Table:
    """Return a table with a column for every key. The text is read once more to find the keys."""
    keys: dict[str, Any] = {}
    for _, record in _records(text, name, sheet):
        keys |= record
        check_width(len(keys), name)
    columns = list(keys)
    rows = (
        Row(number, [*map(record.get, columns)]) for number, record in _records(text, name, sheet)
    )
    return Table(name, columns, rows, notes)


def _records(text: TextIO, name: str, sheet: str | None) -> _Objects:
    objects = _Scanner(text, name).objects()
    first = list(islice(objects, 2))
    if len(first) == 1 and (inner := _records_inside(first[0][1], name, sheet)):
        return enumerate(inner, start=1)
    if sheet is not None:
        raise DataError(f"{name} has no list called {sheet!r}. Leave out {how_to_pass('sheet')}.")
    return chain(first, objects)


def _records_inside(document: dict[str, Any], name: str, sheet: str | None) -> list[dict[str, Any]]:
    """Return the rows inside an object such as {"data": [rows]} or one from pandas, or else []."""
    lists = _lists_of_records(document)
    if sheet is not None:
        return lists.get(sheet, [])
    # A help desk's reply lists its users and groups beside its tickets.
    likely = [key for key in lists if any(map(names.as_text, lists[key][0]))] or list(lists)
    if len(likely) == 1:
        return lists[likely[0]]
    if len(set(map(len, lists.values()))) > 1 and not any(map(names.as_text, document)):
        raise DataError(
            f"{name} holds several lists of records: {enumerated(lists)}. "
            f"Choose one with {how_to_pass('sheet')}."
        )
    if isinstance(document.get("columns"), list) and _is_list_of(list, document.get("data")):
        columns = distinct_names(map(str, document["columns"]))
        return [dict(zip(columns, row, strict=False)) for row in document["data"]]
    if not all(isinstance(value, list | dict) for value in document.values()):
        return []
    if _is_keyed_by_row(document):
        return [{"id": key, **record} for key, record in document.items()]
    keys = [set(column) for column in document.values() if isinstance(column, dict)]
    if len(keys) > 1 and not set.intersection(*keys):
        return []  # one nested record, since columns would have rows in common
    rows: dict[object, dict[str, Any]] = {}
    for heading, column in document.items():
        for key, cell in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(key, {})[heading] = cell
    return list(rows.values())


def _lists_of_records(document: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Return the outermost lists of objects, which an API may wrap as in {"hits": {"hits": []}}."""
    level = {"": document}
    while level:
        values = {f"{at}{key}": each[key] for at, each in level.items() for key in each}
        if lists := {path: value for path, value in values.items() if _is_list_of(dict, value)}:
            return lists
        level = {f"{path}.": value for path, value in values.items() if isinstance(value, dict)}
    return {}


def _is_keyed_by_row(document: dict[str, Any]) -> bool:
    """Whether an object is like {row id: {column: cell}}, rather than {column: {row id: cell}}."""
    if not _is_list_of(dict, list(document.values())) or any(map(names.as_text, document)):
        return False
    first = next(iter(document.values()))
    return any(map(names.as_text, first)) or (
        all(map(str.isdigit, document)) and not all(map(str.isdigit, first))
    )


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        level = [
            item
            for parent in level
            if isinstance(parent, dict | list)
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(item, dict | list)
        ]
        if not level:
            return False
    return True


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and {*map(type, value)} == {kind}


class _Scanner:
    """Decodes one value at a time from a window on the text, so an array may be any size."""

    def __init__(self, text: TextIO, name: str) -> None:
        text.seek(0)
        self._text = text
        self._name = name
        self._window = text.read(_READ_SIZE)
        self._line_end = "\n" if "\n" in self._window or "\r" not in self._window else "\r"
        self._position = 0
        self._line = 1

    def objects(self) -> _Objects:
        """Yield each object with its line number, or its position from 1 if in an array."""
        if not (opening := _ARRAY_START.match(self._window)):
            while self._next_character():
                yield self._line, self._object()
            return
        self._advance(opening.end())
        place = 0
        while (character := self._next_character()) != "]":
            if not character:
                raise self._error("the array is never closed, so the file seems cut short")
            place += 1
            yield place, self._object()
        self._advance(self._position + 1)
        if self._next_character():
            raise self._error("there is more after the end of the array")

    def _next_character(self) -> str:
        """Skip the gap between two values, and return the next character, or "" at the end."""
        while True:
            gap = _BETWEEN_VALUES.match(self._window, self._position)
            end = gap.end() if gap else self._position
            if end + len("```") < len(self._window) or not self._extend():
                self._advance(end)
                return self._window[end : end + 1]

    def _object(self) -> dict[str, Any]:
        commas_dropped = 0
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
                break
            except json.JSONDecodeError as error:
                if commas_dropped < _MOST_STRAY_COMMAS and self._drop_trailing_comma(error.pos):
                    commas_dropped += 1
                    continue
                in_string = error.msg.startswith("Unterminated")
                if in_string and len(self._window) - error.pos > _LONGEST_STRING:
                    raise text_too_long(f"{self._name}, line {self._line},") from error
                at_edge = in_string or error.pos > len(self._window) - 16
                if not (at_edge and self._extend()):
                    problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                    raise self._error(f"the record is not valid JSON ({problem})") from error
            except (RecursionError, ArithmeticError, ValueError) as error:
                raise self._error("a value is nested too deeply, or is too large") from error
        if not isinstance(value, dict):
            raise self._error("the record is not an object")
        brackets = sum(self._window.count(bracket, self._position, end) for bracket in "[{")
        if brackets > _DEEPEST and _is_too_deep(value):
            raise self._error(f"a value is nested too deeply (the limit is {_DEEPEST} levels)")
        self._advance(end)
        return value

    def _drop_trailing_comma(self, fault: int) -> bool:
        """Blank the comma of `{"a": 1,}` if it caused the error at `fault`; return whether so."""
        comma = self._window.rfind(",", self._position, fault + 1)
        if comma < 0 or self._window[comma + 1 : fault].strip():
            return False
        if not _TRAILING_COMMA.match(self._window, comma):
            return False
        self._window = f"{self._window[:comma]} {self._window[comma + 1 :]}"
        return True

    def _advance(self, position: int) -> None:
        self._line += self._window.count(self._line_end, self._position, position)
        self._position = position

    def _extend(self) -> bool:
        """Read more text into the window, and return whether there was any."""
        unparsed = len(self._window) - self._position
        require_memory(2 * unparsed * _MEMORY_PER_CHARACTER, f"Reading {self._name}", SPLIT_IT)
        # Doubling what is unparsed keeps the time linear for a huge value.
        more = self._text.read(max(_READ_SIZE, unparsed))
        if more:
            self._window = self._window[self._position :] + more
            self._position = 0
        return bool(more)

    def _error(self, problem: str) -> DataError:
        return DataError(
            f"{self._name}, line {self._line}: {problem}. "
            'Each record should look like {"text": "...", "label": "..."}.'
        )

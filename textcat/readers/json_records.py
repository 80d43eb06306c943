"""Read JSON objects: one a line, which are streamed, or in a document, which is parsed whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TextIO

from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.header import distinct_names
from textcat.readers.limits import bounded_lines, check_width
from textcat.readers.table import Notes, Row, Table
from textcat.runtime.memory import require_memory

_Objects = Iterator[tuple[int, dict[str, Any]]]

# What may stand between objects: space, commas, comment lines and a pasted code fence.
_GAP = re.compile(r"(?:[\s,\ufeff]|(?://|```)[^\r\n]*+)*+")
_JSON_START = re.compile(rf'{_GAP.pattern}(?:\{{\s*["\'}}]|\[\s*(?:[{{\]"]|\[\s*["\[\d]))')
# The parsers that allow these commas refuse half an emoji ("\ud83d"), or read 1.10 as 1.1.
_TRAILING_COMMA = re.compile(r",(?=\s*[\]}])")
_KEPT_OR_COMMA = re.compile(rf'("(?:[^"\\]++|\\.)*+"?|//[^\r\n]*)|{_TRAILING_COMMA.pattern}', re.S)
_DEEPEST = 64
_MEMORY_PER_BYTE = 12

# Decimal keeps 1.10 apart from 1.1. NaN is how Python and pandas write a missing value.
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None, strict=False)


def is_json(head: str) -> bool:
    """Whether a file that starts with `head` is JSON."""
    return _JSON_START.match(head) is not None


def read_json(text: TextIO, size: int, name: str, notes: Notes) -> Table:
    """Return a table with a column for every key, from a file of `size` bytes."""
    if _is_lines(text, name):
        passes = _lines(text, name), _lines(text, name)
    else:
        advice = "Save it as JSON lines, one object a line, or split it."
        require_memory(size * _MEMORY_PER_BYTE, f"Reading {name}", advice)
        text.seek(0)
        objects = list(_objects(text.read(), name))
        passes = iter(objects), iter(objects)
    keys: dict[str, Any] = {}
    for _, record in _records(passes[0]):
        keys |= record
        check_width(len(keys), name)
    columns = list(keys)
    rows = (Row(number, [*map(record.get, columns)]) for number, record in _records(passes[1]))
    return Table(name, columns, rows, notes)


def _is_lines(text: TextIO, name: str) -> bool:
    """Whether the first line with a value on it holds a whole object."""
    text.seek(0)
    with suppress(DataError):
        for line in bounded_lines(text, name):
            if start := _GAP.sub("", line, count=1):
                return start[0] == "{" and any(_objects(line, name))
    return False


def _lines(text: TextIO, name: str) -> _Objects:
    text.seek(0)
    for number, line in enumerate(bounded_lines(text, name), start=1):
        yield from _objects(line.rstrip(), name, number)


def _objects(source: str, name: str, line: int | None = None) -> _Objects:
    """Yield the objects of one numbered line, or of a whole document.

    Each comes with its line number, or with its position from 1 if the document is an array.
    """
    if _TRAILING_COMMA.search(source):
        source = _KEPT_OR_COMMA.sub(r"\1", source)
    line_end = "\n" if "\n" in source else "\r"
    number, start, end, is_array = line or 1, 0, 0, False
    while (gap := _GAP.match(source, end)) and gap.end() < len(source):
        number += source.count(line_end, start, gap.end())
        start = gap.end()
        if is_array:
            raise _error(name, number, "there is more after the end of the array")
        is_array = not (line or end) and source[start] == "["
        try:
            value, end = _DECODER.raw_decode(source, start)
        except json.JSONDecodeError as error:
            fault = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            problem = f"the record is not valid JSON ({fault})"
            if is_array and error.pos == len(source):
                problem = "the array is never closed, so the file seems cut short"
            number += source.count(line_end, start, error.pos)
            raise _error(name, number, problem) from error
        except (RecursionError, ArithmeticError, ValueError) as error:
            raise _error(name, number, "a value is nested too deeply, or is too large") from error
        brackets = source.count("[", start, end) + source.count("{", start, end)
        for place, record in enumerate(value, start=1) if is_array else [(number, value)]:
            if not isinstance(record, dict):
                which = f"record {place:,} of the array" if is_array else "the record"
                raise _error(name, number, f"{which} is not an object")
            if brackets > _DEEPEST and _is_too_deep(record):
                problem = f"a value is nested too deeply (the limit is {_DEEPEST} levels)"
                raise _error(name, number, problem)
            yield place, record


def _error(name: str, line: int, problem: str) -> DataError:
    return DataError(
        f"{name}, line {line}: {problem}. "
        'Each record should look like {"text": "...", "label": "..."}.'
    )


def _records(objects: _Objects) -> _Objects:
    first = list(islice(objects, 2))
    if len(first) == 1 and (inner := _records_inside(first[0][1])):
        return enumerate(inner, start=1)
    return chain(first, objects)


def _records_inside(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows inside an object such as {"data": [rows]} or one from pandas, or else []."""
    lists = [value for value in document.values() if _is_list_of(dict, value)]
    # A help desk's reply lists its users and groups beside its tickets.
    lists = [each for each in lists if any(map(names.as_text, each[0]))] or lists
    if len(lists) == 1:
        return list(lists[0])
    if isinstance(document.get("columns"), list) and _is_list_of(list, document.get("data")):
        columns = distinct_names(map(str, document["columns"]))
        return [dict(zip(columns, row, strict=False)) for row in document["data"]]
    if not all(isinstance(value, list | dict) for value in document.values()):
        return []
    if _is_keyed_by_row(document):
        return [{"id": key, **record} for key, record in document.items()]
    rows: dict[object, dict[str, Any]] = {}
    for name, column in document.items():
        for key, cell in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(key, {})[name] = cell
    return list(rows.values())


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

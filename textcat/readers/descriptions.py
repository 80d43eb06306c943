"""Read a file of labels, each with a description or without."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

import yaml

from textcat.data.descriptions import as_descriptions, has_words
from textcat.data.labels import Label
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.encoding import open_text
from textcat.readers.formats import open_table
from textcat.readers.limits import SizeLimit
from textcat.readers.names import Match
from textcat.readers.source import InputFile, open_bytes, rereadable
from textcat.readers.table import Notes, Table, cell_text

_MOST_BYTES = 20_000_000
_NOT_TABLES = ".txt", ".md", ".json", ".yaml", ".yml", ""
_HEADING = re.compile(r"^#+ .*", re.MULTILINE)
_BULLET = re.compile(r"([-*•]|\d+[.)])\s+")
_AFTER_THE_LABEL = re.compile(r"\t+|:(?:\s+|$)|：")
_OTHER_MARKS = " - ", " – ", "=", ":", ";", ","
_EMPHASIS = re.compile(r"\*\*|`")
_MEANINGS = {"description", "descriptions", "meaning", "definition", "beschreibung", "descripción"}
_HOW = "Give each label a line, as in `billing: charges and invoices`, or a row of a table."


def read_descriptions(file: InputFile) -> dict[Label, str | None]:
    """Return each label's description, or None for one that has only its name."""
    parts: defaultdict[Label, list[str]] = defaultdict(list)
    with rereadable(file) as file:
        for label, description in _pairs(file):
            parts[label] += [description] if description else []
    if not parts:
        raise DataError(f"{file.name} names no label. Fill in its column 'label', if it has one.")
    return {label: "; ".join(own) or None for label, own in parts.items()}


def _pairs(file: InputFile) -> Iterable[tuple[Label, str | None]]:
    suffix = PurePath(file.name).suffix.lower()
    if suffix in _NOT_TABLES:
        with (
            open_bytes(file.source, file.name, SizeLimit(_MOST_BYTES)) as stream,
            open_text(stream, file.name, Notes(), file.encoding) as text,
        ):
            content = _HEADING.sub("", text.read().removeprefix("\ufeff")).strip()
        if suffix in (".yaml", ".yml") or content.startswith(("{", "[")):
            parsed = _parsed(content, file.name, is_json=suffix not in (".yaml", ".yml"))
            if not (isinstance(parsed, list) and any(isinstance(each, dict) for each in parsed)):
                return as_descriptions(parsed or []).items()
        elif not _is_table(content.partition("\n")[0]):
            return _of_lines(content.splitlines())
    with open_table(file, ["label", "description"]) as table:
        return list(_of_table(table))


def _parsed(content: str, name: str, *, is_json: bool) -> object:
    try:
        # This loader makes only strings, so the label `no` stays a word.
        return json.loads(content) if is_json else yaml.load(content, yaml.BaseLoader)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise DataError(
            f"{name} cannot be parsed: {' '.join(str(error).split())}. {_HOW}"
        ) from None


def _of_lines(given: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    lines: list[str] = []
    for line in filter(str.strip, given):
        own = _EMPHASIS.sub("", _without_bullet(line.strip()))
        # An indented line goes on with the description above it.
        is_more = line[0].isspace() and own == line.strip() and not _AFTER_THE_LABEL.search(own)
        if is_more and lines and _AFTER_THE_LABEL.search(lines[-1]):
            lines[-1] += f" {own}"
        else:
            lines.append(own)
    if lines and _as_label(lines[0]) >= Match.USUAL:
        del lines[0]  # a title
    rows = [_AFTER_THE_LABEL.split(line, maxsplit=1) for line in lines]
    # Another mark parts them too if every line has it, unless they share a start, as paths do.
    for mark in _OTHER_MARKS if all(len(row) == 1 for row in rows) else ():
        if len({line.partition(mark)[0] for line in lines if mark in line}) == len(lines):
            rows = [line.split(mark, 1) for line in lines]
            break
    has_header = bool(rows) and _as_label(rows[0][0]) >= Match.USUAL and _is_meaning(rows[0][-1])
    for label, *description in rows[has_header:]:
        yield label.strip(), "".join(description).strip() or None


def _without_bullet(line: str) -> str:
    return line[bullet.end() :] if (bullet := _BULLET.match(line)) else line


def _of_table(table: Table) -> Iterator[tuple[str, str | None]]:
    header, rows = table.columns, list(table.rows)
    grid = [[*map(cell_text, row.cells), *row.overflow] for row in rows]
    if grid and all(map(names.is_placeholder, header)) and _is_header(grid[0]):
        header = grid.pop(0)[: len(header)]
    if _is_header(header):
        meaning = next((at for at, name in enumerate(header) if _is_meaning(name)), None)
        others = [at for at in range(len(header)) if at != meaning]
        label = max(others, key=lambda at: _as_label(header[at]), default=0)
        is_pair = len(header) == 2 and any(has_words(cells[1 - label]) for cells in grid)
        meaning = 1 - label if meaning is None and is_pair else meaning
    else:
        # The reader may have taken the first labels for a title or a header.
        if any("above the table" in note for note in table.notes) or len(header) > 2:
            raise DataError(f"{table.name} needs the header: label, description. Add that row.")
        if not all(map(names.is_placeholder, header)):
            grid.insert(0, ["" if names.is_placeholder(name) else name for name in header])
        label, meaning = 0, 1 if len(header) == 2 else None
    for cells in grid:
        last = len(header) - 1  # An unquoted delimiter has split the last cell.
        cells[last:] = [table.delimiter.join(cells[last:])]
        if name := cells[label].strip():
            yield name, None if meaning is None else cells[meaning].strip() or None


def _is_table(first_line: str) -> bool:
    """Return whether it is the header of delimited text, in which no space follows a comma."""
    first, *others = re.split("[,;\t]", first_line)
    return (
        _as_label(first) >= Match.USUAL
        and ":" not in first
        and bool(others)
        and not others[0].startswith(" ")
    )


def _is_header(cells: Sequence[str]) -> bool:
    has_label = any(_as_label(cell) >= Match.USUAL for cell in cells)
    return has_label or any(map(_is_meaning, cells[1:]))


def _as_label(name: str) -> Match:
    """`Category name` is a heading, but `Wrong category` is a label."""
    words = [word for word in names.words(name) if word != "name"]
    if len(words) == 1:
        return names.as_label(words[0])
    return Match.USUAL if names.name_key(name) == "name" else Match.NONE


def _is_meaning(name: str) -> bool:
    return len(words := names.words(name)) <= 2 and not _MEANINGS.isdisjoint(words)

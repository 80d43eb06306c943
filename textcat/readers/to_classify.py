"""Read a file for its texts alone, keeping every row: a table without labels, or a text a line."""

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, pairwise
from operator import attrgetter
from typing import Any, TextIO

from textcat.data.precedent import Precedent
from textcat.display.wording import enumerated, how_to_pass
from textcat.readers import names, text_choice
from textcat.readers.columns import (
    Column,
    columns_of,
    look_up,
    not_found,
    quoted,
    text_of,
    those_named,
    usual_fields,
)
from textcat.readers.delimited import Dialect, rewind, rewound
from textcat.readers.formats import open_table
from textcat.readers.names import Match
from textcat.readers.profile import ColumnProfile, ValueKind, word_count
from textcat.readers.source import InputFile
from textcat.readers.table import Notes, Row, Table, cell_text
from textcat.runtime.bundles import in_bundles

_ROWS_JUDGED = 1000
_CHARACTERS_JUDGED = 1 << 19
_TABULAR_SHARE = 0.8


@contextmanager
def open_unlabelled(file: InputFile, expected: Collection[str]) -> Iterator[Table]:
    """Open a file as `open_table` does, but keep its empty rows, and leave lines of prose whole."""
    with open_table(file, expected) as table:
        if not (table.delimiter and table.columns):
            yield table
            return
        head = list(islice(table.rows, _ROWS_JUDGED))
        if not (text := table.text) or _is_table(table, head, _start_of(text), expected):
            yield replace(table, rows=chain.from_iterable(_with_empty_rows(head, table)))
        else:
            notes = table.notes.without_rows()
            yield _one_column(text, file.name, notes, table.delimiter, expected)


def _start_of(text: TextIO) -> str:
    with rewound(text):
        return text.read(_CHARACTERS_JUDGED)


def texts_to_classify(
    table: Table, sample: Sequence[Row], asked: Sequence[str], like: Precedent
) -> list[Column]:
    """Return the text columns: those asked for, else the model's own, else the likeliest."""
    columns = columns_of(table, sample)
    if asked:
        return [look_up(table, columns, name, "text") for name in asked]
    trained_on, fields = like.text_columns, usual_fields(table, columns, like.fields).values()
    known = those_named(table, columns, trained_on)
    columns = [c for c in columns if c in known or c not in fields] or columns
    if known and len(known) == len(trained_on):
        return known
    if len(columns) == 1:
        return columns
    # Another tool's verdict, such as `predicted_text`, is not what it judged.
    choice = text_choice.choose_texts(
        [c for c in columns if "predicted" not in names.words(c.name)]
    )
    likely = choice.columns if choice.is_named else known or choice.columns
    if not (chosen := [column for column in columns if column in known or column in likely]):
        raise not_found(table, columns, "text")
    if not all(map(names.is_placeholder, trained_on)):
        table.notes.add(
            f"The model was trained on {enumerated(trained_on)}, but the texts were taken from "
            f"{quoted(chosen)}. To change that, use {how_to_pass('text')}."
        )
    return chosen


def text_to_classify(row: Row, columns: Sequence[Column], delimiter: str) -> str:
    """Return the row's text cells joined as in training, with any cells past the last column."""
    if row.overflow:
        # An unquoted delimiter moves every later cell, so the text goes on in the next ones.
        last, cells = max(column.index for column in columns), list(row.cells)
        spilled = [*cells, *row.overflow][last : last + len(row.overflow) + 1]
        cells[last] = (delimiter or " ").join(map(cell_text, spilled))
        row = Row(row.number, cells)
    return cell_text(columns[0].cell(row)) if len(columns) == 1 else text_of(row, columns)


def texts_of(rows: Sequence[Row], columns: Sequence[Column], delimiter: str) -> list[str]:
    """Return each row's `text_to_classify`."""
    if len(columns) > 1 or any(map(attrgetter("overflow"), rows)):
        return [text_to_classify(row, columns, delimiter) for row in rows]
    cells: list[Any] = columns[0].cells(rows)
    return cells if set(map(type, cells)) == {str} else list(map(cell_text, cells))


def _is_known(name: str, expected: Collection[str]) -> bool:
    if names.name_key(name) in map(names.name_key, expected) and not names.is_placeholder(name):
        return True
    return max(names.as_text(name), names.as_label(name)) >= Match.USUAL or names.is_row_id(name)


def _is_table(table: Table, head: Sequence[Row], start: str, expected: Collection[str]) -> bool:
    """Whether the delimiters separate cells, rather than the clauses of sentences."""
    if len(table.columns) < 2:
        return False
    are_names = all(word_count(name) <= 3 for name in table.columns)
    if are_names and any(_is_known(name, expected) for name in table.columns):
        return True
    records = Dialect(table.delimiter).split(io.StringIO(start, newline=""))
    rows = [cells for cells, *_ in islice(records, _ROWS_JUDGED) if "".join(cells).strip()]
    split = [cells for cells in rows if len(cells) > 1]
    if table.delimiter in ",;" and not _has_figures(table, head):
        # In prose, a space follows.
        split = [cells for cells in split if any(not cell.startswith(" ") for cell in cells[1:])]
    return len(split) >= _TABULAR_SHARE * len(rows)


def _has_figures(table: Table, head: Sequence[Row]) -> bool:
    profiles = (
        ColumnProfile.of(row.cells[index] for row in head) for index in range(len(table.columns))
    )
    return any(profile.kind not in (ValueKind.WORDS, ValueKind.EMPTY) for profile in profiles)


def _with_empty_rows(head: Sequence[Row], table: Table) -> Iterator[Iterable[Row]]:
    """Yield the rows in bundles, with an empty row for each gap in their numbers."""
    rows = chain(head, table.rows)
    if len(head) > 2 and all(below.number - above.number == 2 for above, below in pairwise(head)):
        yield rows  # the line endings are doubled
        return
    expected = head[0].number if head else 0
    for bundle in in_bundles(rows):
        numbers = range(expected, bundle[-1].number + 1)
        yield (
            bundle if len(numbers) <= len(bundle) else _filled(bundle, numbers, len(table.columns))
        )
        expected = numbers.stop


def _filled(bundle: list[Row], numbers: range, width: int) -> Iterator[Row]:
    present = {row.number: row for row in bundle}
    return (present.get(number) or Row(number, [""] * width) for number in numbers)


def _one_column(
    text: TextIO, name: str, notes: Notes, delimiter: str, expected: Collection[str]
) -> Table:
    rewind(text)
    first, *below = [line.strip() for line in islice(text, 20)] or [""]
    heading = first.rstrip(delimiter).strip('"')
    is_csv = name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    has_header = _is_known(heading, expected) or (is_csv and _is_heading(heading, below))
    rewind(text)
    values: Iterable[str]
    if is_csv or has_header:
        values = (delimiter.join(record.cells) for record in Dialect(delimiter).split(text))
    else:
        values = (line.rstrip("\r\n") for line in text)
    rows = (Row(number, [value]) for number, value in enumerate(values, start=1))
    if has_header:
        next(rows)
        if not (is_csv and _is_known(heading, expected)):
            notes.add(f"Took the first line, {heading!r}, for the name of the column.")
    return Table(name, [heading if has_header else "text"], rows, notes)


def _is_heading(first: str, below: Sequence[str]) -> bool:
    words = len(first.split())
    if words <= 3 and (names.as_text(first) or names.is_title(first)):
        return True
    return words == 1 and ColumnProfile.of(below).mean_words >= 2

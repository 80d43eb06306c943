"""Settle the columns of a scored file, which have to be known before its first row is written."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from operator import attrgetter

from textcat.data.corpus import Cell
from textcat.data.fields import absence_warnings
from textcat.data.precedent import Precedent
from textcat.display.wording import enumerated
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.columns import Column, columns_of, usual_fields
from textcat.readers.delimited import count_lines
from textcat.readers.originals import SheetOriginal
from textcat.readers.profile import word_count
from textcat.readers.source import InputFile
from textcat.readers.table import Notes, Row, Table
from textcat.readers.to_classify import open_unlabelled, text_to_classify, texts_to_classify
from textcat.readers.xlsx_strings import xlsx_strings
from textcat.runtime.bundles import in_bundles

_ADDED = ("predicted_label", "confidence", "needs_review")
_ROWS_SAMPLED = 1000
_WORDS_IN_A_SENTENCE = 3
_BUNDLES_BETWEEN_REPORTS = 64
# One stray row with a thousand commas must not widen a million others.
_MOST_SPILL_COLUMNS = 20


@dataclass(frozen=True)
class Layout:
    rows: int
    """A presumed layout has the number of lines instead, which is enough to show progress."""
    kept: list[str]
    spill: list[str]
    """Columns for the cells that some rows have past the last named one."""
    added: list[str]
    texts: list[Column]
    delimiter: str
    warnings: Notes
    """Complete once the table that was surveyed has been read."""
    fields: dict[str, Column]

    def field_values(self, rows: Sequence[Row]) -> dict[str, list[Cell]]:
        return {name: column.cells(rows) for name, column in self.fields.items()}

    @property
    def columns(self) -> list[str]:
        return [*self.kept, *self.spill, *self.added]

    def widened(self, scored: Iterable[tuple[Row, Sequence[Cell]]]) -> Iterator[list[Cell]]:
        """Yield a cell for each of `columns`, given each row with its added cells."""
        if self.spill:
            return ([*row.cells, *self._spilled(row), *added] for row, added in scored)
        return ([*row.cells, *added] for row, added in scored)

    def _spilled(self, row: Row) -> list[str]:
        width, spilled = len(self.spill), list(row.overflow)
        spilled[width - 1 :] = [self.delimiter.join(spilled[width - 1 :])]
        return [*spilled, *[""] * (width - len(spilled))]


@contextmanager
def surveyed(
    file: InputFile,
    asked: Sequence[str],
    like: Precedent,
    tick: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Layout, Table]]:
    """Read a file twice: yield its layout from the first pass, and its table for the second."""
    with open_unlabelled(file, asked or like.text_columns) as table:
        layout = survey(table, asked, like, tick)
    with open_unlabelled(file, asked or like.text_columns) as table:
        yield layout, table


class WiderRowError(Exception):
    """A row does not fit the layout that the first rows suggested."""


@contextmanager
def presumed(
    file: InputFile, asked: Sequence[str], like: Precedent
) -> Iterator[tuple[Layout, Table] | None]:
    """Yield a delimited file's layout from its first rows, and its table. That saves a pass.

    Yield None unless names alone settle the text columns. The rows may raise `WiderRowError`.
    """

    def fitting(bundle: list[Row]) -> list[Row]:
        if any(map(attrgetter("overflow"), bundle)):
            raise WiderRowError
        return bundle

    wanted = {*(asked or like.text_columns or ["text"])}
    with open_unlabelled(file, asked or like.text_columns) as table:
        if not (table.text and table.delimiter and wanted <= set(table.columns)):
            yield None
            return
        head = list(islice(table.rows, _ROWS_SAMPLED))
        layout = survey(replace(table, rows=iter(head)), asked, like)
        rows = chain(head, chain.from_iterable(map(fitting, in_bundles(table.rows))))
        yield replace(layout, rows=count_lines(table.text)), replace(table, rows=rows)


def texts_in_file(
    file: InputFile, asked: Sequence[str], trained_on: Sequence[str]
) -> Iterator[str]:
    """Every text that a scored copy of a file would hold, some of them more than once.

    They are each row's text, the cells that it is joined from, and the cells of any other column
    of sentences. Labels, ids and the like are no texts. An xlsx workbook is copied whole, so a
    sentence anywhere in it counts too.
    """
    with surveyed(file, asked, Precedent(trained_on)) as (layout, table):
        chosen = {column.name for column in layout.texts}
        columns = columns_of(table, layout.texts[0].sample)
        wordy = [column for column in columns if column.name in chosen or column.profile.is_prose]
        alone = {column.name: [column] for column in (*layout.texts, *wordy)}
        groups = [layout.texts, *([wordy, *alone.values()] if len(alone) > 1 else [])]
        for row in table.rows:
            texts = (text_to_classify(row, group, layout.delimiter) for group in groups)
            yield from (text for text in texts if text and not text.isspace())
        if isinstance(table.original, SheetOriginal) and table.original.xlsx:
            strings = xlsx_strings(table.original.xlsx)
            yield from (text for text in strings if word_count(text) >= _WORDS_IN_A_SENTENCE)


def survey(
    table: Table,
    asked: Sequence[str],
    like: Precedent,
    tick: Callable[[], None] = lambda: None,
) -> Layout:
    """Return a table's layout. It reads all rows, so a damaged table is refused before scoring."""
    sample: list[Row] = []
    chance = random.Random(0)
    rows = spill_width = 0
    for number, bundle in enumerate(in_bundles(table.rows), start=1):
        for row in filter(attrgetter("overflow"), bundle):
            spill_width = min(max(spill_width, len(row.overflow)), _MOST_SPILL_COLUMNS)
            table.notes.count("Kept the cells past the last column of {rows}", row.number)
        rows += len(bundle)
        if len(sample) < _ROWS_SAMPLED:
            sample += bundle
        else:  # Reservoir sampling, which gives each bundle its share of the places.
            share = int(len(sample) * len(bundle) / rows + chance.random())
            for row in chance.sample(bundle, min(share, len(bundle))):
                sample[chance.randrange(len(sample))] = row
        if number % _BUNDLES_BETWEEN_REPORTS == 0:
            tick()
    if not table.columns:
        raise DataError(f"{table.name} is empty. It needs rows that each have a text.")

    fields = usual_fields(table, columns_of(table, sample), like.fields)
    for note in absence_warnings(like.fields, fields):
        table.notes.add(note)
    texts = texts_to_classify(table, sample, asked, like)
    kept = list(table.columns)
    spill = _unused([f"column {len(kept) + n + 1}" for n in range(spill_width)], kept)
    added = _unused(_ADDED, kept)
    if added != list(_ADDED):
        table.notes.add(f"The usual names were taken, so the new columns are {enumerated(added)}.")
    return Layout(rows, kept, spill, added, texts, table.delimiter, table.notes, fields)


def _unused(wanted: Sequence[str], columns: Iterable[str]) -> list[str]:
    """The `wanted` names, with one suffix for all if any is taken, in whatever letter case."""
    taken = set(map(names.name_key, columns))
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    candidates = ([name + suffix for name in wanted] for suffix in suffixes)
    return next(each for each in candidates if taken.isdisjoint(map(names.name_key, each)))

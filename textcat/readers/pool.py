"""Read a file as a pool: its texts alone, a row at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from textcat.data.corpus import LONGEST_TEXT, Corpus, RowId
from textcat.data.precedent import Precedent
from textcat.display.wording import how_to_pass
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.columns import Column, columns_of, look_up, quoted, those_named
from textcat.readers.header import without_subheaders
from textcat.readers.limits import text_too_long
from textcat.readers.source import InputFile, rereadable
from textcat.readers.table import Notes, Row, Table, cell_text
from textcat.readers.to_classify import open_unlabelled, text_to_classify, texts_to_classify

_ROWS_JUDGED = 2000


class PoolRow(NamedTuple):
    number: int
    id: RowId | None
    text: str


@dataclass(frozen=True)
class PoolFile:
    text_columns: list[str]
    rows: Iterator[PoolRow]
    """Those that have a text."""
    notes: Notes
    """Complete once the rows are exhausted."""


@contextmanager
def open_pool(
    file: InputFile, text: Sequence[str] = (), id: str | None = None, usual: Sequence[str] = ()
) -> Iterator[PoolFile]:
    """Open a file for one pass. Its texts are in the columns `text`, or else the `usual` ones."""
    with rereadable(file) as file, open_unlabelled(file, text or usual) as table:
        filled = (row for row in table.rows if any(map(cell_text, row.cells)))
        table, head = without_subheaders(table, list(islice(filled, _ROWS_JUDGED)))
        if not head:
            raise DataError(f"{table.name} is empty. It needs rows that each have a text.")
        columns = columns_of(table, head)
        like = Precedent(usual if those_named(table, columns, usual) else ())
        texts = texts_to_classify(table, head, text, like)
        ids = [look_up(table, columns, id, "id")] if id else columns
        own_id = next((c for c in ids if id or (names.is_row_id(c.name) and c not in texts)), None)
        rows = _with_texts(table, chain(head, filled), texts, own_id)
        yield PoolFile([column.name for column in texts], rows, table.notes)


def read_pool(file: InputFile, text: Sequence[str], id: str | None) -> Corpus:
    """Return the file's texts as a corpus whose every label is None."""
    with open_pool(file, text, id) as pool:
        numbers, ids, texts = map(list, zip(*pool.rows, strict=True))
    none: list[Any] = [None] * len(texts)
    own_ids = [own or number for own, number in zip(ids, numbers, strict=True)]
    return Corpus(texts, none, own_ids, numbers, list(pool.notes), pool.text_columns)


def _with_texts(
    table: Table, rows: Iterator[Row], columns: Sequence[Column], id: Column | None
) -> Iterator[PoolRow]:
    has_any = False
    for row in rows:
        text = text_to_classify(row, columns, table.delimiter)
        if len(text) > LONGEST_TEXT:
            raise text_too_long(f"{table.name}, row {row.number},")
        if text.strip():
            has_any = True
            yield PoolRow(row.number, (id and cell_text(id.cell(row)).strip()) or None, text)
        else:
            table.notes.count("Skipped {rows} with no text", row.number)
    if not has_any:
        raise DataError(
            f"No row of {table.name} has a text in {quoted(columns, 'or')}. "
            f"Name another column with {how_to_pass('text')}."
        )

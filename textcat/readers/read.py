"""Read a labelled file into a corpus."""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

from textcat.data.corpus import LONGEST_TEXT, Corpus, RowId
from textcat.display.wording import enumerated, how_to_pass
from textcat.errors import DataError
from textcat.readers.columns import ChosenColumns, Column, choose_columns
from textcat.readers.formats import open_table
from textcat.readers.labels import read_labels
from textcat.readers.limits import load_rows, text_too_long
from textcat.readers.source import InputFile, Source
from textcat.readers.table import Row, Table, cell_text


def read(
    source: Source,
    *,
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    id: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    max_bytes: int | None = None,
) -> Corpus:
    """Read texts and their labels from a file, a folder or a DataFrame.

    The format, encoding, header and columns are found from the content. Whatever was skipped
    or guessed is in the corpus's `warnings`.

    Args:
        source: A path, a file opened in binary mode, "-" for standard input, or a DataFrame.
        text: The column of texts, by name or by number from 1. Several are joined in order.
        label: The column of labels. Several make the corpus multi-label.
        id: The column that names each row. Without one, row numbers do.
        sheet: A workbook's sheet, by name or by number from 1, or a file or folder in an archive.
        encoding: The Python codec of a text file, or of each one in a folder or an archive, such
            as "cp1252". By default it is detected. A file's byte-order mark overrules it.
        max_bytes: The most that the source may hold once unpacked. Free memory always bounds it.

    Raises:
        DataError: The file cannot be read, holds no documents, or leaves a column in doubt; or
            `encoding` is unknown or cannot decode it.
    """
    file = InputFile(source, sheet=sheet, encoding=encoding, max_bytes=max_bytes)
    return read_corpus(file, text, label, id)


def read_corpus(
    file: InputFile,
    text: str | Sequence[str] | None,
    label: str | Sequence[str] | None,
    id: str | None,
    known_labels: Collection[str] = (),
) -> Corpus:
    """Return the file's texts and labels. `text`, `label` and `id` are as in `read`.

    A model's `known_labels` decide between columns that look equally like the label.
    """
    text, label = _as_list(text), _as_list(label)
    with open_table(file, [*text, *label]) as table:
        rows = load_rows(table)
    if not rows:
        state = "has column names but no rows" if table.columns else "is empty"
        raise DataError(f"{table.name} {state}. It needs rows that each have a text and a label.")
    chosen = choose_columns(table, rows, text, label, id, known_labels)
    return _corpus(table, list(_mend_overflow(table, rows, chosen)), chosen)


def _as_list(columns: str | Sequence[str] | None) -> list[str]:
    if columns is None:
        return []
    return [str(columns)] if isinstance(columns, str | int) else [*map(str, columns)]


def _corpus(table: Table, rows: Sequence[Row], chosen: ChosenColumns) -> Corpus:
    texts, labels, ids, numbers = [], [], [], []
    for row, label in zip(rows, read_labels(table, rows, chosen.labels), strict=True):
        if not (text := _text(row, chosen.texts)):
            table.notes.count("Skipped {rows} with no text", row.number)
        elif len(text) > LONGEST_TEXT:
            raise text_too_long(f"{table.name}, row {row.number},")
        elif label is None:
            table.notes.count("Skipped {rows} with no label", row.number)
        else:
            texts.append(text)
            labels.append(label)
            ids.append(_id(row, chosen.id))
            numbers.append(row.number)
    text_columns = [column.name for column in chosen.texts]
    label_columns = [column.name for column in chosen.labels]
    if not texts:
        raise DataError(
            f"No row of {table.name} has both a text in {enumerated(text_columns, 'or')} and a "
            f"label in {enumerated(label_columns, 'or')}. {' '.join(table.notes)} "
            f"Fill them in, or name other columns with {how_to_pass('text')} or the label setting."
        )
    return Corpus(
        texts,
        cast("list[str] | list[list[str]]", labels),
        ids=ids,
        rows=numbers,
        warnings=list(table.notes),
        text_columns=text_columns,
        label_columns=label_columns,
    )


def _text(row: Row, columns: Sequence[Column]) -> str:
    parts = [cell_text(row.cells[column.index]) for column in columns]
    return "\n".join([part for part in parts if part and not part.isspace()])


def _id(row: Row, column: Column | None) -> RowId:
    return (column and cell_text(row.cells[column.index]).strip()) or row.number


def _mend_overflow(table: Table, rows: Sequence[Row], chosen: ChosenColumns) -> Iterator[Row]:
    """Yield the rows, repairing or skipping each that has more cells than there are columns.

    The usual cause is a text that holds the delimiter and is not quoted. Joining it up again moves
    every later cell, so the result is trusted only if it puts a known label in the label's column.
    """
    text = max(column.index for column in chosen.texts)
    label = max(column.index for column in chosen.labels)
    known = {_value(row, label) for row in rows if not row.overflow}
    for row in rows:
        if not row.overflow:
            yield row
            continue
        joined = _join(row, text, table.delimiter)
        if text == len(table.columns) - 1 or (label > text and _value(joined, label) in known):
            table.notes.count(
                "Joined up a text that spilled into further cells in {rows}", row.number
            )
            yield joined
        elif _value(row, label) in known:
            table.notes.count("Ignored cells past the last column in {rows}", row.number)
            yield row
        else:
            table.notes.count(
                "Skipped {rows} with more cells than columns (put such texts in quotes)", row.number
            )


def _join(row: Row, text: int, delimiter: str) -> Row:
    cells = [*map(cell_text, row.cells), *row.overflow]
    spilled = slice(text, text + len(row.overflow) + 1)
    cells[spilled] = [delimiter.join(cells[spilled])]
    return Row(row.number, cells)


def _value(row: Row, index: int) -> str:
    return cell_text(row.cells[index]).strip()

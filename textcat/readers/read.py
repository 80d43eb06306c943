"""Read a labelled file into a corpus."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, cast

from textcat.data.corpus import LONGEST_TEXT, Corpus, NoRowsError
from textcat.data.fields import as_value
from textcat.data.taxonomy import LEVEL_SEPARATOR
from textcat.display.wording import how_to_pass
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.annotations import read_export
from textcat.readers.choice import ChosenColumns, Wanted, choose_columns, time_setting
from textcat.readers.columns import Column, columns_of, quoted, text_of
from textcat.readers.formats import open_table
from textcat.readers.header import without_subheaders
from textcat.readers.labels import WHOLE, CellLabels, read_labels, united
from textcat.readers.levels import note_other_readings, read_levels
from textcat.readers.limits import load_rows, text_too_long
from textcat.readers.pool import read_pool
from textcat.readers.profile import ValueKind
from textcat.readers.sheet_to_label import are_suggested, as_wanted_of_a_sheet
from textcat.readers.source import InputFile, Source
from textcat.readers.table import Row, Table, cell_text
from textcat.readers.times_and_groups import with_times_and_groups

_MERGED_SHARE = 0.05
_ROWS_PREVIEWED = 1000


def read(
    source: Source,
    *,
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | Literal[False] | None = None,
    id: str | None = None,
    time: str | bool | None = None,
    group: str | None = None,
    fields: str | Sequence[str] | None = None,
    levels: Sequence[str] | None = None,
    label_separator: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    max_bytes: int | None = None,
) -> Corpus:
    """Read texts and their labels from a file, a folder or a DataFrame.

    The format, encoding, header and columns are found from the content. Whatever was skipped
    or guessed is in the corpus's `warnings`.

    Args:
        source: A path, an s3:// address, a binary file, "-" for standard input, or a DataFrame.
        text: The column of texts, by name, by number from 1, or by a path such as "data.text".
            Several are joined in order.
        label: The column of labels. Several make the corpus multi-label. False reads the texts
            alone, as a pool for `train`, `suggest` and `discover`.
        id: The column that names each row. Without one, row numbers do.
        time: The column that says when each row came about, so that the report is measured on the
            latest rows. By default a plain creation date, if there is no `group`. False for none.
        group: The column that says whose each row is, so that the report is measured on others.
        fields: Further columns to learn from: categories, numbers or short texts.
        levels: In place of `label`, the columns of a taxonomy's levels, from the top down.
        label_separator: What stands between the labels in a cell, or "none" to give each row one
            label. By default the cells show it.
        sheet: A workbook's sheet, by name or by number from 1; a file or folder in an archive; or
            one of the lists in a JSON object.
        encoding: The Python codec of a text file, or of each one in a folder or an archive, such
            as "cp1252". By default it is detected. A file's byte-order mark overrules it.
        max_bytes: The most that the source may hold once unpacked. Free memory always bounds it.

    Raises:
        DataError: The file cannot be read, holds no documents, or leaves a column in doubt; or
            `encoding` is unknown or cannot decode it.
    """
    file = InputFile(source, sheet=sheet, encoding=encoding, max_bytes=max_bytes)
    if label is False:
        if time or group or fields or levels or label_separator:
            raise DataError("label=False reads the texts alone. Name only their text and id.")
        return read_pool(file, _as_list(text), id)
    return read_corpus(
        file, wanted_columns(text, label, id, time, group, fields, levels, label_separator)
    )


def wanted_columns(
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    id: str | None = None,
    time: str | bool | None = None,
    group: str | None = None,
    fields: str | Sequence[str] | None = None,
    levels: Sequence[str] | None = None,
    label_separator: str | None = None,
) -> Wanted:
    """Return what these arguments of `read` ask for."""
    if not isinstance(label_separator, str | None):
        raise DataError(f"label_separator is {label_separator!r:.60}. Give a string such as ';'.")
    columns = _as_list(text), _as_list(label), id
    group = None if group is None else str(group)
    return Wanted(
        *columns, label_separator, time_setting(time), group, _as_list(fields), _as_list(levels)
    )


def read_corpus(file: InputFile, wanted: Wanted) -> Corpus:
    """Return the file's texts and labels."""
    with open_table(file, wanted.names) as table:
        rows = load_rows(table)
    if not rows:
        raise no_rows(table)
    return corpus_of(*without_subheaders(table, rows), wanted)


def no_rows(table: Table) -> NoRowsError:
    state = "has column names but no rows" if table.columns else "is empty"
    return NoRowsError(f"{table.name} {state}. It needs rows that each have a text and a label.")


def corpus_of(table: Table, rows: list[Row], wanted: Wanted) -> Corpus:
    """Return the texts and labels in some of a table's rows."""
    table, rows, wanted = _as_meant(table, rows, wanted)
    chosen = choose_columns(table, rows, wanted)
    rows = list(_mend_overflow(table, rows, chosen))
    labels: list[CellLabels]
    if chosen.are_levels:
        labels = [*read_levels(table, rows, chosen.labels)]
    else:
        labels = read_labels(table, rows, chosen.labels, wanted.label_separator, wanted.like.labels)
        note_other_readings(table, chosen.labels, chosen.others)
    if wanted.label_separator not in WHOLE:
        rows, labels = _one_row_for_each_text(table, rows, labels, chosen)
    ids = chosen.ids[0] if wanted.id is not None else _distinct_ids(table, rows, chosen.ids)
    return _corpus(table, zip(rows, labels, strict=True), chosen, ids)


def first_rows(
    file: InputFile, wanted: Wanted, count: int
) -> tuple[list[str], list[list[str]], list[str]]:
    """Return the columns that `read_corpus` chooses among, their first cells, and any warnings."""
    with open_table(file, wanted.names) as table:
        rows = list(islice(table.rows, _ROWS_PREVIEWED))
    table, rows, _ = _as_meant(*without_subheaders(table, rows), wanted)
    columns = columns_of(table, rows)
    cells = [[cell_text(column.cell(row)) for column in columns] for row in rows[:count]]
    return [column.name for column in columns], cells, list(table.notes)


def _as_meant(table: Table, rows: list[Row], wanted: Wanted) -> tuple[Table, list[Row], Wanted]:
    """Undo what is peculiar to the tool that wrote the table."""
    wanted = as_wanted_of_a_sheet(table, rows, wanted)
    if export := read_export(table, rows, wanted.label or wanted.levels):
        return (
            export.table,
            export.rows,
            replace(wanted, label=wanted.label or ([] if wanted.levels else export.label)),
        )
    return table, rows, wanted


def _as_list(columns: str | Sequence[str] | None) -> list[str]:
    if columns is None:
        return []
    return [str(columns)] if isinstance(columns, str | int) else [*map(str, columns)]


def _corpus(
    table: Table, rows: Iterable[tuple[Row, CellLabels]], chosen: ChosenColumns, id: Column | None
) -> Corpus:
    texts, labels, ids, kept = [], [], [], []
    for row, label in rows:
        text = text_of(row, chosen.texts)
        if not (text or any(_value(row, field) for field in chosen.fields.values())):
            table.notes.count("Skipped {rows} with no text", row.number)
        elif len(text) > LONGEST_TEXT:
            raise text_too_long(f"{table.name}, row {row.number},")
        elif label is None:
            table.notes.count("Skipped {rows} with no label", row.number)
        else:
            texts.append(text)
            labels.append(label)
            ids.append((id and _value(row, id)) or row.number)
            kept.append(row)
    if not texts:
        raise NoRowsError(
            f"No row of {table.name} has both a text in {quoted(chosen.texts, 'or')} and a "
            f"label in {quoted(chosen.labels, 'or')}. {' '.join(table.notes)} "
            f"Fill them in, or name other columns with {how_to_pass('text')} or the label setting."
        )
    suggested = are_suggested(table, kept)
    corpus = Corpus(
        texts,
        cast("list[str] | list[list[str]]", labels),
        ids=ids,
        rows=[row.number for row in kept],
        # A sheet to label has its texts from other columns, which its pool names.
        text_columns=[] if suggested else [column.name for column in chosen.texts],
        label_columns=[column.name for column in chosen.labels],
        fields={name: [as_value(c.cell(row)) for row in kept] for name, c in chosen.fields.items()}
        or None,
        suggested=suggested,
        hierarchy=LEVEL_SEPARATOR if chosen.are_levels else None,
        possible_fields=[]
        if chosen.fields or suggested
        else [c.name for c in chosen.others if _may_be_field(c)],
    )
    corpus = with_times_and_groups(corpus, table, kept, chosen)
    return replace(corpus, warnings=list(table.notes))


def _may_be_field(column: Column) -> bool:
    if names.is_bookkeeping(column.heading) or names.is_afterthought(column.heading):
        return False
    profile = column.profile
    is_category = profile.kind in (ValueKind.WORDS, ValueKind.INTEGER) and profile.repeats
    return len(profile.values) > 1 and (is_category or profile.kind is ValueKind.MEASURE)


def _distinct_ids(table: Table, rows: Sequence[Row], named: Sequence[Column]) -> Column | None:
    """Return the first of the columns that has ids, and none of them twice."""
    for column in named:
        ids = [value for row in rows if (value := _value(row, column))]
        if ids and len(set(ids)) == len(ids):
            return column
    if named:
        table.notes.add(
            f"Column {named[0].name!r} does not tell the rows apart, so their numbers serve as ids."
        )
    return None


def _one_row_for_each_text(
    table: Table, rows: list[Row], labels: list[CellLabels], chosen: ChosenColumns
) -> tuple[list[Row], list[CellLabels]]:
    """Merge rows that differ in their label alone, id and all, as a join of two tables gives them.

    Where several people labelled each text, they often agree, so such rows repeat whole.
    """
    if not chosen.ids or not chosen.ids[0].profile.values:
        return rows, labels
    if len({_value(row, chosen.ids[0]) for row in rows}) > (1 - _MERGED_SHARE) * len(rows):
        return rows, labels
    others = sorted({*range(len(table.columns))} - {c.index for c in chosen.labels if not c.path})
    places: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, row in enumerate(rows):
        places[tuple(cell_text(row.cells[index]) for index in others)].append(place)
    merged = [united([labels[place] for place in group]) for group in places.values()]
    spare = len(rows) - len(places)
    gained = sum(len(each) - 1 for each in merged if each)
    if spare < _MERGED_SHARE * len(rows) or gained < (1 - _MERGED_SHARE) * spare:
        return rows, labels
    table.notes.add(
        f"Read the rows that differ only in {quoted(chosen.labels)} as one text with several "
        f"labels. To keep them apart, give {how_to_pass('label_separator')} the value 'none'."
    )
    return [rows[group[0]] for group in places.values()], merged


def _mend_overflow(table: Table, rows: Sequence[Row], chosen: ChosenColumns) -> Iterator[Row]:
    """Yield the rows, repairing or skipping each that has more cells than there are columns.

    The usual cause is a text that holds the delimiter and is not quoted. Joining it up again moves
    every later cell, so the result is trusted only if it puts a known label in the label's column.
    """
    text = max(column.index for column in chosen.texts)
    label = max(chosen.labels, key=lambda column: column.index)
    known = {_value(row, label) for row in rows if not row.overflow}
    for row in rows:
        if not row.overflow:
            yield row
            continue
        joined = _join(row, text, table.delimiter)
        if text == len(table.columns) - 1 or (
            label.index > text and _value(joined, label) in known
        ):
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


def _value(row: Row, column: Column) -> str:
    return cell_text(column.cell(row)).strip()

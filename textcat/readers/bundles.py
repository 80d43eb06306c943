"""Read files of any size a bundle of rows at a time, all as the first rows were read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from textcat.data.corpus import MANY_CHARACTERS, MANY_ROWS, Corpus, NoRowsError, take
from textcat.data.precedent import Precedent
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.readers.choice import Wanted
from textcat.readers.columns import NoColumnError
from textcat.readers.formats import open_table
from textcat.readers.header import without_subheaders
from textcat.readers.label_forms import SEPARATORS
from textcat.readers.limits import load_rows
from textcat.readers.names import Match, as_label
from textcat.readers.read import corpus_of, no_rows
from textcat.readers.source import InputFile
from textcat.readers.table import Row, Table, cell_text

_LATER_BUNDLE = 50_000, 20_000_000  # rows, and characters of all their cells
_FIRST_BUNDLE = MANY_ROWS + 1, 2 * MANY_CHARACTERS  # so that a small file is judged as a whole
_ROWS_MEASURED = 16  # one in so many


@dataclass(frozen=True)
class FirstRows:
    """How the first rows of an input were read. It holds none of their texts."""

    rows: int
    are_all: bool
    """Whether their file has no more."""
    columns: Corpus
    """Without rows."""
    precedent: Precedent
    has_lists: bool

    @classmethod
    def of(cls, corpus: Corpus, are_all: bool = False) -> "FirstRows":
        return cls(len(corpus), are_all, take(corpus, []), Precedent.of(corpus), _has_lists(corpus))

    def pinned(self, wanted: Wanted) -> Wanted:
        """Return `wanted` with the columns that these rows chose, so that others cannot differ."""
        columns = self.columns
        if columns.suggested is not None:  # A sheet to label has its own.
            return wanted
        label = () if wanted.levels else columns.label_columns
        time = wanted.time if columns.time_column or wanted.time else False
        # Times that were guessed are guessed again, and so cannot fail the reading.
        like = replace(self.precedent, time_column=None)
        return replace(wanted, text=columns.text_columns, label=label, time=time, like=like)

    def check(self, corpus: Corpus, name: str) -> None:
        """Raise if `corpus` has labels split into lists that these kept whole, or the reverse."""
        if _has_lists(corpus) == self.has_lists:
            return
        whole = Precedent.of(corpus).labels if self.has_lists else self.precedent.labels
        if doubtful := sorted(label for label in whole if set(label) & set(SEPARATORS)):
            raise DataError(
                f"Some rows of {name} and the very first rows disagree on whether a label "
                f"such as {doubtful[0]!r:.60} is a list. Give {how_to_pass('label_separator')} the "
                "mark between labels, or the value 'none'."
            )


def read_bundles(
    file: InputFile, wanted: Wanted, first: FirstRows | None, *, whole: bool = False
) -> Iterator[tuple[Corpus, float]]:
    """Yield the file's rows as corpora, each with about what share of the file it is.

    The last has the file's warnings. With `whole`, there is only one.

    Raises:
        NoRowsError: The file is empty.
        DataError: It cannot be read, lacks a column of the `first` rows, or has no labelled text.
    """
    names = (first.pinned(wanted) if first else wanted).names
    with open_table(file, names) as table:
        table = _with_partition(table, file.partition)
        bundles = _rows_in_bundles(table, _LATER_BUNDLE if first else _FIRST_BUNDLE, whole)
        found, failure = False, None
        for number, (rows, share, is_last) in enumerate(bundles):
            if not rows:
                raise no_rows(table)
            if number == 0:
                table, rows = without_subheaders(table, rows)
            try:
                corpus = corpus_of(table, rows, first.pinned(wanted) if first else wanted)
            except NoColumnError as error:
                if first is None:
                    raise
                raise DataError(
                    f"{error.fact} All parts need the header of the first, which has it."
                ) from None
            except NoRowsError as error:
                corpus, failure = Corpus([], [], warnings=list(table.notes)), error
            else:
                if first and not wanted.label_separator:
                    first.check(corpus, table.name)
                if first is None and not (wanted.label or wanted.levels):
                    _check_label_is_clear(corpus, file)
                first, found = first or FirstRows.of(corpus), True
            # The table's own notes go on growing. Those of an export are the bundle's alone.
            later = () if is_last else set(table.notes)
            warnings = [each for each in corpus.warnings if each not in later]
            yield replace(corpus, warnings=list(dict.fromkeys(warnings))), share
        if not found:
            raise DataError(str(failure))


def _with_partition(table: Table, partition: Sequence[tuple[str, str]]) -> Table:
    """Return the table with its folders' columns, where it lacks them."""
    added = {name: value for name, value in partition if name not in table.columns}
    if not (added and table.columns):
        return table
    rows = (row._replace(cells=[*row.cells, *added.values()]) for row in table.rows)
    return replace(table, columns=[*table.columns, *added], rows=rows)


def _rows_in_bundles(
    table: Table, most: tuple[int, int], whole: bool
) -> Iterator[tuple[list[Row], float, bool]]:
    """Yield rows, their share of the table, and whether they are the last."""
    if whole:
        yield load_rows(table), 1.0, True
        return
    rows: list[Row] = []
    characters, left = 0, 1.0
    for row in table.rows:
        if len(rows) >= most[0] or characters >= most[1]:
            # The size is only roughly known, so the shares run out no sooner than the rows.
            share = min(characters / table.size if table.size else 0.1 * left, 0.75 * left)
            yield rows, share, False
            rows, characters, left, most = [], 0, left - share, _LATER_BUNDLE
        if len(rows) % _ROWS_MEASURED == 0:
            cells = chain(row.cells, row.overflow)
            characters += _ROWS_MEASURED * sum(len(cell_text(cell)) + 1 for cell in cells)
        rows.append(row)
    yield rows, left, True


def _check_label_is_clear(corpus: Corpus, file: InputFile) -> None:
    """Raise if a folder's column may be the label, which one part cannot show: it has one value."""
    keys = [
        name
        for name, _ in file.partition
        if as_label(name) >= max(map(as_label, corpus.label_columns), default=Match.NONE)
    ]
    if keys and not set(keys) & set(corpus.label_columns):
        raise DataError(
            f"The label could be {listing([*corpus.label_columns, *keys], 8, 'or')}, which the "
            f"folders of {file.name} give. Name it with {how_to_pass('label')}."
        )


def _has_lists(corpus: Corpus) -> bool:
    return isinstance(corpus.labels[0], list)

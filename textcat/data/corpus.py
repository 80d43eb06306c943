"""The one table of labelled rows, from the reader to training, and the checks on its columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from itertools import chain, islice
from typing import Any, Self, TypeVar

from textcat.data.labels import Label, listed
from textcat.display.render import Displayable
from textcat.display.tables import Section, TextTable, excerpt, label_name, percent
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError

_SHOWN_ROWS = 5
_SHOWN_LABELS = 10

RowId = str | int
Cell = object
"""In a file: a string, None, a number, a boolean, a date or time, bytes, a list or a dict."""


AnyCorpus = TypeVar("AnyCorpus", bound="Corpus")

COLUMN = {"column": True}
"""Marks a field that has a value for each row. `take` carries all such along."""
LONGEST_TEXT = 5_000_000
MANY_ROWS, MANY_CHARACTERS = 200_000, 100_000_000
"""Past either, rows are read a bundle at a time and trained on in shards."""


class NoRowsError(DataError):
    """No row has both a text and a label. In one bundle of many, that is no fault."""

    @classmethod
    def for_training(cls, *, were_dropped: bool) -> Self:
        cause = "label_map or sample_weight dropped them all" if were_dropped else "none were given"
        return cls(f"There are no labelled texts: {cause}.")


@dataclass(frozen=True, repr=False)
class Corpus(Displayable):
    """Labelled texts, as a table with a row for each text. `textcat.read` makes one from a file.

    Args:
        texts: The texts.
        labels: For each text a label, which is a string or an integer, or a list of labels. In a
            pool, None.
        ids: What each row is called. By default its number.
        rows: Each row's number in its file, as a spreadsheet would show it.
        warnings: What was skipped or guessed in reading the file.
        text_columns: The file's columns that the texts came from.
        label_columns: The file's columns that the labels came from.
        times: When each row came about, or None. The report is then measured on the latest rows.
        groups: Whose each row is, or None. No group is then both trained and measured on.
        fields: Further columns to learn from, each by its name with a value for each row.
        hierarchy: What stands between a label's levels, if the labels are paths.
        time_column: The file's column that the times came from.
        group_column: The file's column that the groups came from.
        time_is_guessed: Whether nobody named that column, so that unusable times only warn.
        date_order: How that column was read, such as "dmy" or "mdy" for 03/04/24, or "unix".
        possible_groups: The file's columns that look as if they could be the group.
        possible_fields: Those that look as if they could be fields.
        suggested: Whether `suggest` picked each row, which is then never measured on.
    """

    texts: Sequence[str] = field(metadata=COLUMN)
    labels: Sequence[Label] | Sequence[Sequence[Label]] = field(metadata=COLUMN)
    ids: Sequence[RowId] | None = field(default=None, metadata=COLUMN)
    rows: Sequence[int] | None = field(default=None, metadata=COLUMN)
    warnings: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    _: KW_ONLY
    times: Sequence[Any] | None = field(default=None, metadata=COLUMN)
    groups: Sequence[Any] | None = field(default=None, metadata=COLUMN)
    fields: Any = field(default=None, metadata=COLUMN)
    hierarchy: str | None = None
    time_column: str | None = None
    group_column: str | None = None
    time_is_guessed: bool = False
    date_order: str | None = None
    possible_groups: Sequence[str] = ()
    possible_fields: Sequence[str] = ()
    suggested: Sequence[bool] | None = field(default=None, metadata=COLUMN)

    def __len__(self) -> int:
        return len(self.texts)

    def _describe(self) -> Iterator[Section]:
        counts = Counter(chain.from_iterable(map(listed, self.labels)))
        if set(counts) <= {None} and len(self):
            yield f"A corpus of {len(self):,} unlabelled texts."
            yield from (f"Warning: {warning}" for warning in self.warnings)
            yield TextTable(
                ["First texts"], [[excerpt(str(t), 80)] for t in self.texts[:_SHOWN_ROWS]]
            )
            return
        yield f"A corpus of {len(self):,} texts with {len(counts):,} labels."
        yield from (f"Warning: {warning}" for warning in self.warnings)
        yield from column_advice(self)
        if not len(self):
            return
        first = islice(zip(self.texts, self.labels, strict=False), _SHOWN_ROWS)
        rows = [[excerpt(str(text), 60), label_name(listed(labels))] for text, labels in first]
        yield TextTable(["First texts", "label"], rows, left=2)
        largest = counts.most_common(_SHOWN_LABELS)
        yield TextTable(
            ["Largest labels" if len(largest) < len(counts) else "Label", "rows", "share"],
            [[label_name(label), f"{n:,}", percent(n / len(self))] for label, n in largest],
            bars=[n / largest[0][1] for _, n in largest],
        )

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} texts>"


def column_advice(corpus: Corpus) -> Iterator[str]:
    if corpus.possible_fields and corpus.fields is None:
        yield (
            f"If new texts come with {listing(corpus.possible_fields, 5, 'or')}, the model can "
            f"learn from those too: use {how_to_pass('fields')}."
        )
    if corpus.possible_groups and corpus.groups is None:
        yield (
            f"Many rows share their {listing(corpus.possible_groups, 3, 'or')}. If new texts will "
            f"come from others, name that column with {how_to_pass('group')}."
        )


def take(corpus: AnyCorpus, positions: Sequence[int] | slice) -> AnyCorpus:
    """The rows at `positions`, in that order."""

    def taken(column: Any) -> Any:
        if isinstance(column, dict):
            return {name: taken(each) for name, each in column.items()}
        if hasattr(column, "shape") or isinstance(positions, slice):
            return column[positions]
        return [column[at] for at in positions]

    return replace(corpus, **taken(_columns(corpus)))


def concatenate(first: Corpus, *others: Corpus) -> Corpus:
    """The rows and warnings of all, in order, with the columns of `first`."""
    corpora = first, *others

    def joined(columns: Sequence[Any]) -> Any:
        if isinstance(columns[0], dict):
            return {name: joined([(c or {}).get(name) for c in columns]) for name in columns[0]}
        pairs = zip(columns, corpora, strict=True)
        return [cell for column, corpus in pairs for cell in column or [None] * len(corpus)]

    warnings = [warning for corpus in corpora for warning in corpus.warnings]
    return replace(first, warnings=warnings, **joined(list(map(_columns, corpora))))


def _columns(corpus: Corpus) -> dict[str, Any]:
    columns = {each.name: getattr(corpus, each.name) for each in fields(corpus) if each.metadata}
    return {name: column for name, column in columns.items() if column is not None}


def as_list(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes):
        raise DataError(f"{name} is a single string where many are expected. Put it in a list.")
    if hasattr(values, "columns"):
        raise DataError(f"{name} is a whole table. Pass one of its columns, or use textcat.read.")
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        raise DataError(f"{name} must be a list or another iterable, not {type(values).__name__}.")
    return values if isinstance(values, list) else list(values)


def as_texts(values: Iterable[str]) -> list[str]:
    texts = as_list(values, "texts")
    if not set(map(type, texts)) <= {str} or max(map(len, texts), default=0) > LONGEST_TEXT:
        for row, text in enumerate(texts):
            check_text(text, f"The text in row {row} (counting from 0)")
    return texts


def check_text(text: object, where: str = "The text") -> None:
    if not isinstance(text, str):
        many = isinstance(text, list | tuple)
        mend = "For many texts, use classify_many." if many else "Fill it in, or drop the row."
        raise DataError(f"{where} is {text!r:.60}, not a str. {mend}")
    if len(text) > LONGEST_TEXT:
        raise DataError(
            f"{where} has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. Shorten it."
        )

"""Choose the columns that hold the text, the labels and the ids: by name, or else by content."""

import difflib
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from textcat.display.wording import enumerated, how_to_pass
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.label_forms import evident_separator, flag_notation
from textcat.readers.names import Match
from textcat.readers.profile import ColumnProfile, ValueKind
from textcat.readers.table import Row, Table, cell_text

_ROWS_JUDGED = 1000
_TOO_FEW_TO_REPEAT = 20
# A help desk's export has a few yes-or-no fields beside its label. More are the labels.
_MOST_STRAY_FLAGS = 3


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    name: str
    sample: Sequence[Row]

    @cached_property
    def profile(self) -> ColumnProfile:
        return ColumnProfile.of(row.cells[self.index] for row in self.sample)

    @cached_property
    def holds_lists(self) -> bool:
        """Whether the cells are lists of labels, which can be as long and varied as texts."""
        return self.profile.mean_length < 200 and bool(evident_separator(self.profile.values))


@dataclass(frozen=True)
class ChosenColumns:
    """The columns that hold the texts, the labels and the ids."""

    texts: list[Column]
    labels: list[Column]
    id: Column | None


def choose_columns(
    table: Table,
    rows: Sequence[Row],
    text: Sequence[str],
    label: Sequence[str],
    id: str | None,
    known_labels: Collection[str] = (),
) -> ChosenColumns:
    """Look up the columns that the user named, and find the others.

    A model's `known_labels` decide between columns that look equally like the label.
    """
    sample = _sample(rows)
    columns = [Column(index, name, sample) for index, name in enumerate(table.columns)]
    texts = [look_up(table, columns, name, "text") for name in text]
    labels = [look_up(table, columns, name, "label") for name in label]
    id_column = look_up(table, columns, id, "id") if id is not None else None
    if shared := [column.name for column in texts if column in labels]:
        raise DataError(
            f"{enumerated(shared)} cannot be both the text and the label of {table.name}."
        )

    def free() -> list[Column]:
        return [column for column in columns if column not in (*texts, *labels, id_column)]

    # Names settle what they can first, so that a guess never takes a column named for another role.
    texts = texts or texts_by_name(free())
    labels = labels or _label_by_name(table, free())
    texts = texts or texts_by_content(table, free())
    if nested := [column.name for column in texts if column.profile.kind is ValueKind.STRUCTURE]:
        raise DataError(f"{enumerated(nested)} in {table.name} holds objects. A text is a string.")
    labels = labels or _label_by_content(table, free(), known_labels)
    return ChosenColumns(texts, labels, id_column or _id_by_name(table, free(), rows))


def _sample(rows: Sequence[Row]) -> Sequence[Row]:
    """Return random rows with no extra cells. The first rows often all have the same label."""
    aligned = [row for row in rows if not row.overflow] or rows
    return random.Random(0).sample(aligned, min(len(aligned), _ROWS_JUDGED))


def look_up(table: Table, columns: list[Column], name: str, role: str) -> Column:
    """The column with this name, or this name in another spelling, or this number."""
    for found in (
        [column for column in columns if column.name == name],
        [column for column in columns if names.name_key(column.name) == names.name_key(name)],
        [column for column in columns if str(column.index + 1) == name],
    ):
        if len(found) == 1:
            return found[0]
    close = difflib.get_close_matches(name, table.columns, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else _how_to_name(role)
    raise DataError(
        f"{table.name} has no column {name!r} for the {role}. "
        f"Its columns are {enumerated(table.columns)}. {advice}"
    )


def _best_named(columns: list[Column], match: Callable[[str], Match]) -> list[Column]:
    """The columns whose names match best, without the empty ones unless all are."""
    best = max((match(column.name) for column in columns), default=Match.NONE)
    named = [column for column in columns if best and match(column.name) is best]
    if len(named) == 1:
        return named
    return [column for column in named if column.profile.values] or named[:1]


def texts_by_name(columns: list[Column]) -> list[Column]:
    plausible = [column for column in columns if _may_be_named_text(column)]
    bodies = _best_named(plausible, names.as_text)
    if not bodies:
        return []
    # A `subject` that keeps recurring is a category, unless it is a phrase beside a named label.
    has_label = any(names.as_label(column.name) for column in columns)
    titles = [
        column
        for column in columns
        if names.is_title(column.name)
        and column.profile.kind is ValueKind.WORDS
        and (not column.profile.repeats or (has_label and column.profile.mean_words >= 2))
    ]
    return titles + bodies


def _may_be_named_text(column: Column) -> bool:
    match = names.as_text(column.name)
    if match in (Match.NONE, Match.EXACT):
        return match is Match.EXACT
    if names.as_label(column.name.casefold().removesuffix("text")):
        return False  # `label_text` spells out a numeric label.
    return column.profile.kind is ValueKind.WORDS and (
        column.profile.mean_words >= 2 or not column.profile.repeats
    )


def texts_by_content(table: Table, columns: list[Column]) -> list[Column]:
    wordy = [column for column in columns if column.profile.kind is ValueKind.WORDS]
    if not wordy:
        raise _not_found(table, "text")
    wordy = [column for column in wordy if not column.holds_lists] or wordy
    longest = max(wordy, key=lambda c: c.profile.mean_length * c.profile.filled_share)
    return [column for column in wordy if column is longest or column.profile.is_prose]


def _label_by_name(table: Table, columns: list[Column]) -> list[Column]:
    plausible = [
        column
        for column in columns
        if (match := names.as_label(column.name)) >= Match.USUAL
        or (match and _looks_like_label(column) and column not in _flag_columns(columns))
    ]
    named = _best_named(plausible, names.as_label)
    if len(named) > 1:
        # Jira repeats the column `Labels` as often as the longest list needs.
        if len({names.name_key(c.name) for c in named}) == 1 and names.is_label_list(named[0].name):
            return named
        raise _ambiguous(table, named)
    if others := [c.name for c in plausible if c not in named and _looks_like_label(c)]:
        table.notes.add(
            f"Took the labels from {named[0].name!r}, not {enumerated(others, 'or')}. "
            f"To change that, use {how_to_pass('label')}."
        )
    return named


def _label_by_content(table: Table, columns: list[Column], known: Collection[str]) -> list[Column]:
    eligible = [column for column in columns if _may_be_label(column)]
    likely = [column for column in eligible if _looks_like_label(column)]
    if ticked := _flag_columns(columns):
        rivals = [column for column in likely if column not in ticked]
        if rivals and len(ticked) <= _MOST_STRAY_FLAGS:
            raise _ambiguous(table, rivals + ticked)
        table.notes.add(
            f"Took each of {enumerated(column.name for column in ticked)} for a label that a row "
            f"has or lacks. To change that, use {how_to_pass('label')}."
        )
        return ticked
    if not likely:
        # A handful of rows need not repeat a label; a single label is for training to refuse.
        likely = [
            column
            for column in eligible
            if column.profile.kind is ValueKind.WORDS
            and (column.profile.repeats or len(column.sample) < _TOO_FEW_TO_REPEAT)
            and not any(map(str.isdigit, "".join(column.profile.values)))
        ]
    if not likely:
        raise _not_found(table, "label")
    likely = [column for column in likely if _mostly_holds(column, known)] or likely
    if len(likely) > 1:
        raise _ambiguous(table, likely)
    return likely


def _mostly_holds(column: Column, labels: Collection[str]) -> bool:
    values = column.profile.values
    return 2 * sum(values[label] for label in labels) > values.total()


def _flag_columns(columns: list[Column]) -> list[Column]:
    """The largest group of two or more yes-or-no columns that are filled in alike."""
    groups: dict[int, list[Column]] = {}
    for column in columns:
        notation = flag_notation(column.profile.values)
        if notation is not None and not names.is_counter(column.name):
            groups.setdefault(notation, []).append(column)
    largest = max(groups.values(), key=len, default=[])
    return largest if len(largest) > 1 else []


def _may_be_label(column: Column) -> bool:
    return (
        not names.is_bookkeeping(column.name)
        and column.profile.kind in (ValueKind.WORDS, ValueKind.INTEGER)
        and (not column.profile.is_prose or column.holds_lists)
    )


def _looks_like_label(column: Column) -> bool:
    if not _may_be_label(column):
        return False
    profile = column.profile
    if column.holds_lists:
        return True
    # Class numbers are small; larger integers that repeat are years, serial dates or keys.
    if profile.kind is ValueKind.INTEGER and profile.mean_length > 3:
        return False
    return profile.repeats and len(profile.values) > 1


def _id_by_name(table: Table, columns: list[Column], rows: Sequence[Row]) -> Column | None:
    named = [column for column in columns if names.is_row_id(column.name)]
    for column in sorted(named, key=lambda column: len(column.name)):
        ids = [value for row in rows if (value := cell_text(row.cells[column.index]).strip())]
        if ids and len(set(ids)) == len(ids):
            return column
    if named:
        table.notes.add(
            f"Column {named[0].name!r} does not tell the rows apart, so their numbers serve as ids."
        )
    return None


def _not_found(table: Table, role: str) -> DataError:
    return DataError(
        f"No column of {table.name} looks like the {role}. "
        f"Its columns are {enumerated(table.columns)}. {_how_to_name(role)}"
    )


def _ambiguous(table: Table, columns: list[Column]) -> DataError:
    candidates = enumerated((column.name for column in columns), "or")
    return DataError(f"The label in {table.name} could be {candidates}. {_how_to_name('label')}")


def _how_to_name(role: str) -> str:
    return f"Name the column with {how_to_pass(role)}."

"""Settle which columns hold the text, the labels and the ids: as the user says, or by evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from textcat.data.precedent import Precedent
from textcat.errors import DataError
from textcat.readers import names
from textcat.readers.columns import (
    Column,
    columns_of,
    look_up,
    not_found,
    quoted,
    sample_of,
    text_of,
    those_named,
    usual_fields,
)
from textcat.readers.evidence import ColumnTrials
from textcat.readers.label_choice import choose_labels, is_named_label
from textcat.readers.profile import ValueKind
from textcat.readers.table import Row, Table
from textcat.readers.text_choice import Labelling, choose_texts


@dataclass(frozen=True)
class Wanted:
    """What the caller says about a file's columns. The first eight are as in `textcat.read`."""

    text: Sequence[str] = ()
    label: Sequence[str] = ()
    id: str | None = None
    label_separator: str | None = None
    time: str | Literal[False] | None = None
    group: str | None = None
    fields: Sequence[str] = ()
    levels: Sequence[str] = ()
    like: Precedent = field(default_factory=Precedent)

    @property
    def needs_labels(self) -> bool:
        """Whether it names a column that is read only from a labelled file."""
        return bool(self.label or self.time or self.group or self.fields or self.levels)

    @property
    def names(self) -> list[str]:
        """The names that the header is expected to have."""
        return [*(self.text or self.like.text_columns), *self.label, *self.levels]


@dataclass(frozen=True)
class ChosenColumns:
    texts: list[Column]
    labels: list[Column]
    ids: list[Column]
    """Those that may name the rows, the likeliest first."""
    time: Column | None
    may_guess_time: bool
    usual_date_order: str | None
    group: Column | None
    fields: dict[str, Column]
    are_levels: bool
    """Whether the columns of `labels` are the levels of one label."""
    others: list[Column]


def choose_columns(table: Table, rows: Sequence[Row], wanted: Wanted) -> ChosenColumns:
    """Look up the columns that the user named, and find the others."""
    columns = columns_of(table, sample_of(rows))
    texts = [look_up(table, columns, name, "text") for name in wanted.text]
    if wanted.label and wanted.levels:
        raise DataError("label and levels both name the label's columns. Give one of them.")
    labels = [
        look_up(table, columns, name, "label")
        for name in wanted.label or _split(wanted.levels, columns)
    ]
    usual_levels = [] if labels else those_named(table, columns, wanted.like.levels)
    are_levels = bool(wanted.levels) or 0 < len(usual_levels) == len(wanted.like.levels)
    labels = labels or (usual_levels if are_levels else [])
    fields = _fields(table, columns, wanted)
    ids = [] if wanted.id is None else [look_up(table, columns, wanted.id, "id")]
    time = _named_or_usual(table, columns, wanted.time, wanted.like.time_column, "time")
    group = _named_or_usual(table, columns, wanted.group, wanted.like.group_column, "group")
    if shared := [each for each in fields.values() if each.name in (c.name for c in labels)]:
        raise DataError(f"{quoted(shared)} cannot be both a field and the label of {table.name}.")
    if shared := [text for text in texts if text.name in (label.name for label in labels)]:
        raise DataError(f"{quoted(shared)} cannot be both the text and the label of {table.name}.")
    if not texts:
        same = _without(those_named(table, columns, wanted.like.text_columns), labels)
        texts = same if len(same) == len(wanted.like.text_columns) else []
    taken = [*texts, *labels, *ids, *fields.values(), *filter(None, (time, group))]
    free, evidence = _without(columns, taken), ColumnTrials(table)
    if not labels:
        # The text is chosen twice, since each choice is tried against the other.
        guess = texts or _first_guess_at_texts(free)
        if not guess:
            raise not_found(table, columns, "text")
        guess, rest = _on_rows_with_text(guess, _without(free, guess))
        labels = choose_labels(table, rest, guess, evidence, wanted.like.labels)
        if not labels:
            raise not_found(table, columns, "label")
        labels = [replace(column, sample=columns[0].sample) for column in labels]
    if not texts:
        choice = choose_texts(_without(free, labels), Labelling(evidence, labels))
        if not (texts := choice.columns):
            raise not_found(table, columns, "text")
        for remark in choice.remarks():
            table.notes.add(remark)
    _refuse_records(table, texts, columns)
    others = _without(free, [*texts, *labels])
    ids = ids or sorted((c for c in others if names.is_row_id(c.name)), key=lambda c: len(c.name))
    may_guess_time = wanted.time is None and group is None
    return ChosenColumns(
        texts,
        labels,
        ids,
        time,
        may_guess_time,
        wanted.like.date_order,
        group,
        fields,
        are_levels,
        others,
    )


def reason_for(column: str, role: Literal["text", "label"]) -> str:
    """Say why a column that nobody named was taken for a role."""
    heading = names.heading(column)
    if role == "text":
        is_named = names.as_text(heading) or names.is_title(heading)
        return "Its name says so." if is_named else "Its cells read most like texts."
    is_named = names.as_label(heading) >= names.Match.USUAL
    return "Its name says so." if is_named else "Its values look most like labels of these texts."


def _fields(table: Table, columns: Sequence[Column], wanted: Wanted) -> dict[str, Column]:
    """Return the fields that were named, or else those of a model that the table has."""
    if not wanted.fields:
        return usual_fields(table, columns, wanted.like.fields)
    found = [look_up(table, columns, name, "fields") for name in _split(wanted.fields, columns)]
    return {column.name: column for column in found}


def _split(asked: Sequence[str], columns: Sequence[Column]) -> list[str]:
    """A flag or a form may list several names between commas, unless one column is so called."""
    whole = {column.name for column in columns}
    return [
        part.strip() for name in asked for part in ([name] if name in whole else name.split(","))
    ]


def _named_or_usual(
    table: Table,
    columns: Sequence[Column],
    name: str | Literal[False] | None,
    usual: str | None,
    role: str,
) -> Column | None:
    if name is not None:
        return look_up(table, columns, name, role) if name else None
    return next(iter(those_named(table, columns, [usual] if usual else [])), None)


def time_setting(given: str | int | None) -> str | Literal[False] | None:
    """Return a column's name, False, or None to look for one. Flags and forms spell False out."""
    if given is None or given is True:
        return None
    return False if str(given).lower() in ("false", "none", "") else str(given)


def _without(columns: Sequence[Column], taken: Sequence[Column]) -> list[Column]:
    """Return the columns that are neither among those `taken` nor inside one of them."""
    return [
        column
        for column in columns
        if not any(column.index == t.index and column.path[: len(t.path)] == t.path for t in taken)
    ]


def _first_guess_at_texts(columns: Sequence[Column]) -> list[Column]:
    choice = choose_texts(columns)
    if choice.is_named:
        return choice.columns
    return choose_texts([column for column in columns if not is_named_label(column)]).columns


def _on_rows_with_text(
    texts: Sequence[Column], others: Sequence[Column]
) -> tuple[list[Column], list[Column]]:
    """Restrict the columns' sample to the rows that have a text, as a shop's variants do not."""
    sample = [row for row in texts[0].sample if text_of(row, texts)]
    if not 0 < len(sample) < 0.9 * len(texts[0].sample):
        return list(texts), list(others)
    return [replace(c, sample=sample) for c in texts], [replace(c, sample=sample) for c in others]


def _refuse_records(table: Table, texts: Sequence[Column], columns: Sequence[Column]) -> None:
    for text in texts:
        if text.profile.kind is ValueKind.STRUCTURE:
            inner = [column for column in columns if column.name.startswith(f"{text.name}.")]
            advice = f" Name one of {quoted(inner, 'or')}." if inner else ""
            raise DataError(
                f"{text.name!r} in {table.name} holds objects. A text is a string.{advice}"
            )

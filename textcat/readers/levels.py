"""Several label columns: the levels of one path, or separate questions."""

from collections.abc import Sequence

from textcat.data.taxonomy import LEVEL_SEPARATOR
from textcat.display.wording import how_to_pass
from textcat.readers import names
from textcat.readers.columns import Column, quoted
from textcat.readers.label_forms import flag_notation
from textcat.readers.table import Row, Table, cell_text

_NEARLY_ALL = 0.9


def read_levels(table: Table, rows: Sequence[Row], columns: Sequence[Column]) -> list[str | None]:
    """Return each row's path, which ends at its first empty level."""
    paths = []
    for row in rows:
        steps = [" ".join(cell_text(column.cell(row)).split()) for column in columns]
        if any(">" in step for step in steps):
            table.notes.count(
                "Wrote › for > within a level, which it would split, in {rows}", row.number
            )
            steps = [step.replace(">", "›") for step in steps]
        depth = steps.index("") if "" in steps else len(steps)
        if any(steps[depth:]):
            table.notes.count("Ignored the levels below an empty one in {rows}", row.number)
        paths.append(LEVEL_SEPARATOR.join(steps[:depth]) or None)
    return paths


def note_other_readings(table: Table, labels: Sequence[Column], others: Sequence[Column]) -> None:
    """Say so if the label's columns, or it and another, look like levels or separate questions."""
    if len(labels) == 1:
        below = f"sub{names.name_key(labels[0].heading)}"
        labels = [*labels, *(c for c in others if names.name_key(c.heading) == below)][:2]
    elif any(flag_notation(c.profile.values) is not None or c.holds_lists for c in labels):
        return
    if len(labels) < 2 or not _have_own_values(labels):
        return
    if all(map(_is_under, labels[1:], labels)):
        table.notes.add(
            f"{quoted(labels)} look like the levels of a taxonomy. "
            f"If so, name them with {how_to_pass('levels')}."
        )
    elif (
        all(column.profile.filled_share >= _NEARLY_ALL for column in labels)
        and labels[1] not in others
    ):
        table.notes.add(
            f"{quoted(labels)} look like separate questions, with one answer each. One model for "
            "each would always give exactly one, and have its own report."
        )


def _have_own_values(columns: Sequence[Column]) -> bool:
    """Whether they hardly share values, as `Label 1` and `Label 2` would."""
    distinct = [set(column.profile.values) for column in columns]
    return all(distinct) and len(set().union(*distinct)) >= _NEARLY_ALL * sum(map(len, distinct))


def _is_under(child: Column, parent: Column) -> bool:
    """Whether nearly every value of `child` occurs under one value of `parent` only."""
    pairs = {(cell_text(child.cell(row)), cell_text(parent.cell(row))) for row in child.sample}
    children = [own for own, _ in pairs if own.strip()]
    return len(set(children)) >= 0.8 * len(children)

"""An audit as one table, with a line for each row to look at, to sort and filter by hand."""

from collections.abc import Iterator

from textcat.data.corpus import Cell
from textcat.data.labels import RowLabel
from textcat.evaluation.findings import Audit

COLUMNS = ("finding", "group", "row", "id", "label", "other_label", "score", "text")

_LONGEST_TEXT = 10_000  # Excel breaks a CSV row whose cell is too long for it


def table_rows(audit: Audit) -> Iterator[list[Cell]]:
    """Yield the table's rows. The column `group` ties together the rows of one repeated text."""
    for suspect in audit.suspects:
        labels = spelled(suspect.label), spelled(suspect.suggested_label)
        score, text = round(suspect.confidence, 4), _shortened(suspect.text)
        yield ["suspect", None, suspect.row, suspect.id, *labels, score, text]
    for group, conflict in enumerate(audit.conflicts, 1):
        text = _shortened(conflict.text)
        for row, id, label in zip(conflict.rows, conflict.ids, conflict.labels, strict=True):
            yield ["conflict", group, row, id, spelled(label), None, None, text]
    for group, duplicate in enumerate(audit.duplicates, 1 + len(audit.conflicts)):
        text = _shortened(duplicate.text)
        for row, id in zip(duplicate.rows, duplicate.ids, strict=True):
            yield ["duplicate", group, row, id, spelled(duplicate.label), None, None, text]
    for group, family in enumerate(
        audit.near_repeats, 1 + len(audit.conflicts) + len(audit.duplicates)
    ):
        for each in family.variants:
            text = _shortened(each.text)
            yield ["near_repeat", group, each.row, each.id, spelled(each.label), None, None, text]
    for pair in audit.confused:
        yield ["confused", None, None, None, *map(str, pair.labels), round(pair.share, 4), None]


def spelled(label: RowLabel) -> str:
    """Return a row's labels as one cell, in the form that `textcat.read` reads back."""
    return "; ".join(map(str, label)) if isinstance(label, list) else str(label)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"

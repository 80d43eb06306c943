"""The sheet that `textcat suggest` writes, which comes back with its labels filled in."""

from collections.abc import Sequence
from dataclasses import replace

from textcat.readers.choice import Wanted
from textcat.readers.table import Row, Table, cell_text

COLUMNS = "pool_row", "text", "label", "predicted_label", "drawn"
"""The guess has a column of its own, so that none can pass for the user's label."""

RANDOM, SUGGESTED = "random", "suggested"


def as_wanted_of_a_sheet(table: Table, wanted: Wanted) -> Wanted:
    """Name its columns, as a sheet with few labels yet would otherwise be read by its guesses."""
    if not _is_sheet(table):
        return wanted
    return replace(wanted, text=["text"], label=wanted.label or ["label"])


def are_suggested(table: Table, rows: Sequence[Row]) -> list[bool] | None:
    """Return whether each row was not drawn at random, or None if the table is no such sheet."""
    if not _is_sheet(table):
        return None
    at = table.columns.index("drawn")
    return [cell_text(row.cells[at]).strip().lower() != RANDOM for row in rows]


def _is_sheet(table: Table) -> bool:
    return {"pool_row", "text", "label", "drawn"} <= set(table.columns)

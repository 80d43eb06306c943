"""The sheet that `textcat suggest` writes, which comes back with its labels filled in."""

from collections.abc import Sequence
from dataclasses import replace

from textcat.errors import DataError
from textcat.readers.choice import Wanted
from textcat.readers.names import name_key
from textcat.readers.table import Row, Table, cell_text

COLUMNS = "pool_row", "text", "label", "predicted_label", "drawn"
"""The guess has a column of its own, so that none can pass for the user's label."""

RANDOM, SUGGESTED = "random", "suggested"


class UnfilledSheetError(DataError):
    """No row of a sheet has been labelled."""


def as_wanted_of_a_sheet(table: Table, rows: Sequence[Row], wanted: Wanted) -> Wanted:
    """Return `wanted` with a sheet's columns named, or its guesses would be read as labels."""
    if _place(table, "drawn") is None or wanted.label:
        return wanted
    label = _place(table, "label")
    if label is None or not any(cell_text(row.cells[label]).strip() for row in rows):
        raise UnfilledSheetError(f"{table.name} has no labels yet. Fill in its column 'label'.")
    return replace(wanted, text=["text"], label=[table.columns[label]])


def are_suggested(table: Table, rows: Sequence[Row]) -> list[bool] | None:
    """Return whether each row was not drawn at random, or None if the table is no such sheet."""
    if (at := _place(table, "drawn")) is None:
        return None
    return [cell_text(row.cells[at]).strip().lower() != RANDOM for row in rows]


def _place(table: Table, column: str) -> int | None:
    """Return the index of one of a sheet's columns, or None if the table is no such sheet."""
    places = {name_key(name): at for at, name in enumerate(table.columns)}
    is_sheet = {"text", "drawn"} <= places.keys() and places.keys() & {"poolrow", "predictedlabel"}
    return places.get(column) if is_sheet else None

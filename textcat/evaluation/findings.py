"""What an audit finds.

A row is its number in the file, or else its index from 0 in the caller's list. In a multi-label
corpus, each `label` and `suggested_label` is a list.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from textcat.corpus import Label, RowId
from textcat.display.blocks import Block, Displayable
from textcat.examples import Examples

RowLabel = Label | list[Label]


@dataclass(frozen=True)
class Suspect:
    """A row that a model, trained without it, would label otherwise."""

    row: int
    id: RowId
    text: str
    label: RowLabel
    suggested_label: RowLabel
    confidence: float
    """From 0.5 to 1: how strongly the evidence favours the suggestion over `label`."""


@dataclass(frozen=True)
class Duplicate:
    """Rows with the same words and the same label. `text` is the first one's."""

    text: str
    label: RowLabel
    rows: list[int]
    ids: list[RowId]


@dataclass(frozen=True)
class Conflict:
    """Rows with the same words whose labels differ. The lists have an entry for each row."""

    text: str
    labels: list[RowLabel]
    rows: list[int]
    ids: list[RowId]


@dataclass(frozen=True)
class ConfusedPair:
    labels: list[Label]
    mistaken: list[int]
    """For each of the two, how many of its rows were taken for the other."""
    share: float
    """Those rows, as a share of all that have either label."""


@dataclass(frozen=True)
class Overlap:
    neighbor_error: float
    """How often a text's most similar other text has another label."""
    error_floor: float
    """The lowest error that any classifier could have, if these were endless data."""
    rows: int
    caveat: str


@dataclass(frozen=True, repr=False)
class Audit(Displayable):
    """Each list starts with what most deserves a look."""

    rows: int
    suspects: list[Suspect]
    conflicts: list[Conflict]
    duplicates: list[Duplicate]
    confused: list[ConfusedPair]
    overlap: Overlap | None
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _blocks(self) -> Iterator[Block]:
        from textcat.display.audit import describe_audit

        return describe_audit(self)

    def __repr__(self) -> str:
        return (
            f"<Audit of {self.rows:,} rows: {len(self.suspects):,} suspects, "
            f"{len(self.conflicts):,} conflicts, {len(self.duplicates):,} duplicates, "
            f"{len(self.confused):,} confused pairs>"
        )


def row_label(examples: Examples, numbers: Iterable[int]) -> RowLabel:
    """Label numbers in the form in which the labels were given."""
    labels = [examples.labels[number] for number in sorted(numbers)]
    return labels if examples.multi_label else labels[0]

"""What an audit finds.

A row is its number in the file, or else its index from 0 in the caller's list. In a multi-label
corpus, each `label` and `suggested_label` is a list.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from textcat.data.corpus import RowId
from textcat.data.labels import Label, RowLabel
from textcat.display.render import Displayable
from textcat.display.tables import Section, TextTable, clipped, excerpt, label_name, percent
from textcat.display.wording import listing

_SHOWN = 10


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
    level: int | None = None
    """In a taxonomy, the first level at which the two differ, counted from 1."""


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
class Variant:
    row: int
    id: RowId
    text: str
    label: RowLabel


@dataclass(frozen=True)
class NearRepeat:
    """Rows whose texts differ only in numbers or a few words."""

    variants: list[Variant]
    rows: list[int]


@dataclass(frozen=True)
class ConfusedPair:
    labels: list[Label]
    mistaken: list[int]
    """For each of the two, how many of its rows were taken for the other."""
    share: float
    """Those rows, as a share of all that have either label."""
    level: int | None = None
    """In a taxonomy, the level of the two, counted from 1. Branches are paired too."""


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
    """The faults found in a corpus. Each list starts with what most deserves a look."""

    rows: int
    suspects: list[Suspect]
    conflicts: list[Conflict]
    duplicates: list[Duplicate]
    confused: list[ConfusedPair]
    overlap: Overlap | None
    warnings: list[str]
    near_repeats: list[NearRepeat]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain dicts and lists, ready for JSON."""
        return asdict(self)

    def _describe(self) -> Iterator[Section]:

        return describe_audit(self)

    def __repr__(self) -> str:
        return (
            f"<Audit of {self.rows:,} rows: {len(self.suspects):,} suspects, "
            f"{len(self.conflicts):,} conflicts, {len(self.duplicates):,} duplicates, "
            f"{len(self.confused):,} confused pairs>"
        )


def describe_audit(audit: Audit, where_all_are: str = "to_dict() has all") -> Iterator[Section]:
    yield f"Audited {audit.rows:,} rows."
    for table in _findings(audit):
        count = len(table.rows)
        rest = f" (the first {_SHOWN} here; {where_all_are})" if count > _SHOWN else ""
        yield table._replace(title=f"{table.title}: {count:,}{rest}", rows=table.rows[:_SHOWN])
    if overlap := audit.overlap:
        yield (
            f"Overlap: for {percent(overlap.neighbor_error)} of {overlap.rows:,} texts, the most "
            f"similar one has another label. The Cover-Hart floor on error is "
            f"{percent(overlap.error_floor)}."
        )
        yield overlap.caveat


def _findings(audit: Audit) -> Iterator[TextTable]:
    yield TextTable(
        ["row", "label", "suggested", "text", "confidence"],
        [
            [
                suspect.row,
                *map(label_name, (suspect.label, suspect.suggested_label)),
                excerpt(suspect.text),
                percent(suspect.confidence),
            ]
            for suspect in audit.suspects
        ],
        left=4,
        title="Probably wrong labels",
    )
    yield TextTable(
        ["rows", "labels", "text"],
        [[listing(c.rows, 4), _rivals(c.labels), excerpt(c.text)] for c in audit.conflicts],
        left=3,
        title="Texts under more than one label",
    )
    yield TextTable(
        ["rows", "label", "text"],
        [[listing(d.rows, 4), label_name(d.label), excerpt(d.text)] for d in audit.duplicates],
        left=3,
        title="Duplicated texts",
    )
    yield TextTable(
        ["rows", "labels", "first text"],
        [
            [
                listing(n.rows, 4),
                _rivals([v.label for v in n.variants]),
                excerpt(n.variants[0].text),
            ]
            for n in audit.near_repeats
        ],
        left=3,
        title="Texts that differ only in numbers or a few words",
    )
    yield TextTable(
        ["label", "other", "taken for other", "the reverse", "share of their rows"],
        [[*map(label_name, p.labels), *p.mistaken, percent(p.share)] for p in audit.confused],
        left=2,
        title="Pairs of labels that are confused",
    )


def _rivals(labels: list[RowLabel]) -> str:
    return clipped(" | ".join(dict.fromkeys(map(label_name, labels))), 160)

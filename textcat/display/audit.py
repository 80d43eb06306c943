"""An audit in words and tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textcat.display.blocks import Block, Table
from textcat.display.cells import clipped, excerpt, label_name, percent
from textcat.wording import listing

if TYPE_CHECKING:
    from textcat.evaluation.findings import Audit, RowLabel

_SHOWN = 10


def describe_audit(audit: "Audit", where_all_are: str = "to_dict() has all") -> Iterator[Block]:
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


def _findings(audit: "Audit") -> Iterator[Table]:
    yield Table(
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
    yield Table(
        ["rows", "labels", "text"],
        [[listing(c.rows, 4), _rivals(c.labels), excerpt(c.text)] for c in audit.conflicts],
        left=3,
        title="Texts under more than one label",
    )
    yield Table(
        ["rows", "label", "text"],
        [[listing(d.rows, 4), label_name(d.label), excerpt(d.text)] for d in audit.duplicates],
        left=3,
        title="Duplicated texts",
    )
    yield Table(
        ["label", "other", "taken for other", "the reverse", "share of their rows"],
        [[*map(label_name, p.labels), *p.mistaken, percent(p.share)] for p in audit.confused],
        left=2,
        title="Pairs of labels that are confused",
    )


def _rivals(labels: "list[RowLabel]") -> str:
    return clipped(" | ".join(dict.fromkeys(map(label_name, labels))), 160)

"""A model in words and tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from textcat.display.blocks import Block, Table
from textcat.display.cells import clipped, label_name
from textcat.display.report import headlines

if TYPE_CHECKING:
    from textcat.model import Model

_SHOWN_LABELS = 10
_SHOWN_TERMS = 5


def describe_model(model: "Model", counts: Sequence[int]) -> Iterator[Block]:
    yield from overview(model, f"This {model.options['method']} model")
    yield label_table(model, counts, _SHOWN_TERMS, _SHOWN_LABELS)


def overview(model: "Model", name: str) -> Iterator[str]:
    kind = "any number" if model.multi_label else "one"
    yield f"{name} has {len(model.labels):,} labels, and gives a text {kind} of them."
    yield from headlines(model.report) if model.report else ["It has no report."]
    yield from (f"Warning: {warning}" for warning in model.warnings)


def label_table(
    model: "Model", counts: Sequence[int], terms: int, most: int | None = None
) -> Table:
    """`counts` are training rows. Past `most` labels, only the largest are listed."""
    counted = list(zip(model.labels, counts, strict=True))
    heading = "Label"
    if most and len(counted) > most:
        heading, counted = "Largest labels", sorted(counted, key=lambda pair: -pair[1])[:most]
    rows = [
        [
            label_name(label),
            f"{count:>7,}",
            ", ".join(clipped(term) for term, _ in model.top_terms(label, terms)),
        ]
        for label, count in counted
    ]
    return Table([heading, "   rows", "strongest terms"], rows, left=3)

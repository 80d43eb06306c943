"""A report in words and tables."""

from collections.abc import Iterator
from math import isclose
from typing import TYPE_CHECKING

from textcat.display.blocks import Block, Table
from textcat.display.cells import label_name, percent

if TYPE_CHECKING:
    from textcat.report import Report

_ROWS = {"held_out": "held-out training rows", "validation": "validation rows", "test": "rows"}


def describe_report(report: "Report", most_labels: int = 20) -> Iterator[Block]:
    """Only the `most_labels` weakest labels are listed."""
    yield from headlines(report)
    if report.measured_on.source == "held_out":
        yield report.measured_on.note
    if report.routing:
        yield _routing(report)
    yield _labels(report, most_labels)


def headlines(report: "Report") -> Iterator[str]:
    macro_f1 = f"macro-F1 {report.macro_f1:.1%}"
    rows = f"on {report.measured_on.rows:,} {_ROWS[report.measured_on.source]}"
    # With one label for each text, these three are the same figure.
    if isclose(report.accuracy, report.micro_f1) and report.accuracy == report.precision_at_1:
        yield f"Accuracy {report.accuracy:.1%}, {macro_f1}, {rows}."
    else:
        at_1 = f"precision at 1 {report.precision_at_1:.1%}"
        yield f"Micro-F1 {report.micro_f1:.1%}, {macro_f1}, {at_1}, {rows}."
    if report.coverage < 1:
        yield f"It answers {report.coverage:.1%}, with precision {percent(report.precision)}."


def _routing(report: "Report") -> Table:
    return Table(
        ["For precision", "min_confidence", "answers"],
        [
            [
                f"{route.precision:.0%}",
                "-" if route.threshold is None else f"{route.threshold:.3f}",
                percent(route.coverage),
            ]
            for route in report.routing
        ],
    )


def _labels(report: "Report", most: int) -> Table:
    measured = [(label, figures) for label, figures in report.per_label.items() if figures.support]
    weakest = sorted(measured, key=lambda item: item[1].f1)[:most]
    heading = "Weakest labels" if len(weakest) < len(measured) else "Label"
    abstains = report.coverage < 1
    return Table(
        [heading, "rows", "precision", "recall", "F1", *["precision when answered"] * abstains],
        [
            [
                label_name(label),
                f"{figures.support:,}",
                *map(percent, (figures.precision, figures.recall, figures.f1)),
                *[percent(figures.answered_precision)] * abstains,
            ]
            for label, figures in weakest
        ],
    )

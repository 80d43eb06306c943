"""Reports as a terminal shows them."""

from typing import TYPE_CHECKING

from textcat.cli.terminal import percent, print_table

if TYPE_CHECKING:  # it brings Numba, which --help should not wait for
    from textcat.report import Report

_ROWS = {"held_out": "held-out training rows", "validation": "validation rows", "test": "rows"}


def print_report(report: "Report", multi_label: bool, most_labels: int | None = None) -> None:
    """With `most_labels`, only that many of the weakest labels are listed."""
    rows = f"{report.measured_on.rows:,} {_ROWS[report.measured_on.source]}"
    if multi_label:
        print(
            f"Micro-F1 {report.micro_f1:.1%}, macro-F1 {report.macro_f1:.1%}, "
            f"precision at 1 {report.precision_at_1:.1%}, on {rows}."
        )
    else:
        print(f"Accuracy {report.accuracy:.1%}, macro-F1 {report.macro_f1:.1%}, on {rows}.")
    if report.measured_on.source == "held_out":
        print(report.measured_on.note)
    abstains = report.coverage < 1
    if abstains:
        print(f"It answers {report.coverage:.1%}, with precision {percent(report.precision)}.")
    if report.routing:
        print()
        print_table(
            ["For precision", "min_confidence", "answers"],
            [
                [
                    f"{r.precision:.0%}",
                    "-" if r.threshold is None else f"{r.threshold:.3f}",
                    percent(r.coverage),
                ]
                for r in report.routing
            ],
        )
    measured = [(label, figures) for label, figures in report.per_label.items() if figures.support]
    weakest = sorted(measured, key=lambda item: item[1].f1)[:most_labels]
    heading = "Weakest labels" if len(weakest) < len(measured) else "Label"
    print()
    print_table(
        [heading, "rows", "precision", "recall", "F1", *["precision when answered"] * abstains],
        [
            [
                label,
                f"{figures.support:,}",
                *map(percent, (figures.precision, figures.recall, figures.f1)),
                *[percent(figures.answered_precision)] * abstains,
            ]
            for label, figures in weakest
        ],
    )

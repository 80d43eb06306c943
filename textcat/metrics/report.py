"""How well a model does on rows that it was not trained on."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from math import isclose
from typing import Any, Literal

from textcat.data.labels import Label
from textcat.display.render import Displayable
from textcat.display.tables import Section, TextTable, label_name, percent

_ROWS = {"held_out": "held-out training rows", "validation": "validation rows", "test": "rows"}

RowSource = Literal["held_out", "validation", "test"]


@dataclass(frozen=True)
class LabelFigures:
    """One label's figures: of the best guess, then under the thresholds. 0/0 counts as 0."""

    support: int
    measured: bool
    """False where no row had the label, so that the other figures say nothing."""
    precision: float
    recall: float
    f1: float
    answered: int
    """How often the label was given under the thresholds."""
    answered_precision: float | None


@dataclass(frozen=True)
class Route:
    """The precision and coverage of answering only at `threshold` and above.

    The threshold is None where none reaches the precision.
    """

    precision: float
    threshold: float | None
    coverage: float


@dataclass(frozen=True)
class ReliabilityBin:
    confidence: float
    accuracy: float
    rows: int


@dataclass(frozen=True)
class MeasuredOn:
    source: RowSource
    rows: int
    note: str


@dataclass(frozen=True, repr=False)
class Report(Displayable):
    """How well a model does on labelled rows. Shares are from 0 to 1.

    The first four figures judge the best guess, as if the model never abstained.
    """

    accuracy: float
    """Multi-label: the share of rows whose whole list of labels is right."""
    macro_f1: float
    micro_f1: float
    precision_at_1: float
    coverage: float
    """The share of rows answered under the model's thresholds."""
    precision: float | None
    """The share of those answers that is right; None if nothing is answered."""
    calibration_error: float | None
    """The mean gap between confidence and accuracy, over 15 bins."""
    unknown_words: float
    """The mean share of a row's words that the model does not know."""
    routing: list[Route]
    """The threshold and coverage for 90, 95 and 99% precision."""
    curve: list[Route]
    """Precision against coverage, from the strictest threshold to none."""
    reliability: list[ReliabilityBin]
    per_label: dict[Label, LabelFigures]
    confusion: dict[Label, dict[Label, int]]
    """confusion[true][guessed], without the zeros. Multi-label: a missed label and a wrong one."""
    measured_on: MeasuredOn

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain dicts and lists, ready for JSON. Keys are strings."""
        plain = asdict(self)
        plain["per_label"] = _keyed_by_text(plain["per_label"])
        rows = _keyed_by_text(self.confusion)
        plain["confusion"] = {label: _keyed_by_text(row) for label, row in rows.items()}
        return plain

    def _describe(self) -> Iterator[Section]:

        return describe_report(self)

    def __repr__(self) -> str:
        return (
            f"<Report: accuracy {self.accuracy:.1%}, macro-F1 {self.macro_f1:.1%}, "
            f"on {self.measured_on.rows:,} {self.measured_on.source.replace('_', '-')} rows>"
        )


def _keyed_by_text(by_label: dict[Label, Any]) -> dict[str, Any]:
    return {str(label): value for label, value in by_label.items()}


def describe_report(report: Report, most_labels: int = 20) -> Iterator[Section]:
    """Yield a report's sentences and tables. Only the `most_labels` weakest labels are listed."""
    yield from headlines(report)
    if report.measured_on.source == "held_out":
        yield report.measured_on.note
    if report.routing:
        yield _routing(report)
    yield _labels(report, most_labels)


def headlines(report: Report) -> Iterator[str]:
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


def _routing(report: Report) -> TextTable:
    return TextTable(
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


def _labels(report: Report, most: int) -> TextTable:
    measured = [(label, figures) for label, figures in report.per_label.items() if figures.support]
    weakest = sorted(measured, key=lambda item: item[1].f1)[:most]
    heading = "Weakest labels" if len(weakest) < len(measured) else "Label"
    abstains = report.coverage < 1
    return TextTable(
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

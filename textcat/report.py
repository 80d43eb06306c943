"""How well a model does on rows that it was not trained on."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from textcat.corpus import Label
from textcat.display.blocks import Block, Displayable

Source = Literal["held_out", "validation", "test"]


@dataclass(frozen=True)
class LabelFigures:
    """Of the best guess, then under the model's thresholds. 0/0 counts as 0."""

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
    """What answering only at `threshold` and above gives. None: nothing reaches the precision."""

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
    source: Source
    rows: int
    note: str


@dataclass(frozen=True, repr=False)
class Report(Displayable):
    """Shares are 0 to 1. The first four judge the best guess, ignoring abstention."""

    accuracy: float
    """Multi-label: the share of rows whose whole list of labels is right."""
    macro_f1: float
    micro_f1: float
    precision_at_1: float
    coverage: float
    """The share of rows answered under the model's thresholds."""
    precision: float | None
    """How much of that is right; None if nothing is answered."""
    calibration_error: float | None
    """The mean gap between confidence and accuracy, over 15 bins."""
    unknown_words: float
    """The mean share of a row's words that the model does not know."""
    routing: list[Route]
    """For 90, 95 and 99% precision."""
    curve: list[Route]
    """Precision against coverage, from the strictest threshold to none."""
    reliability: list[ReliabilityBin]
    per_label: dict[Label, LabelFigures]
    confusion: dict[Label, dict[Label, int]]
    """confusion[true][guessed], without the zeros. Multi-label: a missed label and a wrong one."""
    measured_on: MeasuredOn

    def to_dict(self) -> dict[str, Any]:
        """As JSON has it, with labels as strings where they are keys."""
        plain = asdict(self)
        plain["per_label"] = _keyed_by_text(plain["per_label"])
        rows = _keyed_by_text(self.confusion)
        plain["confusion"] = {label: _keyed_by_text(row) for label, row in rows.items()}
        return plain

    def _blocks(self) -> Iterator[Block]:
        from textcat.display.report import describe_report

        return describe_report(self)

    def __repr__(self) -> str:
        return (
            f"<Report: accuracy {self.accuracy:.1%}, macro-F1 {self.macro_f1:.1%}, "
            f"on {self.measured_on.rows:,} {self.measured_on.source.replace('_', '-')} rows>"
        )


def _keyed_by_text(by_label: dict[Label, Any]) -> dict[str, Any]:
    return {str(label): value for label, value in by_label.items()}

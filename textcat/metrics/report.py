"""How well a model does on rows that it was not trained on."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from math import isclose
from statistics import fmean
from typing import Any, Literal

from textcat.data.labels import Label
from textcat.display.render import Displayable
from textcat.display.tables import Section, TextTable, label_name, percent
from textcat.metrics.gate import Gate, describe_gate

_ROWS = {
    "shuffled": "held-out training rows",
    "later_rows": "later rows",
    "other_groups": "rows of other groups",
    "validation": "validation rows",
    "test": "rows",
}
_SMALL_SHARE = 0.2  # of the largest label's rows
_SMALL_LABELS_NAMED = 3
_LABELS_TO_RANK = 200
_NOTABLE_GAP, _NOTABLE_REPEATS = 0.01, 0.05

RARE_ROWS = 5
RARE_PRECISION = "For rare labels, precision is the share that is right of the rare ones listed."

RowSource = Literal["held_out", "validation", "test"]
SplitKind = Literal["shuffled", "later_rows", "other_groups"]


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
    average_precision: float | None
    """The area under its precision-recall curve, whatever the thresholds."""


@dataclass(frozen=True)
class LevelFigures:
    """One depth of a taxonomy, counted from 1, on the `rows` whose label is at least that deep."""

    level: int
    rows: int
    accuracy: float
    coverage: float
    """The share that is answered at this depth or deeper."""
    precision: float | None
    """The share of all answers this deep that is right down to here."""


@dataclass(frozen=True)
class RankingFigures:
    """How good each row's best `k` labels are, whatever the thresholds."""

    k: int
    rows: int
    """How many have a label to find. Recall and nDCG are means over these."""
    precision: float
    recall: float
    ndcg: float
    """The right labels, each worth 1 / log2(1 + its place), over the most that is possible."""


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
    split: SplitKind | None
    """How the rows were held out; None for rows that were given."""


@dataclass(frozen=True)
class Repeats:
    """The texts that also occur elsewhere in the training rows, as they are or nearly so."""

    share: float
    accuracy: float
    coverage: float
    unseen_accuracy: float | None
    """On the rows that do not; None if there are none."""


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
    baseline: float
    """The accuracy of always guessing the commonest training label."""
    accuracy_interval: tuple[float, float]
    """Where the accuracy on all such texts lies, with 95% confidence."""
    repeats: Repeats | None
    shuffled_accuracy: float | None
    """What shuffled folds gave, where the rows were held out by time or by group."""
    per_level: list[LevelFigures] | None
    at_k: list[RankingFigures] = field(default_factory=list, kw_only=True)
    rare_at_k: list[RankingFigures] = field(default_factory=list, kw_only=True)
    """The same where only the labels with at most five training rows count."""
    gate: Gate | None = field(default=None, kw_only=True)
    """The verdict, if `evaluate` was given something to judge by."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain dicts and lists, ready for JSON. Keys are strings."""
        plain = asdict(replace(self, per_label={}, confusion={}))  # It is slow on many labels.
        plain["per_label"] = {str(label): vars(own).copy() for label, own in self.per_label.items()}
        rows = _keyed_by_text(self.confusion)
        plain["confusion"] = {label: _keyed_by_text(row) for label, row in rows.items()}
        return plain | {"accuracy_interval": list(self.accuracy_interval)}

    def _describe(self) -> Iterator[Section]:

        return describe_report(self)

    def __repr__(self) -> str:
        return (
            f"<Report: accuracy {self.accuracy:.1%} (baseline {self.baseline:.1%}), "
            f"macro-F1 {self.macro_f1:.1%}, "
            f"on {self.measured_on.rows:,} {self.measured_on.source.replace('_', '-')} rows>"
        )


def _keyed_by_text(by_label: dict[Label, Any]) -> dict[str, Any]:
    return {str(label): value for label, value in by_label.items()}


def describe_report(report: Report, most_labels: int = 20) -> Iterator[Section]:
    """Yield a report's sentences and tables. Only the `most_labels` weakest labels are listed."""
    yield from headlines(report)
    if report.measured_on.source == "held_out":
        yield report.measured_on.note
    if report.per_level:
        yield TextTable(
            ["Level", "rows", "accuracy", "answered", "precision"],
            [
                [f.level, f"{f.rows:,}", *map(percent, (f.accuracy, f.coverage, f.precision))]
                for f in report.per_level
            ],
        )
    for table in ranking_tables(report):
        most_labels = max(3, most_labels - len(table.rows) - 4)
        yield table
        yield RARE_PRECISION
    if report.routing:
        yield _routing(report)
    yield _labels(report, most_labels)
    if report.gate:
        yield from describe_gate(report.gate)


def ranking_tables(report: Report) -> Iterator[TextTable]:
    """Yield the figures at k, if the labels are so many that people will read a shortlist."""
    if len(report.per_label) > _LABELS_TO_RANK and report.at_k:
        kinds = ("All", report.at_k), (f"With up to {RARE_ROWS} training rows", report.rare_at_k)
        yield TextTable(
            ["Labels", "best k", "precision", "recall", "nDCG"],
            [
                [kind, f.k, *map(percent, (f.precision, f.recall, f.ndcg))]
                for kind, figures in kinds
                for f in figures
            ],
        )


def headlines(report: Report) -> Iterator[str]:
    measured_on, macro_f1 = report.measured_on, f"macro-F1 {report.macro_f1:.1%}"
    rows = f"on {measured_on.rows:,} {_ROWS[measured_on.split or measured_on.source]}"
    repeats = list(repeat_findings(report))
    if repeats and measured_on.split == "shuffled":
        rows += ", as texts that it has not seen"
    yield from small_label_findings(report)
    # With one label for each text, these three are the same figure.
    if isclose(report.accuracy, report.micro_f1) and report.accuracy == report.precision_at_1:
        yield f"Accuracy {report.accuracy:.1%}, {macro_f1}, {rows}."
        what = "Its 95% interval is"
    else:
        at_1 = f"precision at 1 {report.precision_at_1:.1%}"
        yield f"Micro-F1 {report.micro_f1:.1%}, {macro_f1}, {at_1}, {rows}."
        what = f"All labels are right for {report.accuracy:.1%}, with a 95% interval of"
    low, high = report.accuracy_interval
    baseline = f"Always guessing the commonest label gets {report.baseline:.1%}."
    yield f"{what} {low:.1%} to {high:.1%}. {baseline}"
    if report.coverage < 1:
        yield f"It answers {report.coverage:.1%}, with precision {percent(report.precision)}."
    yield from repeats
    yield from drift_findings(report)


def small_labels(report: Report) -> dict[Label, LabelFigures]:
    """Return the labels with so few rows that accuracy hardly shows them, the largest first."""
    by_size = sorted(report.per_label.items(), key=lambda item: -item[1].support)
    most = _SMALL_SHARE * by_size[0][1].support
    return {label: figures for label, figures in by_size if 0 < figures.support <= most}


def small_label_findings(report: Report) -> Iterator[str]:
    small = small_labels(report)
    if len(small) > _SMALL_LABELS_NAMED:
        recalls = [figures.recall for figures in small.values()]
        yield (
            f"The {len(small):,} small labels have a mean recall of {fmean(recalls):.1%}, and "
            f"{recalls.count(0):,} of them are never found."
        )
        return
    for label, figures in small.items():
        yield (
            f"The small label {label_name(label)!r} has recall {figures.recall:.1%} and precision "
            f"{figures.precision:.1%}, on {figures.support:,} rows."
        )


def drift_findings(report: Report) -> Iterator[str]:
    shuffled = report.shuffled_accuracy
    if shuffled is not None and shuffled - report.accuracy >= _NOTABLE_GAP:
        is_by_time = report.measured_on.split == "later_rows"
        cause = "the drift to expect" if is_by_time else "what a new group costs"
        is_clear = shuffled > report.accuracy_interval[1]
        meaning = f"The gap is {cause}." if is_clear else "Chance could explain the gap."
        yield f"Shuffled rows give an accuracy of {shuffled:.1%}. {meaning}"


def repeat_findings(report: Report) -> Iterator[str]:
    if not (repeats := report.repeats) or repeats.share < _NOTABLE_REPEATS:
        return
    answered = (
        f" and it answers {repeats.coverage:.1%}"
        if min(repeats.coverage, report.coverage) < 1
        else ""
    )
    yield (
        f"{repeats.share:.1%} of the rows repeat a training text, or nearly. On those its accuracy "
        f"is {repeats.accuracy:.1%}{answered}."
    )
    if report.measured_on.split == "shuffled":
        mixed = repeats.share * repeats.accuracy + (1 - repeats.share) * (
            repeats.unseen_accuracy or 0
        )
        yield (
            f"If new texts really repeat as often, expect {mixed:.1%}. If the rows were only "
            "copied, go by the other figures."
        )
    elif repeats.unseen_accuracy is not None:
        yield f"On the others it is {repeats.unseen_accuracy:.1%}. All other figures are for both."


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
    weakest = sorted(measured, key=lambda item: (item[1].f1, -item[1].support))[:most]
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

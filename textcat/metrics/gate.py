"""Whether a model may replace another, and whether it meets what was asked of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from textcat.data.corpus import RowId
from textcat.display.tables import Section, TextTable, excerpt, label_name

_SHOWN_CHANGES = 10


@dataclass(frozen=True)
class LabelChange:
    label: str
    rows: int
    old_f1: float
    new_f1: float


@dataclass(frozen=True)
class ChangedAnswer:
    """A text's true labels, and each version's answer. An empty answer is an abstention."""

    id: RowId
    text: str
    labels: list[str]
    old: list[str]
    new: list[str]


@dataclass(frozen=True)
class VersionComparison:
    rows: int
    old_accuracy: float
    """Multi-label: the mean F1 of a row's labels."""
    new_accuracy: float
    noise: float
    """The largest drop that chance would explain."""
    gained: list[LabelChange]
    lost: list[LabelChange]
    regressions: list[str]
    """A sentence for each way in which the new version is really worse."""
    changed_rows: int
    changed: list[ChangedAnswer]
    """Up to 100 of those rows, with the answers that became wrong first."""

    @property
    def is_worse(self) -> bool:
        return bool(self.regressions)


@dataclass(frozen=True)
class Gate:
    passed: bool
    failures: list[str]
    comparison: VersionComparison | None
    """With the model that this one was judged against, if any."""


def describe_gate(gate: Gate) -> Iterator[Section]:
    if comparison := gate.comparison:
        yield (
            f"It is right for {comparison.new_accuracy:.1%}, and the other model for "
            f"{comparison.old_accuracy:.1%}."
        )
        shown = comparison.changed[:_SHOWN_CHANGES]
        rest = f" (the first {len(shown)} here)" if comparison.changed_rows > len(shown) else ""
        yield TextTable(
            ["id", "label", "was", "is", "text"],
            [[c.id, *map(label_name, (c.labels, c.old, c.new)), excerpt(c.text)] for c in shown],
            left=5,
            title=f"Answers that changed: {comparison.changed_rows:,}{rest}",
        )
    yield "The gate passed." if gate.passed else "The gate failed."
    yield from gate.failures

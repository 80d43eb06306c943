"""The totals of a scored file: its rows, the labels given, and how many need review."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class LabelTotal:
    rows: int
    needs_review: int


@dataclass(frozen=True)
class Totals:
    rows: int
    needs_review: int
    labels: dict[str, LabelTotal]
    """Every label of the model, the commonest first. A row counts once for each label it got."""
    text_columns: list[str]
    added_columns: list[str]
    """What the label, the confidence and the review flag are called in the output."""
    warnings: list[str]

    @property
    def review_share(self) -> float:
        return self.needs_review / self.rows if self.rows else 0.0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"review_share": self.review_share}


def summed(parts: Mapping[str, Totals], warnings: Sequence[str]) -> Totals:
    """The totals of several files, by name. Each one's warnings follow the given ones."""
    given: Counter[str] = Counter()
    doubted: Counter[str] = Counter()
    for totals in parts.values():
        for label, total in totals.labels.items():
            given[label] += total.rows
            doubted[label] += total.needs_review
    return Totals(
        sum(totals.rows for totals in parts.values()),
        sum(totals.needs_review for totals in parts.values()),
        {label: LabelTotal(rows, doubted[label]) for label, rows in given.most_common()},
        list(dict.fromkeys(name for totals in parts.values() for name in totals.text_columns)),
        list(dict.fromkeys(name for totals in parts.values() for name in totals.added_columns)),
        [*warnings, *(f"{name}: {each}" for name in parts for each in parts[name].warnings)],
    )

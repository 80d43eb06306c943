"""What scoring a file came to."""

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
    """Every label of the model, the commonest first. A multi-label row counts for each of its."""
    text_columns: list[str]
    added_columns: list[str]
    """What the label, the confidence and the review flag are called in the output."""
    warnings: list[str]

    @property
    def review_share(self) -> float:
        return self.needs_review / self.rows if self.rows else 0.0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"review_share": self.review_share}

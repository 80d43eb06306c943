"""Whether a retrained version should take the active one's place, and why."""

from dataclasses import dataclass
from typing import Self

from textcat.metrics.comparison import VersionComparison


@dataclass(frozen=True)
class Promotion:
    advised: bool
    reason: str
    comparison: VersionComparison | None = None

    @classmethod
    def unopposed(cls) -> Self:
        return cls(True, "No version was active.")

    @classmethod
    def of(cls, comparison: VersionComparison | None, active: int, *, measured: bool) -> Self:
        if comparison is None and not measured:
            return cls(True, f"Version {active} has no report, so there is nothing to compare.")
        if comparison is None:
            return cls(
                False,
                f"No row was held out from both this version and version {active}, so they cannot "
                "be compared. Retrain with validation rows, or promote it yourself.",
            )
        verdict = "Worse" if comparison.is_worse else "Not worse"
        reason = (
            f"{verdict} than version {active}: {comparison.new_accuracy:.1%} right against "
            f"{comparison.old_accuracy:.1%} on {comparison.rows:,} rows held out from both, where "
            f"a drop of {100 * comparison.noise:.1f} points is allowed for noise."
        )
        return cls(not comparison.is_worse, reason, comparison)

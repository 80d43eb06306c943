"""How a version was asked for, so that the next one can be made in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from textcat.hosting import Options, change_options
from textcat_service.datasets.naming import Changes, Naming


@dataclass(frozen=True)
class Recipe:
    options: dict[str, Any] = field(default_factory=dict)
    """As they were given, so that the defaults are chosen anew for the data as it grows."""
    naming: Naming = field(default_factory=Naming)

    def with_options(self, changes: Mapping[str, Any]) -> Self:
        return replace(self, options=change_options(self.options, changes))

    def with_thresholds_renamed(self, changes: Changes | None) -> Self:
        """Each threshold goes under its label's new name. A merge takes the strictest."""
        thresholds = Options.parse(self.options).decision.min_confidence
        if not changes or not isinstance(thresholds, dict):
            return self
        ascending = sorted(thresholds.items(), key=lambda item: item[1])
        renamed = [(changes.get(label, label), threshold) for label, threshold in ascending]
        kept = {str(label): threshold for label, threshold in renamed if label is not None}
        return self.with_options({"min_confidence": kept or None})

"""How a version was asked for, so that the next one can be made in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from textcat.hosting import BY_LABEL, Options, change_options, relabelled
from textcat_service.datasets.naming import Changes, Naming


@dataclass(frozen=True)
class Recipe:
    options: dict[str, Any] = field(default_factory=dict)
    """As they were given, so that the defaults are chosen anew for the data as it grows."""
    naming: Naming = field(default_factory=Naming)
    descriptions: dict[str, str | None] = field(default_factory=dict)

    def with_descriptions(
        self, given: Mapping[str, str | None] | None, changes: Changes | None, separator: str | None
    ) -> Self:
        """Those that are `given` replace its own, and either follow a label map."""
        renamed = relabelled(self.descriptions if given is None else given, changes, separator)
        return replace(self, descriptions={str(label): renamed[label] for label in renamed})

    def with_options(self, changes: Mapping[str, Any]) -> Self:
        return replace(self, options=change_options(self.options, changes))

    def with_labels_renamed(self, changes: Changes | None) -> Self:
        """Each label's threshold, target, cost and weight follow it. A merge takes the highest."""
        renamed = {}
        for name, values in Options.parse(self.options).flat().items():
            if changes and name in BY_LABEL and isinstance(values, dict):
                ascending = sorted(values.items(), key=lambda item: item[1])
                moved = [(changes.get(label, label), value) for label, value in ascending]
                renamed[name] = {str(new): value for new, value in moved if new is not None} or None
        return self.with_options(renamed)

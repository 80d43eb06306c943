"""How a version was asked for, so that the next one can be made in the same way.

Stored examples keep the labels that they came with, and each `label_map` belongs to the version
that it made. So it takes effect when that version is promoted, and a rollback undoes it.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel

from textcat.hosting import Label, Options, RowLabel, change_options

UPCOMING = 0
"""Stands for the number of a version that is still in training."""


class Renaming(BaseModel):
    version: int
    changes: dict[str, Label | None]

    @cached_property
    def new_names(self) -> set[str]:
        return {str(name) for name in self.changes.values() if name is not None}


class Recipe(BaseModel):
    options: dict[str, Any] = {}
    """The options as given, so that the defaults are chosen anew for the data as it grows."""
    renamings: list[Renaming] = []

    @property
    def renamed_in(self) -> list[int]:
        return [renaming.version for renaming in self.renamings]

    def with_options(self, changes: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"options": change_options(self.options, changes)})

    def with_renaming(self, changes: Mapping[str, Label | None] | None) -> Self:
        if not changes:
            return self
        renamings = [*self.renamings, Renaming(version=UPCOMING, changes=dict(changes))]
        return self.model_copy(update={"renamings": renamings})

    def with_thresholds_renamed(self, changes: Mapping[str, Label | None] | None) -> Self:
        """Return this recipe with its per-label thresholds under the labels' new names.

        A merged label takes the strictest.
        """
        thresholds = Options.parse(self.options).decision.min_confidence
        if not changes or not isinstance(thresholds, dict):
            return self
        ascending = sorted(thresholds.items(), key=lambda item: item[1])
        renamed = [(changes.get(label, label), threshold) for label, threshold in ascending]
        kept = {str(label): threshold for label, threshold in renamed if label is not None}
        return self.with_options({"min_confidence": kept or None})

    def numbered(self, version: int) -> Self:
        renamings = [
            Renaming(version=each.version or version, changes=each.changes)
            for each in self.renamings
        ]
        return self.model_copy(update={"renamings": renamings})

    def follow(self, given: RowLabel, in_force: Collection[int]) -> RowLabel | None:
        """What a label is called now; None if it is retired.

        `in_force` are the renamings that were active when the label was given.
        """
        if not isinstance(given, list):
            return _follow(given, self.renamings, in_force)
        names = (_follow(label, self.renamings, in_force) for label in given)
        return list(dict.fromkeys(name for name in names if name is not None))


def _follow(label: Label, renamings: Sequence[Renaming], in_force: Collection[int]) -> Label | None:
    # A name that had been put to a new use, as in a swap, was meant in its new sense.
    reused = [
        step
        for step, renaming in enumerate(renamings, 1)
        if renaming.version in in_force and str(label) in renaming.new_names
    ]
    for renaming in renamings[max(reused, default=0) :]:
        if (renamed := renaming.changes.get(str(label), label)) is None:
            return None
        label = renamed
    return label

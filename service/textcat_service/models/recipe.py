"""How a version was asked for, so that the next one can be made in the same way.

Stored examples keep the labels that they came with, and each `label_map` belongs to the version
that it made. So it takes effect when that version is promoted, and a rollback undoes it.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import permutations
from typing import Any, Self

from pydantic import BaseModel

from textcat.data.labels import Label
from textcat.options.methods import METHODS
from textcat.options.resolved import DEFAULT_METHOD, Options

Labelling = Label | list[Label]
"""An example's one label, or its list of them."""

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
    """As they were given, so that the defaults are chosen anew for the data as it grows."""
    renamings: list[Renaming] = []

    @property
    def renamed_in(self) -> list[int]:
        return [renaming.version for renaming in self.renamings]

    def with_options(self, changes: Mapping[str, Any]) -> Self:
        """None restores a default. Another method sheds the options that it does not take."""
        options = dict(self.options)
        for one, other in permutations(("target_precision", "min_confidence")):
            if changes.get(one) is not None:
                options.pop(other, None)
        if "method" in changes and (
            method := METHODS.get(str(changes["method"] or DEFAULT_METHOD))
        ):
            learners = {name for each in METHODS.values() for name in each.model_fields}
            for name in learners - method.model_fields.keys():
                options.pop(name, None)
        options = {
            name: value for name, value in (options | {**changes}).items() if value is not None
        }
        return self.model_copy(update={"options": options})

    def with_renaming(self, changes: Mapping[str, Label | None] | None) -> Self:
        if not changes:
            return self
        renamings = [*self.renamings, Renaming(version=UPCOMING, changes=dict(changes))]
        return self.model_copy(update={"renamings": renamings})

    def with_thresholds_renamed(self, changes: Mapping[str, Label | None] | None) -> Self:
        """Thresholds follow their labels, and a merged label takes the strictest."""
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

    def follow(self, given: Labelling, in_force: Collection[int]) -> Labelling | None:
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

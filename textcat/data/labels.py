"""The labels of a model or a corpus, and their numbers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

Label = str | int
RowLabel = Label | list[Label]
"""A row's one label or, where several can apply, its list of them."""

MOST_LABELS = 10_000


@dataclass(frozen=True)
class LabelSet:
    """Distinct labels, numbered by position. Scores and targets have a column for each."""

    names: Sequence[Label] = ()
    multi_label: bool = False
    """Whether a text has any number of them, rather than exactly one."""

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.names)

    def __getitem__(self, number: int) -> Label:
        return self.names[number]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each label's number, by its string form, since a file spells the label 7 as "7"."""
        return {str(name): number for number, name in enumerate(self.names)}

    def row_label(self, numbers: Iterable[int]) -> RowLabel:
        """Return the labels with these numbers: a list if multi-label, or else the one label."""
        labels = [self.names[number] for number in numbers]
        return labels if self.multi_label else labels[0]

    def extended(self, labels: Iterable[Label]) -> "LabelSet":
        """This set, followed by those of `labels` that it lacks."""
        new = [label for label in labels if str(label) not in self.numbers]
        return replace(self, names=[*self.names, *new])


def listed(label: Any) -> list[Label]:
    """A row's labels as a list, whether it has one or several."""
    is_many = isinstance(label, Iterable) and not isinstance(label, str | bytes)
    return list(label) if is_many else [label]

"""The labels of a model or a corpus, and their numbers."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from textcat.data.taxonomy import Taxonomy, ancestry
from textcat.display.wording import listing
from textcat.errors import OptionError

if TYPE_CHECKING:  # Reading a file needs no NumPy.
    from textcat.runtime.arrays import Array

Label = str | int
RowLabel = Label | list[Label]
"""A row's one label or, where several can apply, its list of them."""

MOST_LABELS = 500_000
MANY_LABELS = 1_000
"""Past this, most labels are taken to be rare, and a large corpus gets a label tree."""
SHORTLIST = 64
"""How many labels a label tree scores for a text."""

_OTHER_WIDTHS = re.compile("[\u00a0\u2000-\u200a\u202f\u3000\ufb00-\ufb06\uff00-\uffef]+")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufe0f\ufeff]")


@dataclass(frozen=True)
class LabelSet:
    """Distinct labels, numbered by position. Scores and targets have a column for each."""

    names: Sequence[Label] = ()
    multi_label: bool = False
    """Whether a text has any number of them, rather than exactly one."""
    separator: str | None = None
    """What stands between a label's levels, if the labels are paths."""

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

    def numbered(self, values: Mapping[str, float] | None, option: str) -> dict[int, float]:
        """Return an option's values by label number, or raise if it names no label or branch."""
        if unknown := [name for name in values or () if not self.under(name)]:
            raise OptionError(
                f"{option} names {listing(sorted(unknown))}, but the labels are {listing(self)}."
            )
        widest_first = sorted((values or {}).items(), key=lambda item: len(item[0]))
        return {number: value for name, value in widest_first for number in self.under(name)}

    def under(self, name: str) -> list[int]:
        """Return the number of the label so named or, in a taxonomy, of all in that branch."""
        if self.separator is None:
            return [self.numbers[name]] if name in self.numbers else []
        return self._branches.get(ancestry(name, self.separator)[-1], [])

    @cached_property
    def _branches(self) -> dict[str, list[int]]:
        branches: dict[str, list[int]] = {}
        for name, number in self.numbers.items():
            for node in ancestry(name, self.separator or ""):
                branches.setdefault(node, []).append(number)
        return branches

    @cached_property
    def taxonomy(self) -> Taxonomy | None:
        return None if self.separator is None else Taxonomy.of(self.names, self.separator)

    def row_label(self, numbers: Iterable[int]) -> RowLabel:
        """Return the labels with these numbers: a list if multi-label, or else the one label."""
        labels = [self.names[number] for number in numbers]
        return labels if self.multi_label else labels[0]

    def extended(self, labels: Iterable[Label]) -> tuple["LabelSet", list[int]]:
        """Return this set followed by those of `labels` that it lacks, and each one's number.

        A label is matched by its string form, or failing that in another Unicode form.
        """
        names, numbers = list(self.names), []
        alike = {unicode_key(name): number for number, name in enumerate(names)}
        for label in labels:
            numbers.append(self.numbers.get(str(label), alike.get(unicode_key(label), len(names))))
            names += [label] * (numbers[-1] == len(names))
        return replace(self, names=names), numbers


@dataclass(frozen=True)
class LabelTally:
    """How some rows are labelled, for work that does not need the rows themselves."""

    labels: LabelSet
    sizes: "Array"
    """How many rows have each label."""
    rows: int
    fewest: int
    most: int
    """These two are of the labels that one row has."""


def label_dtype(labels: int) -> str:
    """Return the type in which a model file stores long arrays of so many labels' numbers."""
    return "uint16" if labels <= 2**16 else "uint32"


def listed(label: Any) -> list[Label]:
    """A row's labels as a list, whether it has one or several."""
    is_many = isinstance(label, Iterable) and not isinstance(label, str | bytes)
    return list(label) if is_many else [label]


def unicode_key(label: Label) -> str:
    """Return what is equal for labels that differ only in Unicode form or invisible characters."""
    # NFKC throughout would also make m² the same as m2.
    plain = _OTHER_WIDTHS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), str(label))
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", plain))

"""Whether one model is better than another, judged row by row on the same rows.

Two reports cannot answer that: their rows differ, and hard rows make a better model look worse.
`auto`, the choice of an encoder's weight and the service's promotion all use the test here.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcat.runtime.arrays import Array

_STANDARD_ERRORS = 1.5  # an equally good model is turned down one time in fifteen
_LISTED_LABELS = 10

LabelsByRow = Sequence[frozenset[str]]
"""The labels of each row."""


class PairedTest(NamedTuple):
    difference: float
    """The new model's mean accuracy minus the old one's."""
    standard_error: float

    @classmethod
    def of(cls, old: Array, new: Array) -> "PairedTest":
        """Return the test of two models, given each row's accuracy under each.

        It is McNemar's test with one more disagreement, so that a few rows prove nothing.
        """
        differences = new - old
        spread = np.sqrt(1 + np.square(differences).sum())
        return cls(float(differences.mean()), float(spread / len(differences)))

    @property
    def z(self) -> float:
        """The difference, in standard errors."""
        return self.difference / self.standard_error


@dataclass(frozen=True)
class LabelChange:
    label: str
    rows: int
    old_f1: float
    new_f1: float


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

    @classmethod
    def of(
        cls, old: LabelsByRow, new: LabelsByRow, truths: LabelsByRow, allowance: float
    ) -> "VersionComparison":
        """Compare two models' guesses for the same rows. `allowance` is added to `noise`."""
        old_f1, new_f1 = (np.array(list(map(_f1, guesses, truths))) for guesses in (old, new))
        changes = _label_changes(old, new, truths)
        return cls(
            len(truths),
            float(old_f1.mean()),
            float(new_f1.mean()),
            _STANDARD_ERRORS * PairedTest.of(old_f1, new_f1).standard_error + allowance,
            gained=[c for c in reversed(changes) if c.new_f1 > c.old_f1][:_LISTED_LABELS],
            lost=[c for c in changes if c.new_f1 < c.old_f1][:_LISTED_LABELS],
        )

    @property
    def is_worse(self) -> bool:
        return self.old_accuracy - self.new_accuracy > self.noise


def _f1(guessed: frozenset[str], true: frozenset[str]) -> float:
    return 2 * len(guessed & true) / (len(guessed) + len(true)) if guessed or true else 1.0


def _label_changes(old: LabelsByRow, new: LabelsByRow, truths: LabelsByRow) -> list[LabelChange]:
    """Return each label's F1 under both models, the greatest loss first, weighted by rows."""
    support = Counter(label for true in truths for label in true)

    def f1s(guesses: LabelsByRow) -> list[float]:
        given = Counter(label for guessed in guesses for label in guessed)
        right = Counter(
            label for g, true in zip(guesses, truths, strict=True) for label in g & true
        )
        return [2 * right[label] / (given[label] + rows) for label, rows in support.items()]

    changes = map(LabelChange, support, support.values(), f1s(old), f1s(new))
    return sorted(changes, key=lambda c: (c.rows * (c.new_f1 - c.old_f1), c.label))

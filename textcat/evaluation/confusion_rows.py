"""The texts behind a cell of a report's confusion table.

A model holds no texts, only a fingerprint of each one that it was measured on. So the caller brings
the texts, and they are recognised by that.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from textcat.features.terms.fingerprints import fingerprints
from textcat.metrics.figures import confusion_cells
from textcat.model.model import Model, stages_of
from textcat.runtime.bundles import in_bundles

Item = TypeVar("Item")

_ROWS_AT_ONCE = 1000


def confusion_rows(
    model: Model, label: str, guess: str, rows: Iterable[Item], text_of: Callable[[Item], str]
) -> Iterator[tuple[Item, float]]:
    """Yield the `rows` that had `label` and were taken for `guess`, each with the confidence."""
    wanted, batches = _confidences(model, label, guess), in_bundles(rows, _ROWS_AT_ONCE)
    while wanted and (batch := next(batches, None)):
        found = fingerprints(list(map(text_of, batch)), threads=1).tolist()
        for row, fingerprint in zip(batch, found, strict=True):
            if confidences := wanted.get(fingerprint):
                yield row, confidences.pop()
                if not confidences:
                    del wanted[fingerprint]


def _confidences(model: Model, label: str, guess: str) -> dict[int, list[float]]:
    """The confidence in `guess` for each row of the cell, by the fingerprint of its text."""
    stages = stages_of(model)
    outcomes, numbers = stages.outcomes, stages.labels.numbers
    if outcomes is None or not {label, guess} <= numbers.keys():
        return {}
    found: dict[int, list[float]] = {}
    outcomes, guessed, *_ = stages.decide(outcomes)
    for row, cells in enumerate(confusion_cells(outcomes, guessed)):
        # Texts without a word all have the fingerprint 0, so they cannot be told apart.
        if (numbers[label], numbers[guess]) in cells and outcomes.fingerprints[row]:
            place = outcomes.labels[row].tolist().index(numbers[guess])
            confidence = float(outcomes.probabilities[row, place])
            found.setdefault(int(outcomes.fingerprints[row]), []).append(confidence)
    return found

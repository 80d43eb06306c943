"""Which rows are held out. `train`, `auto`, `compare` and `audit` all ask a `Split`.

Promotion compares two versions on the rows that both held out, so it follows from here too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from textcat.data.examples import Examples
from textcat.display.wording import listing
from textcat.features.terms.counting import CorpusCounts
from textcat.runtime.arrays import Array, Sparse

NEVER_HELD_OUT = -1

_LARGEST_FOLD = 20_000
_CHEAP_FOLD = 2e7  # words and phrases × labels: about a tenth of a second
_MOST_SCORES = 30_000_000
_FEW_TEXTS = 5


@dataclass(frozen=True)
class Split:
    examples: Examples
    counts: CorpusCounts
    fold_of_row: Array

    @classmethod
    def of(cls, examples: Examples, counts: CorpusCounts, seed: int) -> "Split":
        rows, folds = (
            np.flatnonzero(~examples.is_correction),
            np.full(len(examples), NEVER_HELD_OUT),
        )
        folds[rows] = assign_folds(counts.fingerprints[rows], examples.targets[rows], seed)
        return cls(examples, counts, folds)

    def all_folds(self) -> list[int]:
        folds: list[int] = np.setdiff1d(self.fold_of_row, NEVER_HELD_OUT).tolist()
        return folds

    def enough_folds(self) -> list[int]:
        """As many folds as it takes to measure well, and all of them where that costs little.

        The choice depends on the data alone, never on a clock, so that training stays repeatable.
        """
        folds, labels = self.all_folds(), len(self.examples.label_set)
        if self.counts.ngrams.matrix.nnz * (labels + 16) <= _CHEAP_FOLD:
            return folds
        wanted = min(self.counts.economy.held_out_rows, _MOST_SCORES // labels // 4)
        sizes = np.array([np.count_nonzero(self.fold_of_row == fold) for fold in folds])
        return list(compress(folds, np.cumsum(sizes) - sizes < 0.9 * wanted))

    def test_rows(self, fold: int) -> Array:
        """The rows of a fold, or evenly spaced ones where all their scores would not fit."""
        rows = np.flatnonzero(self.fold_of_row == fold)
        return rows[:: -(-len(rows) * len(self.examples.label_set) // _MOST_SCORES)].copy()

    def training_rows(self, fold: int) -> Array:
        """Return the rows to train on while `fold` is held out.

        Every copy of its texts is left out, even a correction.
        """
        fingerprints = self.counts.fingerprints
        return np.flatnonzero(~np.isin(fingerprints, fingerprints[self.fold_of_row == fold]))

    def warnings(self) -> Iterator[str]:
        """Yield warnings about the labels that have too few distinct texts to be measured well."""
        labels, rows = self.examples.label_set, np.flatnonzero(~self.examples.is_correction)
        groups = np.unique(self.counts.fingerprints[rows], return_inverse=True)[1]
        _, label_of_group = _group_labels(groups, self.examples.targets[rows])
        sizes = np.bincount(label_of_group, minlength=len(labels))
        if new := list(compress(labels, sizes == 0)):
            yield f"Labels that only corrections have are not measured yet: {listing(new)}."
        if lone := list(compress(labels, sizes == 1)):
            yield f"Labels with one distinct text could not be checked: {listing(lone)}."
        if few := list(compress(labels, (sizes > 1) & (sizes < _FEW_TEXTS))):
            yield f"Labels with under {_FEW_TEXTS} texts have only rough figures: {listing(few)}."


def assign_folds(fingerprints: Array, targets: Sparse, seed: int) -> Array:
    """Each row's fold, with every label spread evenly.

    Texts with the same tokens share a fold, or a model would be tested on rows that it has seen.
    The only text of a label is never held out, since nothing would be left to learn it from.
    A text's fold follows from its own hash, so most texts keep theirs when other rows come or go,
    and two versions of a model have held-out rows in common.
    """
    distinct, group_of_row = np.unique(fingerprints, return_inverse=True)
    folds = 10 if len(distinct) < 500 else max(5, len(distinct) // _LARGEST_FOLD)
    groups, labels = _group_labels(group_of_row, targets)
    sizes = np.bincount(labels, minlength=targets.shape[1])
    # A group counts as its rarest label.
    by_rarity = np.lexsort((labels, -sizes[labels]))
    stratum = np.full(len(distinct), -1)
    stratum[groups[by_rarity]] = labels[by_rarity]
    hashes = _scramble(distinct, seed)
    order = np.lexsort((hashes, stratum))
    _, starts, counts = np.unique(stratum[order], return_index=True, return_counts=True)
    # Without an offset, every small label would start in the first fold.
    offsets = hashes[order[starts]] % 1024 / 1024
    places = np.arange(len(order)) + np.repeat(offsets - starts, counts)
    fold_of_group = np.empty(len(distinct), np.int64)
    fold_of_group[order] = places * folds / np.repeat(counts, counts)
    fold_of_group[groups[sizes[labels] == 1]] = NEVER_HELD_OUT
    assigned: Array = fold_of_group[group_of_row]
    return assigned


def _group_labels(group_of_row: Array, targets: Sparse) -> tuple[Array, Array]:
    """The distinct pairs of a group of rows and a label that one of them has."""
    width = targets.shape[1]
    pairs = np.repeat(group_of_row, np.diff(targets.indptr)) * width + targets.indices
    groups, labels = np.divmod(np.unique(pairs), width)
    return groups, labels


def _scramble(fingerprints: Array, seed: int) -> Array:
    mask, multiplier = np.random.default_rng(seed).integers(2**64, size=2, dtype=np.uint64)
    product = (fingerprints ^ mask) * (multiplier | np.uint64(1))
    hashes: Array = product ^ product >> np.uint64(32)
    return hashes

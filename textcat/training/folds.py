"""Which rows are held out together."""

import numpy as np

from textcat.arrays import Array, Sparse

NEVER_HELD_OUT = -1

_LARGEST_FOLD = 20_000


def assign_folds(fingerprints: Array, targets: Sparse, seed: int) -> Array:
    """Each row's fold, with every label spread evenly.

    Texts with the same tokens share a fold, or a model would be tested on rows that it has seen.
    The only text of a label is never held out, since nothing would be left to learn it from.
    A text's fold follows from its own hash, so most texts keep theirs when other rows come or go,
    and two versions of a model have held-out rows in common.
    """
    distinct, group_of_row = np.unique(fingerprints, return_inverse=True)
    folds = 10 if len(distinct) < 500 else max(5, len(distinct) // _LARGEST_FOLD)
    groups, labels = group_labels(group_of_row, targets)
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


def group_labels(group_of_row: Array, targets: Sparse) -> tuple[Array, Array]:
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

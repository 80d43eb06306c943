"""Which rows are held out together."""

import numpy as np

from textcat.arrays import Array, Sparse

NEVER_HELD_OUT = -1

_LARGEST_FOLD = 20_000


def assign_folds(fingerprints: Array, targets: Sparse, seed: int) -> Array:
    """Each row's fold, with every label spread evenly.

    Texts with the same tokens share a fold, or a model would be tested on rows that it has seen.
    The only text of a label is never held out, since nothing would be left to learn it from.
    """
    distinct, group_of_row = np.unique(fingerprints, return_inverse=True)
    folds = 10 if len(distinct) < 500 else max(5, len(distinct) // _LARGEST_FOLD)
    groups, labels = group_labels(group_of_row, targets)
    sizes = np.bincount(labels, minlength=targets.shape[1])
    # A group counts as its rarest label.
    by_rarity = np.lexsort((labels, -sizes[labels]))
    stratum = np.full(len(distinct), -1)
    stratum[groups[by_rarity]] = labels[by_rarity]
    shuffle = np.random.default_rng(seed).permutation(len(distinct))
    fold_of_group = np.empty(len(distinct), np.int64)
    fold_of_group[np.lexsort((shuffle, stratum))] = np.arange(len(distinct)) % folds
    fold_of_group[groups[sizes[labels] == 1]] = NEVER_HELD_OUT
    assigned: Array = fold_of_group[group_of_row]
    return assigned


def group_labels(group_of_row: Array, targets: Sparse) -> tuple[Array, Array]:
    """The distinct pairs of a group of rows and a label that one of them has."""
    width = targets.shape[1]
    pairs = np.repeat(group_of_row, np.diff(targets.indptr)) * width + targets.indices
    groups, labels = np.divmod(np.unique(pairs), width)
    return groups, labels

"""How much each term says about the labels, by the statistics of feature selection.

A document with several labels is one observation of each.
"""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from textcat.runtime.arrays import Array, Sparse


def chi_squared(rows: Sparse, members: Sparse) -> Array:
    """Return each term's χ² statistic, from its summed values by label.

    `members` is labels × documents, with weights.
    """
    observed, sizes = members @ rows, members.sum(axis=1)
    totals = observed.sum(axis=0)
    expected = np.repeat(sizes / sizes.sum(), np.diff(observed.indptr)) * totals[observed.indices]
    # Σ (o − e)²/e = Σ o²/e − Σ o, which needs only the counts that are not zero.
    statistics: Array = _by_term(observed, np.square(observed.data) / expected) - totals
    return statistics.clip(0)


def information_gain(rows: Sparse, members: Sparse) -> Array:
    """The mutual information of a term's presence and the label, in nats."""
    present, sizes = members @ (rows != 0), members.sum(axis=1)
    within = _split_entropy(present.data, np.repeat(sizes, np.diff(present.indptr)))
    overall = _split_entropy(present.sum(axis=0), sizes.sum())
    gains: Array = (overall - _by_term(present, within)) / sizes.sum()
    return gains.clip(0)


def _split_entropy(part: Array, whole: Array) -> Array:
    """Return `whole` times the binary entropy of `part` / `whole`."""
    rest = np.maximum(whole - part, 0)
    entropy: Array = xlogy(whole, whole) - xlogy(part, part) - xlogy(rest, rest)
    return entropy


def _by_term(matrix: Sparse, values: Array) -> Array:
    sums: Array = sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape).sum(0)
    return sums

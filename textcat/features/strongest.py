"""Rows cut down to their largest values, which is how a label tree sees a text or a label."""

import math

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, room_for, to_csr
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.runtime.threads import map_in_threads

_ROWS_AT_ONCE = 1000


def strongest(features: Features, most: int, threads: int = 1) -> Sparse:
    """Return each row's `most` largest terms and any that tie, scaled to the length of all.

    Dense columns are kept as they are. Each row's columns ascend.
    """

    def cut(start: int) -> Sparse:
        part = features.take(slice(start, start + _ROWS_AT_ONCE)) if len(starts) > 1 else features
        rows = Compressed.of(part.expanded().astype(np.float32, copy=False))
        kept = to_csr(_cut(rows, part.direct.shape[1], most), part.shape[1])
        return kept.sorted_indices()

    starts = range(0, max(1, features.shape[0]), _ROWS_AT_ONCE)
    parts = list(map_in_threads(cut, starts, threads))
    return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")


@deferred_kernel(lambda rows, *_: 3e-5 * len(rows.columns))
def _cut(rows: Compressed, first_dense: int, most: int) -> Compressed:
    kept, size = room_for(len(rows.indptr) - 1, len(rows.columns)), 0
    for row in range(len(rows.indptr) - 1):
        columns = rows.columns[rows.indptr[row] : rows.indptr[row + 1]]
        values = rows.values[rows.indptr[row] : rows.indptr[row + 1]]
        sizes = np.empty(len(values), np.float32)
        for at in range(len(values)):
            sizes[at] = abs(values[at]) if columns[at] < first_dense else 0
        least = _nth_largest(sizes, most) if len(sizes) > most else np.float32(0)
        start, whole, part = size, 1e-300, 1e-300
        for at in range(len(values)):
            is_term, is_large = columns[at] < first_dense, abs(values[at]) >= least
            square = np.float64(values[at]) ** 2 * is_term
            whole, part = whole + square, part + square * is_large
            kept.columns[size], kept.values[size] = columns[at], values[at]
            size += int(is_large | (not is_term))
        scale = np.float32(math.sqrt(whole / part))
        for at in range(start, size):
            kept.values[at] *= scale if kept.columns[at] < first_dense else np.float32(1)
        kept.indptr[row + 1] = size
    return kept


@routine
def _nth_largest(sizes: Array, n: int) -> np.float32:
    """Find it bit by bit, since floats that are not negative are ordered as their bits are."""
    bits, found = sizes.view(np.int32), np.zeros(1, np.int32)
    for bit in range(30, -1, -1):
        trial, count = np.int32(found[0] | np.int32(1 << bit)), np.int32(0)
        for at in range(len(bits)):
            count = np.int32(count + np.int32(bits[at] >= trial))
        found[0] = trial if count >= n else found[0]
    value: np.float32 = found.view(np.float32)[0]
    return value

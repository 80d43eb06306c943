"""The dot products among a few rows of a sparse matrix, for many such choices of rows."""

import numpy as np

from textcat.runtime.arrays import LANES, Array
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.runtime.lanes import gather

_STRIP = 32  # rows made dense at a time, for the others to pass over with vector instructions


def _seconds(matrix: Compressed, _: int, choices: Array) -> float:
    entries = matrix.indptr[choices + 1] - matrix.indptr[choices]
    return 3e-6 * int(entries.sum()) * (2 + len(choices.T) // _STRIP)


@deferred_kernel(_seconds)
def gram_matrices(matrix: Compressed, terms: int, choices: Array) -> Array:
    """Return the Gram matrix of each choice of rows: choices × rows × rows, in float64.

    No column may repeat in a row of `matrix`.
    """
    count, size = choices.shape
    grams, dtype = np.empty((count, size, size)), matrix.values.dtype
    uses, slots = np.zeros(terms, np.uint32), np.zeros(terms, np.uint32)
    total = np.empty(_STRIP, dtype)
    for choice in range(count):
        gram = grams[choice]
        (indptr, columns, values), width = _shared_terms(matrix, choices[choice], uses, slots)
        table = np.zeros(width * _STRIP + LANES, dtype)
        for first in range(0, size, _STRIP):
            last = min(first + _STRIP, size)
            table[:] = 0
            for i in range(first, last):
                for at in range(indptr[i], indptr[i + 1]):
                    table[columns[at] * _STRIP + i - first] = values[at]
            for j in range(first, size):
                total[:] = 0
                start, end = indptr[j], indptr[j + 1]
                gather(table, _STRIP, columns[start:end], values[start:end], total)
                for i in range(first, last):
                    gram[i, j] = gram[j, i] = total[i - first]
        for i, row in enumerate(choices[choice]):
            gram[i, i] = 0
            for at in range(matrix.indptr[row], matrix.indptr[row + 1]):
                gram[i, i] += np.float64(matrix.values[at]) * np.float64(matrix.values[at])
                uses[matrix.columns[at]] = slots[matrix.columns[at]] = 0
    return grams


@routine
def _shared_terms(
    matrix: Compressed, rows: Array, uses: Array, slots: Array
) -> tuple[Compressed, int]:
    """Return `rows` with only the terms that two or more share, renumbered, and that term count.

    `uses` and `slots` come as zeros, one for each term.
    """
    entries = width = 0
    for row in rows:
        for at in range(matrix.indptr[row], matrix.indptr[row + 1]):
            term = matrix.columns[at]
            uses[term] += 1
            entries += 1
            if uses[term] == 2:
                slots[term] = width
                width += 1
    indptr, columns = np.zeros(len(rows) + 1, np.uint32), np.empty(entries, np.uint32)
    values, end = np.empty(entries, matrix.values.dtype), 0
    for i, row in enumerate(rows):
        for at in range(matrix.indptr[row], matrix.indptr[row + 1]):
            term = matrix.columns[at]
            columns[end], values[end] = slots[term], matrix.values[at]
            end += uses[term] > 1
        indptr[i + 1] = end
    return Compressed(indptr, columns, values), width

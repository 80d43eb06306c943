"""Sparse matrices as three plain arrays, for kernels and for answering without SciPy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.kernels import routine


class Compressed(NamedTuple):
    """A CSR matrix as kernels take it. Unsigned indices spare them the test for negative ones."""

    indptr: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, matrix: Sparse) -> "Compressed":
        indptr, columns = (
            part.astype(np.int32, copy=False).view(np.uint32)
            for part in (matrix.indptr, matrix.indices)
        )
        return cls(indptr, columns, matrix.data)

    @classmethod
    def join(cls, parts: Sequence["Compressed"]) -> "Compressed":
        """Return the rows of all, one matrix after the other."""
        indptrs, columns, values = zip(*parts, strict=True)
        indptr = np.cumsum(np.concatenate([[0], *map(np.diff, indptrs)]), dtype=np.uint32)
        return cls(indptr, np.concatenate(columns), np.concatenate(values))

    def take(self, rows: slice | Array) -> "Compressed":
        starts, ends = (each[rows].astype(np.int64) for each in (self.indptr[:-1], self.indptr[1:]))
        indptr = np.append(0, np.cumsum(ends - starts))
        entries = np.arange(indptr[-1]) + np.repeat(starts - indptr[:-1], ends - starts)
        return Compressed(indptr.astype(np.uint32), self.columns[entries], self.values[entries])

    def stored(self) -> dict[str, Array]:
        """The arrays under the names that they have in a model file."""
        return {"bounds": self.indptr, "columns": self.columns, "values": self.values}


def to_csr(matrix: Compressed, width: int) -> Sparse:
    from scipy import sparse

    size = matrix.indptr[-1]
    arrays = (
        matrix.values[:size],
        matrix.columns[:size].view(np.int32),
        matrix.indptr.view(np.int32),
    )
    return sparse.csr_array(arrays, shape=(len(matrix.indptr) - 1, width))


@routine
def room_for(rows: int, most_values: int) -> Compressed:
    """An empty matrix to fill. Pages that are never written cost no memory."""
    columns, values = np.empty(most_values, np.uint32), np.empty(most_values, np.float32)
    return Compressed(np.zeros(rows + 1, np.uint32), columns, values)

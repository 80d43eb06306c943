"""Cholesky's method for a large matrix, kept as strips of its lower triangle.

LAPACK wants the whole square, and cannot be interrupted. Strips take half the memory and report
progress, while nearly all the work is still in matrix products.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg

from textcat.arrays import Array

_HEIGHT = 384


class Triangle:
    """A symmetric matrix, at first of zeros. Each strip of rows ends with its diagonal block."""

    def __init__(self, size: int, dtype: np.dtype[np.floating]) -> None:
        self._runs = [slice(start, min(start + _HEIGHT, size)) for start in range(0, size, _HEIGHT)]
        self._strips = [np.zeros((run.stop - run.start, run.stop), dtype) for run in self._runs]

    def __iter__(self) -> Iterator[tuple[slice, Array]]:
        """Each run of rows, and its strip to fill."""
        return zip(self._runs, self._strips, strict=True)

    def diagonal(self) -> Array:
        return np.concatenate([strip[:, run].diagonal() for run, strip in self])

    def add_to_diagonal(self, values: Array) -> None:
        for run, strip in self:
            strip[:, run] += np.diag(values[run])

    def solve(self, right: Array, progress: Callable[[float], None]) -> Array:
        """The matrix must be positive definite, and is overwritten by its factor."""
        self._factor(progress)
        values = right.astype(self._strips[0].dtype)
        for run, strip in self:
            known = strip[:, : run.start] @ values[: run.start]
            values[run] = _divide(strip[:, run], values[run] - known)
        for run, strip in reversed(list(self)):
            values[run] = _divide(strip[:, run], values[run], "T")
            values[: run.start] -= strip[:, : run.start].T @ values[run]
        return values

    def _factor(self, progress: Callable[[float], None]) -> None:
        for run, strip in self:
            for columns, above in self:
                before = slice(columns.start)
                block = strip[:, columns] - strip[:, before] @ above[:, before].T
                if columns == run:
                    strip[:, run] = linalg.cholesky(block, lower=True, check_finite=False)
                    break
                strip[:, columns] = _divide(above[:, columns], block.T).T
            progress((run.stop / self._runs[-1].stop) ** 3)


def _divide(factor: Array, right: Array, trans: str = "N") -> Array:
    values: Array = linalg.solve_triangular(factor, right, trans, lower=True, check_finite=False)
    return values

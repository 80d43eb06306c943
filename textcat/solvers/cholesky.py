"""Cholesky's method for a large matrix, kept as strips of its lower triangle.

LAPACK wants the whole square, and cannot be interrupted. Strips take half the memory and report
progress, while nearly all the work is still in matrix products.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg

from textcat.runtime.arrays import Array

_HEIGHT = 384


class Triangle:
    """A symmetric matrix, at first of zeros. Each strip of rows ends with its diagonal square."""

    def __init__(self, size: int, dtype: np.dtype[np.floating]) -> None:
        self._spans = [
            slice(start, min(start + _HEIGHT, size)) for start in range(0, size, _HEIGHT)
        ]
        self._strips = [
            np.zeros((span.stop - span.start, span.stop), dtype) for span in self._spans
        ]

    def __iter__(self) -> Iterator[tuple[slice, Array]]:
        """Each span of rows, and its strip to fill."""
        return zip(self._spans, self._strips, strict=True)

    def diagonal(self) -> Array:
        return np.concatenate([strip[:, span].diagonal() for span, strip in self])

    def add_to_diagonal(self, values: Array) -> None:
        for span, strip in self:
            strip[:, span] += np.diag(values[span])

    def solve(self, right: Array, progress: Callable[[float], None]) -> Array:
        """Return the solution for `right`.

        The matrix must be positive definite, and is overwritten by its factor.
        """
        self._factor(progress)
        values = right.astype(self._strips[0].dtype)
        for span, strip in self:
            known = strip[:, : span.start] @ values[: span.start]
            values[span] = _divide(strip[:, span], values[span] - known)
        for span, strip in reversed(list(self)):
            values[span] = _divide(strip[:, span], values[span], "T")
            values[: span.start] -= strip[:, : span.start].T @ values[span]
        return values

    def _factor(self, progress: Callable[[float], None]) -> None:
        for span, strip in self:
            for columns, above in self:
                before = slice(columns.start)
                tile = strip[:, columns] - strip[:, before] @ above[:, before].T
                if columns == span:
                    strip[:, span] = linalg.cholesky(tile, lower=True, check_finite=False)
                    break
                strip[:, columns] = _divide(above[:, columns], tile.T).T
            progress((span.stop / self._spans[-1].stop) ** 3)


def _divide(factor: Array, right: Array, trans: str = "N") -> Array:
    values: Array = linalg.solve_triangular(factor, right, trans, lower=True, check_finite=False)
    return values

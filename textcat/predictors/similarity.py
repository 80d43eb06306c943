"""Kernels: the likeness of two documents, from their dot product and their squared lengths."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from textcat.options.methods.kernels import HIGHEST_DEGREE, LARGEST_GAMMA
from textcat.runtime.arrays import Array, Sparse
from textcat.storage.part import Part, require_known


@dataclass(frozen=True)
class Similarity:
    """x·y, (γ x·y + 1)^degree or exp(−γ‖x − y‖²). No row is taken to have length 1."""

    kernel: str
    gamma: float = 1.0
    degree: int = 2

    def between(self, products: Array, left_squares: Array, right_squares: Array) -> Array:
        """Return the kernel between two sets of rows, left × right. It overwrites `products`."""
        return self._apply(products, left_squares[:, None], right_squares)

    def with_itself(self, squares: Array) -> Array:
        """k(x, x) for each row."""
        return self._apply(squares.copy(), squares, squares)

    def settings(self) -> dict[str, Any]:
        return asdict(self) | {"gamma": float(self.gamma)}

    @classmethod
    def from_part(cls, part: Part) -> "Similarity":
        kernel = part.setting("kernel", str)
        require_known(kernel in ("linear", "polynomial", "rbf"), "a kind of kernel")
        gamma = part.real("gamma", 0, LARGEST_GAMMA)
        return cls(kernel, gamma, part.integer("degree", 1, HIGHEST_DEGREE))

    def _apply(self, values: Array, left_squares: Array, right_squares: Array) -> Array:
        if self.kernel == "polynomial":
            values *= self.gamma
            values += 1
            values **= self.degree
        elif self.kernel == "rbf":
            values *= 2
            values -= left_squares
            values -= right_squares
            np.minimum(values, 0, out=values)  # rounding can make a distance negative
            values *= self.gamma
            np.exp(values, out=values)
        return values


def squared_lengths(rows: Sparse) -> Array:
    """Return each row's squared length. No column may repeat in a row."""
    squares = sparse.csr_array((np.square(rows.data), rows.indices, rows.indptr), rows.shape)
    sums: Array = squares.sum(axis=1)
    return sums

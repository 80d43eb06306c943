"""The documents × terms matrix that learners train on, kept in the cheapest form it has."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.runtime.arrays import Array, Sparse, as_dense
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel, routine, specialised


@dataclass(frozen=True)
class Features:
    """X = [direct + words @ links | dense].

    A document has about twelve subwords for each of its words. They are a fixed linear function of
    the words, so X is kept as that product and multiplied out only a row at a time.
    """

    direct: Sparse
    """documents × terms"""
    words: Sparse
    """documents × words"""
    links: Sparse
    """words × terms"""
    dense: Array | None = None
    """documents × dimensions: the last columns of X"""

    @classmethod
    def of(cls, matrix: Sparse) -> "Features":
        (rows, terms), dtype = matrix.shape, matrix.dtype
        words, links = (sparse.csr_array(shape, dtype=dtype) for shape in [(rows, 0), (0, terms)])
        return cls(sparse.csr_array(matrix), words, links)

    @classmethod
    def of_dense(cls, matrix: Array) -> "Features":
        no_terms = sparse.csr_array((len(matrix), 0), dtype=matrix.dtype)
        return replace(cls.of(no_terms), dense=np.ascontiguousarray(matrix))

    @property
    def shape(self) -> tuple[int, int]:
        rows, terms = self.direct.shape
        return rows, terms + (0 if self.dense is None else self.dense.shape[1])

    @property
    def dtype(self) -> np.dtype[np.floating]:
        dtype: np.dtype[np.floating] = self.direct.dtype
        return dtype

    def take(self, rows: Array | slice) -> "Features":
        dense = None if self.dense is None else self.dense[rows]
        return Features(self.direct[rows], self.words[rows], self.links, dense)

    def times(self, weights: Array | Sparse) -> Array | Sparse:
        """X @ weights. A row's result does not depend on the rows beside it."""
        if self.dense is not None:
            terms = self.direct.shape[1]
            last = as_dense(weights[terms:])
            return self._sparse.times(weights[:terms]) + row_products(self.dense, last)
        product = self.direct @ weights
        return product + self.words @ (self.links @ weights) if self.links.nnz else product

    def summed_by(self, factors: Array | Sparse) -> Array | Sparse:
        """factors @ X, sparse if `factors` is."""
        if self.dense is not None:
            first, last = self._sparse.summed_by(factors), factors @ self.dense
            if sparse.issparse(first):
                return sparse.hstack([first, sparse.csr_array(last)], format="csr")
            return np.concatenate([first, last], axis=-1)
        product = factors @ self.direct
        return product + (factors @ self.words) @ self.links if self.links.nnz else product

    def expanded(self) -> Sparse:
        if self.dense is not None:
            parts = self._sparse.expanded(), sparse.csr_array(self.dense)
            return sparse.hstack(parts, format="csr")
        return self.direct + self.words @ self.links if self.links.nnz else self.direct

    @cached_property
    def rows(self) -> "FeatureRows":
        direct, words, links = map(Compressed.of, (self.direct, self.words, self.links))
        dense = np.empty((self.shape[0], 0), self.dtype) if self.dense is None else self.dense
        longest = _longest_row(direct, words, links) + dense.shape[1]
        return FeatureRows(direct, words, links, dense, self.direct.shape[1], longest)

    def squared_norms(self, *, deferred: bool = False) -> Array:
        """Return each row's squared length. If `deferred`, it does not wait for the compiler."""
        arguments = self.rows, self.shape[1]
        # Training asks once for each fold, which in plain Python takes longer than compiling does.
        norms = _squared_norms if deferred else specialised(_squared_norms, *arguments)
        return norms(*arguments)

    @property
    def _sparse(self) -> "Features":
        return replace(self, dense=None)


def row_products(rows: Array, matrix: Array) -> Array:
    """Return rows @ matrix, a row at a time: BLAS rounds a lone row and a batch differently."""
    products: Array = np.matmul(rows[:, None, :], matrix)[:, 0]
    return products


def unit_rows(matrix: Sparse) -> Sparse:
    """`matrix` with rows of length 1, but for empty ones. No column may repeat in a row."""
    structure = matrix.indices, matrix.indptr
    squares = sparse.csr_array((np.square(matrix.data), *structure), matrix.shape)
    lengths = np.sqrt(squares.sum(axis=1))
    lengths[lengths == 0] = 1
    values = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return sparse.csr_array((values, *structure), matrix.shape)


class FeatureRows(NamedTuple):
    """`Features` as kernels take them."""

    direct: Compressed
    words: Compressed
    links: Compressed
    dense: Array
    first_dense: int
    longest: int


@routine
def new_row(rows: FeatureRows) -> tuple[Array, Array]:
    return np.empty(rows.longest, np.uint32), np.empty(rows.longest, rows.direct.values.dtype)


@routine
def load_row(rows: FeatureRows, row: int, columns: Array, values: Array) -> tuple[Array, Array]:
    """One row of X, written into arrays from `new_row`. A column that repeats adds up."""
    direct, words, links = rows.direct, rows.words, rows.links
    size = np.uint64(0)
    for at in range(direct.indptr[row], direct.indptr[row + 1]):
        columns[size], values[size] = direct.columns[at], direct.values[at]
        size += np.uint64(1)
    for at in range(words.indptr[row], words.indptr[row + 1]):
        word, weight = words.columns[at], words.values[at]
        for link in range(links.indptr[word], links.indptr[word + 1]):
            columns[size], values[size] = links.columns[link], weight * links.values[link]
            size += np.uint64(1)
    for dimension in range(rows.dense.shape[1]):
        columns[size], values[size] = rows.first_dense + dimension, rows.dense[row, dimension]
        size += np.uint64(1)
    return columns[:size], values[:size]


@deferred_kernel(lambda _, words, __: 1e-6 * (len(words.indptr) + len(words.columns)))
def _longest_row(direct: Compressed, words: Compressed, links: Compressed) -> int:
    longest = 0
    for row in range(len(direct.indptr) - 1):
        size = np.int64(direct.indptr[row + 1] - direct.indptr[row])
        for at in range(words.indptr[row], words.indptr[row + 1]):
            word = words.columns[at]
            size += np.int64(links.indptr[word + 1] - links.indptr[word])
        longest = max(longest, int(size))
    return longest


@deferred_kernel(lambda rows, _: 2e-6 * (len(rows.direct.columns) + 12 * len(rows.words.columns)))
def _squared_norms(rows: FeatureRows, terms: int) -> Array:
    room = new_row(rows)
    dense = np.zeros(terms, rows.direct.values.dtype)
    norms = np.empty(len(rows.direct.indptr) - 1)
    for row in range(len(norms)):
        columns, values = load_row(rows, row, *room)
        for at in range(len(columns)):
            dense[columns[at]] += values[at]
        total = 0.0
        for column in columns:
            total += np.float64(dense[column] * dense[column])
            dense[column] = 0
        norms[row] = total
    return norms

"""Exact search for the stored documents with the largest dot products, in bounded memory.

An inverted index does the rare terms. In long texts nearly all of its work would go to a few
hundred frequent ones, so those are kept dense, in tiles of documents small enough to stay in the
cache while a batch of queries passes over them with vector instructions.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textcat.runtime import lanes
from textcat.runtime.arrays import Array, Sparse, frozen
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.runtime.lanes import gather
from textcat.runtime.selection import select_highest
from textcat.storage.part import Part

_FREQUENT = 1 / 14  # of the documents: above this, eight at a time beats skipping the zeros
_TILE = 128
_BATCH = 64  # queries that pass over a tile together
_BATCH_VALUES = 1 << 20  # similarities held at once


@dataclass(frozen=True)
class Index:
    postings: Compressed
    """terms × documents"""
    documents: int

    @classmethod
    def of(cls, matrix: Sparse) -> "Index":
        postings = Compressed.of(matrix.T.tocsr())
        return cls(Compressed(*map(frozen, postings)), matrix.shape[0])

    def nearest(self, queries: Sparse, k: int) -> tuple[Array, Array]:
        """The k best documents and their products, best first. Ties go to the earlier document."""
        batch = min(_BATCH, max(1, _BATCH_VALUES // self.documents))
        return _search(self._cast(queries), self.postings, self._tiles, self.documents, k, batch)

    def products(self, queries: Sparse) -> Array:
        """Return all dot products, queries × documents.

        The caller limits the memory by how many queries it passes.
        """
        sums = _products(self._cast(queries), self.postings, self._tiles, self.documents)
        return sums[:, : self.documents]

    def arrays(self) -> dict[str, Array]:
        return {f"postings.{name}": array for name, array in self.postings.stored().items()}

    @classmethod
    def from_part(cls, part: Part, terms: int, documents: int) -> "Index":
        values = part.array("postings.values", np.float32, None)
        columns = part.indices("postings.columns", np.uint32, documents, len(values))
        indptr = part.indptr("postings.bounds", terms, len(values))
        return cls(Compressed(indptr, columns, values), documents)

    def _cast(self, queries: Sparse) -> Compressed:
        return Compressed.of(queries.astype(self.postings.values.dtype, copy=False))

    @cached_property
    def _tiles(self) -> "_Tiles":
        indptr, columns, values = self.postings
        frequent = np.flatnonzero(np.diff(indptr) > max(_TILE, _FREQUENT * self.documents))
        places = np.full(len(indptr) - 1, -1, np.int32)
        places[frequent] = np.arange(len(frequent))
        table = lanes.new_table(-(-self.documents // _TILE) * len(frequent), _TILE, values.dtype)
        matrix = lanes.as_matrix(table, _TILE)
        for place, term in enumerate(frequent):
            entries = slice(indptr[term], indptr[term + 1])
            tile, column = np.divmod(columns[entries], _TILE)
            matrix[tile * len(frequent) + place, column] = values[entries]
        return _Tiles(places, table, len(frequent) * _TILE)


class _Tiles(NamedTuple):
    places: Array
    """Each term's row within a tile, or -1."""
    table: Array
    """tiles × frequent terms × the documents of a tile"""
    stride: int


def _seconds(
    queries: Compressed, postings: Compressed, _: _Tiles, documents: int, *__: int
) -> float:
    visited = postings.indptr[queries.columns + 1] - postings.indptr[queries.columns]
    return 4e-7 * (int(visited.sum()) + documents * len(queries.indptr))


@deferred_kernel(_seconds)
def _search(
    queries: Compressed, postings: Compressed, tiles: _Tiles, documents: int, k: int, batch: int
) -> tuple[Array, Array]:
    count, dtype = len(queries.indptr) - 1, postings.values.dtype
    nearest, products = np.empty((count, k), np.int32), np.empty((count, k), dtype)
    sums = _new_sums(min(batch, count), documents, postings)
    for first in range(0, count, batch):
        size = min(batch, count - first)
        _multiply(queries, first, postings, tiles, sums[:size])
        for query in range(size):
            select_highest(sums[query][:documents], nearest[first + query], products[first + query])
    return nearest, products


@deferred_kernel(_seconds)
def _products(queries: Compressed, postings: Compressed, tiles: _Tiles, documents: int) -> Array:
    sums = _new_sums(len(queries.indptr) - 1, documents, postings)
    for first in range(0, len(sums), _BATCH):
        _multiply(queries, first, postings, tiles, sums[first : first + _BATCH])
    return sums


@routine
def _new_sums(queries: int, documents: int, postings: Compressed) -> Array:
    return np.empty((queries, (documents + _TILE - 1) // _TILE * _TILE), postings.values.dtype)


@routine
def _multiply(
    queries: Compressed, first: int, postings: Compressed, tiles: _Tiles, sums: Array
) -> None:
    """Fill each row of `sums` with the products of one query, from `first` on."""
    size = len(sums)
    entries = queries.indptr[first + size] - queries.indptr[first]
    places, factors = np.empty(entries, queries.columns.dtype), np.empty(entries, sums.dtype)
    ends = np.zeros(size + 1, np.int64)
    for query in range(size):
        total, end = sums[query], ends[query]
        total[:] = 0
        for at in range(queries.indptr[first + query], queries.indptr[first + query + 1]):
            term, value = queries.columns[at], queries.values[at]
            if tiles.places[term] >= 0:
                places[end], factors[end] = tiles.places[term], value
                end += 1
                continue
            for posting in range(postings.indptr[term], postings.indptr[term + 1]):
                total[postings.columns[posting]] += value * postings.values[posting]
        ends[query + 1] = end
    for tile in range(sums.shape[1] // _TILE if ends[size] else 0):
        table = tiles.table[tile * tiles.stride : (tile + 1) * tiles.stride]
        for query in range(size):
            start, end = ends[query], ends[query + 1]
            total = sums[query][tile * _TILE :]
            gather(table, _TILE, places[start:end], factors[start:end], total)

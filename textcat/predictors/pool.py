"""Scores from how far one has to go to find k training documents of each label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textcat.data.corpus import RowId
from textcat.features.matrix import Features
from textcat.predictors.stored import StoredRows, in_batches
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel
from textcat.runtime.selection import select_highest
from textcat.storage.part import Part, require


@dataclass(frozen=True)
class PooledNeighbors:
    """Scores a label by minus the distance within which k of its documents lie.

    A document of twice the mean weight counts as two.
    """

    stored: StoredRows
    k: int

    def scores(self, features: Features) -> Array:
        return in_batches(self._scores, features, len(self.stored))

    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        """Return the documents in the best label's pool, nearest first."""
        _, closeness = self.stored.nearest(features, None)
        (edges,) = _edges(closeness, self._members, self.k)
        label, (indptr, members, _) = edges.argmax(), self._members
        rows = members[indptr[label] : indptr[label + 1]]
        rows = rows[closeness[0, rows] >= edges[label]]
        rows = rows[np.argsort(-closeness[0, rows], kind="stable")]
        return self.stored.described(rows, closeness[0, rows])

    def term_strengths(self, label: int) -> Array:
        return self.stored.term_strengths(label)

    def to_part(self) -> Part:
        return self.stored.to_part("pool", k=self.k)

    def _scores(self, features: Features) -> Array:
        _, closeness = self.stored.nearest(features, None)
        return -self.stored.distances(_edges(closeness, self._members, self.k))

    @cached_property
    def _members(self) -> Compressed:
        """labels × documents: how many documents each counts as."""
        members, weights = self.stored.targets.T.tocsr(), self.stored.weights.astype(np.float64)
        return Compressed.of(members)._replace(values=weights[members.indices] / weights.mean())


def from_part(part: Part, terms: int, labels: int) -> PooledNeighbors:
    stored = StoredRows.from_part(part, terms, labels)
    require((np.diff(stored.targets.indptr) == 1).all(), "a row of pool has no single label")
    return PooledNeighbors(stored, part.integer("k", 1, len(stored)))


@deferred_kernel(lambda closeness, *_: 1e-6 * closeness.size)
def _edges(closeness: Array, members: Compressed, k: int) -> Array:
    """queries × labels: the closeness of the document that fills the pool, or else the last."""
    queries, documents = closeness.shape
    edges = np.empty((queries, len(members.indptr) - 1), closeness.dtype)
    own, highest = np.empty(documents, closeness.dtype), np.empty(documents, closeness.dtype)
    places = np.empty(documents, np.int32)
    for label in range(edges.shape[1]):
        start, end = members.indptr[label], members.indptr[label + 1]
        rows, counts = members.columns[start:end], members.values[start:end]
        if start == end:  # farther than any label that has documents
            for query in range(queries):
                edges[query, label] = closeness[query].min() - 1
            continue
        depth = int(min(len(rows), np.ceil(k / counts.min())))
        for query in range(queries):
            for at in range(len(rows)):
                own[at] = closeness[query, rows[at]]
            select_highest(own[: len(rows)], places[:depth], highest[:depth])
            found = 0.0
            for at in range(depth):
                edges[query, label] = highest[at]
                found += counts[places[at]]
                if found > k - 0.5:
                    break
    return edges

"""Training documents that a model keeps, and how close each is to a query.

Under either metric, closeness is 1 − d²/2, which for vectors of length 1 is their cosine.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat.data.corpus import RowId
from textcat.features.matrix import Features, unit_rows
from textcat.predictors.search import Index
from textcat.predictors.similarity import squared_lengths
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, to_csr
from textcat.storage.part import LARGEST, Part, require, require_known

_BATCH_VALUES = 1 << 19
_LIGHTEST = 1e-30  # of the heaviest weight, so that float32 never rounds one to nothing
_ROUNDING = 64  # units in the last place: what summing a product may cost


@dataclass(frozen=True)
class StoredRows:
    index: Index
    """If Euclidean, with a last term of −‖x‖²/2, so that the largest product is the nearest row."""
    targets: Sparse
    weights: Array
    """Each row's weight, relative to the heaviest."""
    ids: Sequence[RowId]
    metric: str
    scales: Array | None
    """What each term is multiplied by, before anything is measured."""

    @classmethod
    def of(
        cls,
        features: Features,
        targets: Sparse,
        weights: Array,
        ids: Sequence[RowId],
        metric: str = "cosine",
        scales: Array | None = None,
    ) -> "StoredRows":
        rows = _placed(features, metric, scales)
        if metric == "euclidean":
            squares = squared_lengths(rows)
            # An empty row is nearer to most texts than any that shares a few of their words.
            kept = np.flatnonzero(squares) if squares.any() else np.arange(len(squares))
            rows = _with_column(rows, -squares / 2)[kept]
            targets, weights = targets[kept], weights[kept]
            ids = [ids[row] for row in kept.tolist()]
        weights = np.maximum(weights / weights.max(), _LIGHTEST).astype(features.dtype)
        return cls(Index.of(rows), targets, weights, ids, metric, scales)

    def __len__(self) -> int:
        return self.index.documents

    def nearest(self, features: Features, k: int | None) -> tuple[Array, Array]:
        """Return each query's k closest rows, best first, and their closeness.

        If `k` is None, it returns all rows in stored order.
        """
        queries = _placed(features, self.metric, self.scales)
        if self.metric == "cosine":
            return self._search(queries, k)
        squares = squared_lengths(queries)[:, None]
        rows, products = self._search(_with_column(queries, np.ones_like(squares)), k)
        halves = squares / 2 - products
        return rows, 1 - halves * (halves > rounding_error(products) * squares)

    def distances(self, closeness: Array) -> Array:
        """1 − cosine, or the Euclidean distance."""
        gaps = np.maximum(1 - closeness, 0)
        distances: Array = gaps if self.metric == "cosine" else np.sqrt(2 * gaps)
        return distances

    def similarities(self, closeness: Array) -> Array:
        """The cosine, or 1 / (1 + the Euclidean distance)."""
        return closeness if self.metric == "cosine" else 1 / (1 + self.distances(closeness))

    def tally(self, rows: Array, votes: Array) -> Array:
        """queries × labels: the sum of the votes of the rows that have each label."""
        indptr = np.arange(0, rows.size + 1, rows.shape[1])
        ballots = sparse.csr_array((votes.ravel(), rows.ravel(), indptr), (len(rows), len(self)))
        sums: Array = (ballots @ self.targets).toarray()
        return sums

    def described(self, rows: Array, closeness: Array) -> list[tuple[RowId, list[int], float]]:
        """Return the id, label numbers and similarity of each of `rows`, for an explanation."""
        return [
            (self.ids[row], self.targets[[row]].indices.tolist(), min(1.0, float(similarity)))
            for row, similarity in zip(rows, self.similarities(closeness), strict=True)
            if similarity > 0
        ]

    def term_strengths(self, label: int) -> Array:
        """A term's mean in the label's documents, less its mean in all the others."""
        inside = self.targets[:, [label]].toarray().ravel()
        outside = 1 - inside
        contrast = inside / max(1, inside.sum()) - outside / max(1, outside.sum())
        strengths: Array = to_csr(self.index.postings, len(self)) @ contrast
        return strengths if self.metric == "cosine" else strengths[:-1]

    def to_part(self, kind: str, **settings: object) -> Part:
        indptr, labels, _ = Compressed.of(self.targets)
        arrays = {"target_bounds": indptr, "targets": labels, "weights": self.weights}
        arrays |= {} if self.scales is None else {"scales": self.scales}
        settings |= {"metric": self.metric, "ids": list(self.ids)}
        return Part(kind, settings, arrays | self.index.arrays())

    @classmethod
    def from_part(cls, part: Part, terms: int, labels: int) -> "StoredRows":
        ids, metric = part.names("ids"), part.setting("metric", str)
        require_known(metric in ("cosine", "euclidean"), "a metric")
        columns = part.indices("targets", np.uint32, labels, None)
        indptr = part.indptr("target_bounds", len(ids), len(columns))
        ones = np.ones(len(columns), np.float32)
        weights = part.array("weights", np.float32, len(ids), within=(0, LARGEST))
        require(weights.any(), f"no row of {part.kind} has any weight")
        scales = None
        if "scales" in part.arrays:
            scales = part.array("scales", np.float32, terms, within=(0, 1e9))
        index = Index.from_part(part, terms + (metric == "euclidean"), len(ids))
        targets = sparse.csr_array((ones, columns, indptr), (len(ids), labels))
        return cls(index, targets, weights, ids, metric, scales)

    def _search(self, queries: Sparse, k: int | None) -> tuple[Array, Array]:
        if k is not None:
            return self.index.nearest(queries, k)
        products = self.index.products(queries)
        return np.broadcast_to(np.arange(len(self), dtype=np.int32), products.shape), products


def in_batches(work: Callable[[Features], Array], features: Features, values: int) -> Array:
    """Return `work(features)`, computed in batches to limit memory.

    `values` is how many numbers `work` holds for each query.
    """
    count, size = features.shape[0], max(1, _BATCH_VALUES // values)
    if count <= size:
        return work(features)
    batches = (features.take(slice(start, start + size)) for start in range(0, count, size))
    return np.concatenate(list(map(work, batches)))


def rounding_error(products: Array) -> float:
    return _ROUNDING * float(np.finfo(products.dtype).eps)


def _placed(features: Features, metric: str, scales: Array | None) -> Sparse:
    rows = features.expanded()
    if scales is not None:
        values = rows.data * scales[rows.indices]
        rows = sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)
    return unit_rows(rows) if metric == "cosine" else rows


def _with_column(rows: Sparse, column: Array) -> Sparse:
    return sparse.hstack([rows, sparse.csr_array(column.reshape(-1, 1))], format="csr")

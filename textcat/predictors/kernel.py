"""Scores that are linear in a document's similarities to stored rows: k(x, rows)·A + b."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat.data.corpus import RowId
from textcat.features.matrix import Features, row_products
from textcat.predictors.linear import Linear
from textcat.predictors.search import Index
from textcat.predictors.similarity import Similarity, squared_lengths
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, to_csr
from textcat.storage.part import LARGEST, Part, require

_BATCH_VALUES = 1 << 20  # similarities held at once
_ROWS_SHOWN = 10


@dataclass(frozen=True)
class Basis:
    """The rows that documents are compared with, and how."""

    similarity: Similarity
    index: Index
    squares: Array
    """Each row's squared length."""

    @classmethod
    def of(cls, rows: Sparse, similarity: Similarity) -> "Basis":
        return cls(similarity, Index.of(rows), squared_lengths(rows))

    def similarities(self, queries: Sparse) -> Array:
        """Return the kernel's values, queries × rows."""
        products = self.index.products(queries)
        return self.similarity.between(products, squared_lengths(queries), self.squares)

    def in_batches(self, features: Features) -> Iterator[tuple[slice, Array]]:
        """Slices of the documents with their similarities, in bounded memory."""
        documents, step = features.shape[0], max(1, _BATCH_VALUES // self.index.documents)
        for start in range(0, documents, step):
            span = slice(start, start + step)
            batch = features if documents <= step else features.take(span)
            yield span, self.similarities(batch.expanded())


@dataclass(frozen=True)
class KernelMachine:
    basis: Basis
    coefficients: Linear
    """A, which is rows × labels and may be sparse, and b."""
    targets: Sparse
    """rows × labels: with `ids`, what an explanation says of a row."""
    ids: Sequence[RowId]

    def scores(self, features: Features) -> Array:
        scores = np.empty((features.shape[0], self.targets.shape[1]), features.dtype)
        for span, similarities in self.basis.in_batches(features):
            scores[span] = self._combine(similarities)
        return scores

    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        """The rows that added most to the best score, each with its cosine to the document."""
        basis, query = self.basis, features.expanded()
        products, square = basis.index.products(query), squared_lengths(query)
        similarities = basis.similarity.between(products.copy(), square, basis.squares)
        unrelated = basis.similarity.between(np.zeros_like(products), square, basis.squares)
        best = int(self._combine(similarities).argmax())
        # What a row adds to every document alike, even with no term in common, explains nothing.
        added = (similarities - unrelated)[0] * self.coefficients.column(best)
        cosines = products[0] / np.sqrt(square * basis.squares).clip(np.finfo(np.float32).tiny)
        return [
            (self.ids[row], self.targets[[row]].indices.tolist(), min(1.0, float(cosines[row])))
            for row in np.argsort(-added, kind="stable")[:_ROWS_SHOWN]
            if added[row] > 0 and cosines[row] > 0
        ]

    def term_strengths(self, label: int) -> Array:
        """The weights that these coefficients would give under the linear kernel."""
        index = self.basis.index
        strengths: Array = to_csr(index.postings, index.documents) @ self.coefficients.column(label)
        return strengths

    def to_part(self) -> Part:
        basis, (indptr, labels, _) = self.basis, Compressed.of(self.targets)
        settings = basis.similarity.settings() | {"ids": list(self.ids)}
        arrays = {"target_bounds": indptr, "targets": labels, "squares": basis.squares}
        own = Part("kernel", settings, arrays | basis.index.arrays())
        return own.holding(coefficients=self.coefficients.to_part())

    def _combine(self, similarities: Array) -> Array:
        weights = self.coefficients.weights
        is_sparse = sparse.issparse(weights)
        sums = similarities @ weights if is_sparse else row_products(similarities, weights)
        scores: Array = sums + self.coefficients.intercept.astype(sums.dtype)
        return scores


def from_part(part: Part, terms: int, labels: int) -> KernelMachine:
    ids = part.names("ids")
    require(ids, "its kernel has no rows")
    columns = part.indices("targets", np.uint32, labels, None)
    indptr = part.indptr("target_bounds", len(ids), len(columns))
    squares = part.array("squares", np.float32, len(ids), within=(0, LARGEST))
    return KernelMachine(
        Basis(Similarity.from_part(part), Index.from_part(part, terms, len(ids)), squares),
        Linear.from_part(part.inner("coefficients"), len(ids), labels),
        to_csr(Compressed(indptr, columns, np.ones(len(columns), np.float32)), labels),
        ids,
    )

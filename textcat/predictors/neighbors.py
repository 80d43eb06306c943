"""Scores from the votes of the most similar training documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat.arrays import Array, Sparse
from textcat.corpus import RowId
from textcat.features.blocks import Compressed, Features, to_csr, unit_rows
from textcat.predictors.search import Index
from textcat.storage.part import LARGEST, Part, require_known

_VOTES: dict[str, Callable[[Array], Array]] = {
    "majority": np.ones_like,
    "similarity": lambda similarities: similarities,
}


@dataclass(frozen=True)
class Neighbors:
    """Each label's share of the vote. A document that shares no term with the query has none."""

    index: Index
    targets: Sparse
    weights: Array
    ids: Sequence[RowId]
    k: int
    vote: str

    def scores(self, features: Features) -> Array:
        nearest, similarities = self._nearest(features)
        votes = _VOTES[self.vote](similarities) * (similarities > 0) * self.weights[nearest]
        votes /= np.maximum(votes.sum(axis=1, keepdims=True), np.finfo(votes.dtype).tiny)
        bounds = np.arange(0, nearest.size + 1, self.k)
        shape = len(nearest), self.index.documents
        shares: Array = (
            sparse.csr_array((votes.ravel(), nearest.ravel(), bounds), shape) @ self.targets
        ).toarray()
        return shares

    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        (nearest,), (similarities,) = self._nearest(features)
        return [
            (self.ids[row], self.targets[[row]].indices.tolist(), min(1.0, float(similarity)))
            for row, similarity in zip(nearest, similarities, strict=True)
            if similarity > 0
        ]

    def term_strengths(self, label: int) -> Array:
        """A term's mean in the label's documents, less its mean in all the others."""
        inside = self.targets[:, [label]].toarray().ravel()
        outside = 1 - inside
        contrast = inside / max(1, inside.sum()) - outside / max(1, outside.sum())
        strengths: Array = to_csr(self.index.postings, self.index.documents) @ contrast
        return strengths

    def to_part(self) -> Part:
        bounds, labels, _ = Compressed.of(self.targets)
        arrays = {"target_bounds": bounds, "targets": labels, "weights": self.weights}
        settings = {"k": self.k, "vote": self.vote, "ids": list(self.ids)}
        return Part("neighbors", settings, arrays | self.index.arrays())

    def _nearest(self, features: Features) -> tuple[Array, Array]:
        return self.index.nearest(unit_rows(features.expanded()), self.k)


def from_part(part: Part, terms: int, labels: int) -> Neighbors:
    ids = part.names("ids")
    columns = part.indices("targets", np.uint32, labels, None)
    bounds = part.bounds("target_bounds", len(ids), len(columns))
    require_known(part.setting("vote", str) in _VOTES, "a kind of vote")
    return Neighbors(
        Index.from_part(part, terms, len(ids)),
        sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds), (len(ids), labels)),
        part.array("weights", np.float32, len(ids), within=(0, LARGEST)),
        ids,
        part.integer("k", 1, len(ids)),
        part.setting("vote", str),
    )

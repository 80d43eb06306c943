"""Scores from the votes of the closest training documents."""

from dataclasses import dataclass

import numpy as np

from textcat.data.corpus import RowId
from textcat.features.matrix import Features
from textcat.options.methods.neighbors import NARROWEST, WIDEST
from textcat.predictors.stored import StoredRows, in_batches, rounding_error
from textcat.predictors.votes import gaussian_window, shares
from textcat.runtime.arrays import Array
from textcat.storage.part import Part, require_known

_VOTES = "majority", "similarity", "inverse_distance", "parzen"
_SHOWN = 15  # neighbours in an explanation, where every row votes


@dataclass(frozen=True)
class Neighbors:
    """Each label's share of the vote.

    By cosine, a document that shares no term with the query has a vote only in a Parzen window.
    """

    stored: StoredRows
    k: int | None
    """None lets every row vote."""
    vote: str
    bandwidth: float | None = None

    def scores(self, features: Features) -> Array:
        return in_batches(self._scores, features, self.k or len(self.stored))

    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        (rows,), (closeness,) = self.stored.nearest(
            features, self.k or min(_SHOWN, len(self.stored))
        )
        return self.stored.described(rows, closeness)

    def term_strengths(self, label: int) -> Array:
        return self.stored.term_strengths(label)

    def to_part(self) -> Part:
        return self.stored.to_part("neighbors", k=self.k, vote=self.vote, bandwidth=self.bandwidth)

    def _scores(self, features: Features) -> Array:
        rows, closeness = self.stored.nearest(features, self.k)
        return self.stored.tally(rows, shares(self._votes(closeness) * self.stored.weights[rows]))

    def _votes(self, closeness: Array) -> Array:
        if self.bandwidth is not None:
            return gaussian_window(closeness, self.bandwidth)
        similarities = self.stored.similarities(closeness)
        if self.vote == "majority":
            votes = np.ones_like(closeness)
        elif self.vote == "similarity":
            votes = similarities
        else:
            exact = closeness >= 1 - rounding_error(closeness)
            inverses = 1 / np.where(exact, 1, self.stored.distances(closeness))
            votes = np.where(exact[:, :1], exact, inverses)  # exact matches take the whole vote
        counted: Array = votes * (similarities > 0)
        return counted


def from_part(part: Part, terms: int, labels: int) -> Neighbors:
    stored, vote = StoredRows.from_part(part, terms, labels), part.setting("vote", str)
    require_known(vote in _VOTES, "a kind of vote")
    if vote != "parzen":
        return Neighbors(stored, part.integer("k", 1, len(stored)), vote)
    k = None if part.settings.get("k") is None else part.integer("k", 1, len(stored))
    return Neighbors(stored, k, vote, part.real("bandwidth", NARROWEST, WIDEST))

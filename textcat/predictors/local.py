"""Scores from a small model fitted for each query: a search for neighbours, then a rule on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textcat.data.corpus import RowId
from textcat.features.matrix import Features
from textcat.options.methods.neighbors import LARGEST_NEIGHBORHOOD
from textcat.predictors.gram import gram_matrices
from textcat.predictors.local_rules import Neighborhoods, Rule, load_rule
from textcat.predictors.similarity import squared_lengths
from textcat.predictors.stored import StoredRows, in_batches
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed, to_csr
from textcat.storage.part import Part, require

_SHOWN = 15


@dataclass(frozen=True)
class Local:
    """A label's score is the sum of the votes that the rule gives to its documents."""

    stored: StoredRows
    size: int
    rule: Rule

    def scores(self, features: Features) -> Array:
        return in_batches(self._scores, features, self.size**2)

    def fallbacks(self, features: Features) -> Array:
        return in_batches(self._fallbacks, features, self.size**2)

    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        """Return the neighbours with the largest votes for one document, nearest first."""
        (rows,), near = self._neighborhoods(features)
        (votes,), _ = self.rule.votes(near)
        largest = np.argsort(-votes, kind="stable")[:_SHOWN]
        shown = np.sort(largest[votes[largest] > 0])
        return self.stored.described(rows[shown], near.cosines[0, shown])

    def term_strengths(self, label: int) -> Array:
        return self.stored.term_strengths(label)

    def to_part(self) -> Part:
        return self.stored.to_part("local", size=self.size).holding(rule=self.rule.to_part())

    def _scores(self, features: Features) -> Array:
        rows, near = self._neighborhoods(features)
        return self.stored.tally(rows, self.rule.votes(near)[0])

    def _fallbacks(self, features: Features) -> Array:
        return self.rule.votes(self._neighborhoods(features)[1])[1]

    def _neighborhoods(self, features: Features) -> tuple[Array, Neighborhoods]:
        rows, cosines = self.stored.nearest(features, self.size)
        return rows, Neighborhoods(
            cosines.astype(np.float64),
            gram_matrices(self._vectors, features.shape[1], rows),
            self._weights[rows] * (cosines > 0),
            self._classes[rows],
        )

    @cached_property
    def _vectors(self) -> Compressed:
        """The stored documents' vectors, documents × terms."""
        return Compressed.of(to_csr(self.stored.index.postings, len(self.stored)).T.tocsr())

    @cached_property
    def _weights(self) -> Array:
        relative: Array = self.stored.weights / self.stored.weights.mean(dtype=np.float64)
        return relative

    @cached_property
    def _classes(self) -> Array:
        """A number for each document's set of labels."""
        targets = self.stored.targets
        numbers: dict[frozenset[int], int] = {}
        label_sets = map(frozenset, np.split(targets.indices, targets.indptr[1:-1]))
        return np.array([numbers.setdefault(labels, len(numbers)) for labels in label_sets])


def from_part(part: Part, terms: int, labels: int) -> Local:
    stored = StoredRows.from_part(part, terms, labels)
    # The rules' linear systems are sound only for products that are cosines.
    postings = to_csr(stored.index.postings, len(stored))
    is_sound = stored.metric == "cosine" and postings.has_canonical_format
    require(is_sound and squared_lengths(postings.T.tocsr()).max() < 1.01, "its rows are unsound")
    size = part.integer("size", 1, min(len(stored), LARGEST_NEIGHBORHOOD))
    return Local(stored, size, load_rule(part.inner("rule")))

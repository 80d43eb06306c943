"""What a row's fields add to its scores."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.runtime.arrays import Array, Sparse, as_dense, frozen
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.storage.part import Part

if TYPE_CHECKING:
    from textcat.features.matrix import Features


@dataclass(frozen=True)
class FieldRows:
    """Some rows' field terms, rows × terms, with the vocabulary that numbers them."""

    vocabulary: FieldVocabulary
    terms: Compressed

    def __getitem__(self, rows: slice | Array) -> "FieldRows":
        return replace(self, terms=self.terms.take(rows))

    def weighted(self, weight: float) -> "FieldRows":
        """Return these with their features scaled. At 0, the fields keep only their names."""
        vocabulary, factor = self.vocabulary, np.float32(weight)
        if weight:
            scaled = vocabulary.expansion * factor, vocabulary.averages * factor
            return replace(self, vocabulary=FieldVocabulary.of(vocabulary.fields, *scaled))
        empty = [field.without_terms() for field in vocabulary.fields]
        nothing = FieldVocabulary.of(
            empty, vocabulary.expansion[:0, :0], vocabulary.averages[:, :0]
        )
        indptr, columns, values = self.terms
        return FieldRows(nothing, Compressed(np.zeros_like(indptr), columns[:0], values[:0]))

    def unknown(self, of_texts: Array) -> Array:
        """A known value is something to go by, even beside a text that is blank or unknown."""
        is_rescued = (of_texts == NOTHING_KNOWN) & (np.diff(self.terms.indptr) > 0)
        return np.where(is_rescued, np.float32(1), of_texts)

    def joined_to(self, features: "Features") -> "Features":
        """Return the texts' features, followed by those of the fields."""
        from scipy import sparse

        own, links = self.vocabulary.features(self.terms), features.links
        direct = sparse.hstack([features.direct, own], format="csr", dtype=np.float32)
        shape = links.shape[0], direct.shape[1]
        wider = sparse.csr_array((links.data, links.indices, links.indptr), shape)
        return replace(features, direct=direct, links=wider)


@dataclass(frozen=True)
class FieldWeights:
    """A linear model's weights for the fields, whose averages are already in its intercept."""

    by_term: Array
    """terms × labels"""
    by_field: Array
    """fields × labels: the average, which a row's own terms take the place of."""

    @classmethod
    def of(cls, vocabulary: FieldVocabulary, by_feature: Array | Sparse) -> "FieldWeights":
        products = (
            as_dense(each @ by_feature) for each in (vocabulary.expansion, vocabulary.averages)
        )
        return cls(*(frozen(np.ascontiguousarray(each, np.float32)) for each in products))

    def add_to(self, scores: Array, rows: FieldRows) -> None:
        """Add each row's fields to its text's `scores`."""
        _add_all(scores, rows.terms, (self.by_term, self.by_field, frozen(rows.vocabulary.owners)))

    def credit(self, row: FieldRows, label: int) -> Array:
        """Return what each field of one row adds to a label's score."""
        terms, vocabulary = row.terms, row.vocabulary
        parts = terms.values * self.by_term[terms.columns, label]
        sums = np.bincount(vocabulary.owners[terms.columns], parts, len(self.by_field))
        credit: Array = sums - self.by_field[:, label] * vocabulary.are_given(terms)[0]
        return credit

    def stored(self) -> dict[str, Array]:
        return {"by_field_term": self.by_term, "by_field": self.by_field}

    @classmethod
    def from_part(cls, part: Part, vocabulary: FieldVocabulary, labels: int) -> "FieldWeights":
        return cls(
            part.array("by_field_term", np.float32, len(vocabulary.owners), labels),
            part.array("by_field", np.float32, len(vocabulary.fields), labels),
        )


FieldTables = tuple[Array, Array, Array]
"""`by_term`, `by_field`, and the field of each term."""


@routine
def add_fields(scores: Array, terms: Array, factors: Array, tables: FieldTables) -> None:
    """Add one row's field terms to its scores. A field's terms must stand together."""
    by_term, by_field, owners = tables
    added, last_field = np.zeros(len(scores)), -1
    for at in range(len(terms)):
        term, factor = int(terms[at]), np.float64(np.float32(factors[at]))
        for label in range(len(added)):
            added[label] += factor * by_term[term, label]
            added[label] -= by_field[owners[term], label] if owners[term] != last_field else 0
        last_field = owners[term]
    for label in range(len(added)):
        scores[label] += added[label]


@deferred_kernel(lambda scores, terms, _: 1e-6 * scores.shape[1] * len(terms.columns))
def _add_all(scores: Array, terms: Compressed, tables: FieldTables) -> None:
    for row in range(len(scores)):
        start, end = terms.indptr[row], terms.indptr[row + 1]
        add_fields(scores[row], terms.columns[start:end], terms.values[start:end], tables)

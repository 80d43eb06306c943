"""What a row's fields add to its scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.matrix import Features
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.runtime.arrays import Array, Sparse, as_dense, frozen
from textcat.storage.part import Part


@dataclass(frozen=True)
class FieldRows:
    """Some rows' field terms, rows × terms, with the vocabulary that numbers them."""

    vocabulary: FieldVocabulary
    terms: Sparse

    def __getitem__(self, rows: slice | Array) -> "FieldRows":
        return replace(self, terms=self.terms[rows])

    def weighted(self, weight: float) -> "FieldRows":
        """Return these with their features scaled. At 0, the fields keep only their names."""
        vocabulary, factor = self.vocabulary, np.float32(weight)
        if weight:
            scaled = vocabulary.expansion * factor, vocabulary.averages * factor
            return replace(self, vocabulary=FieldVocabulary(vocabulary.fields, *scaled))
        empty = [field.without_terms() for field in vocabulary.fields]
        nothing = FieldVocabulary(empty, vocabulary.expansion[:0, :0], vocabulary.averages[:, :0])
        return FieldRows(nothing, self.terms[:, :0])

    def unknown(self, of_texts: Array) -> Array:
        """A known value is something to go by, even beside a text that is blank or unknown."""
        is_rescued = (of_texts == NOTHING_KNOWN) & (np.diff(self.terms.indptr) > 0)
        return np.where(is_rescued, np.float32(1), of_texts)

    def joined_to(self, features: Features) -> Features:
        """Return the texts' features, followed by those of the fields."""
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

    def scores(self, rows: FieldRows) -> Array:
        """Return rows × labels."""
        given = sparse.csr_array(rows.vocabulary.are_given(rows.terms), dtype=np.float64)
        added: Array = rows.terms.astype(np.float64) @ self.by_term - given @ self.by_field
        return added

    def credit(self, row: FieldRows, label: int) -> Array:
        """Return what each field of one row adds to a label's score."""
        terms, vocabulary = row.terms, row.vocabulary
        parts = terms.data * self.by_term[terms.indices, label]
        sums = np.bincount(vocabulary.owners[terms.indices], parts, len(self.by_field))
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

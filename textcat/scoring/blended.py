"""A linear model with an encoder: the fused scores of the terms, plus those of the embedding."""

from collections.abc import Sequence
from dataclasses import dataclass

from textcat.data.labels import LabelSet
from textcat.data.scores import Scores
from textcat.features.encoder.embedder import Embedder
from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.matrix import row_products
from textcat.features.terms.featurizer import Featurizer
from textcat.runtime.arrays import Array
from textcat.scoring.explanation import Explanation
from textcat.scoring.fused import FusedScorer
from textcat.scoring.with_fields import FieldRows
from textcat.storage.part import Part


@dataclass(frozen=True)
class BlendedScorer:
    of_terms: FusedScorer
    embedder: Embedder
    weights: Array
    """dimensions × labels"""

    @property
    def featurizer(self) -> Featurizer:
        return self.of_terms.featurizer

    def scores(
        self, texts: Sequence[str], fields: FieldRows | None = None, allowed: Array | None = None
    ) -> tuple[Scores, Array]:
        scores, unknown = self.of_terms.scores(texts, fields)
        dense, unknown = self.embedder.features(texts, unknown)
        unknown = unknown if fields is None else fields.unknown(unknown)
        return Scores(scores.values + row_products(dense, self.weights)), unknown

    def explain(
        self, text: str, label: int, labels: LabelSet, fields: FieldRows | None = None
    ) -> Explanation:
        dense, _ = self.embedder.features([text], self.of_terms.scores([text])[1])
        return self.of_terms.explain(
            text, label, labels, fields, row_products(dense, self.weights)[0]
        )

    def scores_per_text(self, labels: int) -> int:
        return labels

    def term_strengths(self, label: int) -> Array:
        return self.of_terms.term_strengths(label)

    def field_strengths(self, label: int, vocabulary: FieldVocabulary) -> Array:
        return self.of_terms.field_strengths(label, vocabulary)

    def predictor_part(self) -> Part:
        part = self.of_terms.predictor_part()
        return Part(part.kind, part.settings, part.arrays | {"dense": self.weights})

"""The scorer for any predictor: it makes the texts' vectors, then calls the predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textcat.data.labels import SHORTLIST, LabelSet
from textcat.data.scores import Scores
from textcat.features.encoder.embedder import Embedder
from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.matrix import Features
from textcat.features.terms.featurizer import Featurizer
from textcat.predictors.protocol import (
    HasLocalWeights,
    HasNeighbors,
    HasShortlists,
    Predictor,
    scores_of,
)
from textcat.runtime.arrays import Array
from textcat.scoring.explanation import Explanation, Neighbor, credit_fields, credit_spans
from textcat.scoring.with_fields import FieldRows, FieldWeights
from textcat.storage.part import Part


@dataclass(frozen=True)
class StagedScorer:
    featurizer: Featurizer
    predictor: Predictor
    embedder: Embedder | None

    def features(self, texts: Sequence[str], fields: FieldRows | None) -> tuple[Features, Array]:
        vectors, unknown = self.featurizer.vectors(texts)
        dense, unknown = (
            self.embedder.features(texts, unknown) if self.embedder else (None, unknown)
        )
        features = replace(Features.of(vectors), dense=dense)
        if fields is None:
            return features, unknown
        return fields.joined_to(features), fields.unknown(unknown)

    def scores(
        self, texts: Sequence[str], fields: FieldRows | None = None, allowed: Array | None = None
    ) -> tuple[Scores, Array]:
        features, unknown = self.features(texts, fields)
        return scores_of(self.predictor, features, allowed), unknown

    def explain(
        self, text: str, label: int, labels: LabelSet, fields: FieldRows | None = None
    ) -> Explanation:
        featurizer, predictor, explanation = self.featurizer, self.predictor, Explanation([], [])
        features = self.features([text], fields)[0]
        if isinstance(predictor, HasNeighbors):
            for row, numbers, similarity in predictor.neighbors(features):
                explanation.neighbors.append(Neighbor(row, labels.row_label(numbers), similarity))
        weights = None
        if isinstance(predictor, HasLocalWeights):
            weights = predictor.weights_at(features, label)
        if weights is not None:
            encoded = featurizer.encode([text], expand=True)
            columns = encoded.columns
            terms = credit_spans(
                text, featurizer, encoded, weights[columns] * featurizer.weights[columns]
            )
            scores = scores_of(predictor, features, np.arange(len(labels)) == label)
            score = float(scores.values[scores.labels == label][0])
            _, of_fields, of_dense = np.split(weights, [len(featurizer), features.direct.shape[1]])
            if features.dense is not None:
                explanation.encoder = float(features.dense[0] @ of_dense)
            if fields is not None:
                added = FieldWeights.of(fields.vocabulary, of_fields[:, None]).credit(fields, 0)
                explanation.fields = credit_fields(fields.vocabulary.names, added)
            credited = sum(term.weight for term in terms) + (explanation.encoder or 0)
            credited += sum(field.weight for field in explanation.fields)
            explanation.terms, explanation.intercept = terms, score - credited
        return explanation

    def scores_per_text(self, labels: int) -> int:
        return SHORTLIST if isinstance(self.predictor, HasShortlists) else labels

    def term_strengths(self, label: int) -> Array:
        return self.predictor.term_strengths(label)[: self.featurizer.ngram_terms]

    def field_strengths(self, label: int, vocabulary: FieldVocabulary) -> Array:
        own = self.predictor.term_strengths(label)[len(self.featurizer) :]
        weights = FieldWeights.of(vocabulary, own[: vocabulary.width, None])
        strengths: Array = weights.by_term[:, 0] - weights.by_field[vocabulary.owners, 0]
        return strengths

    def predictor_part(self) -> Part:
        return self.predictor.to_part()

"""The scorer for any predictor: it makes the texts' vectors, then calls the predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textcat.data.labels import LabelSet
from textcat.features.encoder.embedder import Embedder
from textcat.features.matrix import Features
from textcat.features.terms.featurizer import Featurizer
from textcat.predictors.protocol import HasLocalWeights, HasNeighbors, Predictor
from textcat.runtime.arrays import Array
from textcat.scoring.explanation import Explanation, Neighbor, credit_spans
from textcat.storage.part import Part


@dataclass(frozen=True)
class StagedScorer:
    featurizer: Featurizer
    predictor: Predictor
    embedder: Embedder | None

    def features(self, texts: Sequence[str]) -> tuple[Features, Array]:
        vectors, unknown = self.featurizer.vectors(texts)
        dense, unknown = (
            self.embedder.features(texts, unknown) if self.embedder else (None, unknown)
        )
        return replace(Features.of(vectors), dense=dense), unknown

    def scores(self, texts: Sequence[str]) -> tuple[Array, Array]:
        features, unknown = self.features(texts)
        return np.ascontiguousarray(self.predictor.scores(features), np.float32), unknown

    def explain(self, text: str, label: int, labels: LabelSet) -> Explanation:
        featurizer, predictor, explanation = self.featurizer, self.predictor, Explanation([], [])
        features = self.features([text])[0]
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
            score = float(predictor.scores(features)[0, label])
            if features.dense is not None:
                explanation.encoder = float(features.dense[0] @ weights[len(featurizer) :])
            credited = sum(term.weight for term in terms) + (explanation.encoder or 0)
            explanation.terms, explanation.intercept = terms, score - credited
        return explanation

    def term_strengths(self, label: int) -> Array:
        return self.predictor.term_strengths(label)[: self.featurizer.ngram_terms]

    def predictor_part(self) -> Part:
        return self.predictor.to_part()

"""Any predictor's way to scores: vectors first, then the predictor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcat.arrays import Array
from textcat.corpus import Label
from textcat.features.blocks import Features
from textcat.features.featurizer import Featurizer
from textcat.prediction import Explanation, Neighbor
from textcat.predictors.protocol import HasNeighbors, Predictor
from textcat.storage.part import Part


@dataclass(frozen=True)
class StagedScorer:
    featurizer: Featurizer
    predictor: Predictor
    multi_label: bool

    def scores(self, texts: Sequence[str]) -> tuple[Array, Array]:
        vectors, unknown = self.featurizer.vectors(texts)
        scores = self.predictor.scores(Features.of(vectors))
        return np.ascontiguousarray(scores, np.float32), unknown

    def explain(self, text: str, label: int, labels: Sequence[Label]) -> Explanation:
        neighbors = []
        if isinstance(self.predictor, HasNeighbors):
            features = Features.of(self.featurizer.vectors([text])[0])
            for row, numbers, similarity in self.predictor.neighbors(features):
                own = [labels[number] for number in numbers]
                neighbors.append(Neighbor(row, own if self.multi_label else own[0], similarity))
        return Explanation([], neighbors)

    def term_strengths(self, label: int) -> Array:
        return self.predictor.term_strengths(label)[: self.featurizer.runs]

    def predictor_part(self) -> Part:
        return self.predictor.to_part()

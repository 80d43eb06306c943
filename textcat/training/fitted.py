"""One fit to some of a problem's rows, and the scorer that a model makes of it."""

from dataclasses import dataclass, replace

import numpy as np

from textcat.arrays import Array, as_dense
from textcat.features.blocks import Features
from textcat.features.encoder_block import Embeddings, EncoderBlock
from textcat.features.vocabulary import Vocabulary
from textcat.learners.protocol import Fit
from textcat.predictors.linear import Linear
from textcat.scoring.batches import Scorer
from textcat.scoring.blended import BlendedScorer
from textcat.scoring.fused import FusedScorer
from textcat.scoring.separations import Separations
from textcat.scoring.staged import StagedScorer
from textcat.scoring.weights import Weights


@dataclass(frozen=True)
class Space:
    """The features that some training rows choose, for any of the problem's rows."""

    vocabulary: Vocabulary
    block: EncoderBlock | None
    embeddings: Embeddings | None

    def features(self, rows: Array) -> tuple[Features, Array]:
        features, unknown = self.vocabulary.features(rows)
        if not (self.block and self.embeddings):
            return features, unknown
        dense, unknown = self.block.of_vectors(self.embeddings.vectors[rows], unknown)
        return replace(features, dense=dense), unknown


@dataclass(frozen=True)
class Fitted:
    space: Space
    fit: Fit
    multi_label: bool

    def scores(self, rows: Array) -> tuple[Array, Array]:
        """The scores of counted rows, and the share of each one's words that is unknown."""
        features, unknown = self.space.features(rows)
        return np.ascontiguousarray(self.fit.predictor.scores(features), np.float32), unknown

    def scorer(self, *, narrow: bool = False) -> Scorer:
        vocabulary, block, predictor = self.space.vocabulary, self.space.block, self.fit.predictor
        featurizer, terms = vocabulary.featurizer(), len(vocabulary)
        if not isinstance(predictor, Linear):
            return StagedScorer(featurizer, predictor, self.multi_label, block)
        folded = vocabulary.fold(predictor.weights[:terms] if block else predictor.weights)
        weights = Weights.of(folded, predictor.intercept, narrow=narrow)
        separations = None if self.multi_label else Separations.of(predictor.weights)
        fused = FusedScorer(featurizer, weights, separations)
        if block is None:
            return fused
        dense = np.ascontiguousarray(as_dense(predictor.weights[terms:]), np.float32)
        return BlendedScorer(fused, block, dense)

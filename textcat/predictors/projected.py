"""Any predictor, on latent dimensions in place of terms."""

from dataclasses import dataclass

import numpy as np

from textcat.data.corpus import RowId
from textcat.features.matrix import Features
from textcat.predictors.protocol import (
    FallsBack,
    HasLocalWeights,
    HasNeighbors,
    Predictor,
    load_predictor,
)
from textcat.runtime.arrays import Array
from textcat.storage.part import Part, require


@dataclass(frozen=True)
class Projected:
    components: Array
    """terms × dimensions, with orthonormal columns"""
    inner: Predictor

    def scores(self, features: Features) -> Array:
        return self.inner.scores(self._project(features))

    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        inner = self.inner
        return inner.neighbors(self._project(features)) if isinstance(inner, HasNeighbors) else []

    def weights_at(self, features: Features, label: int) -> Array | None:
        if not isinstance(self.inner, HasLocalWeights):
            return None
        weights = self.inner.weights_at(self._project(features), label)
        return None if weights is None else self.components @ weights

    def fallbacks(self, features: Features) -> Array:
        if isinstance(self.inner, FallsBack):
            return self.inner.fallbacks(self._project(features))
        return np.zeros(features.shape[0], bool)

    def term_strengths(self, label: int) -> Array:
        strengths: Array = self.components @ self.inner.term_strengths(label)
        return strengths

    def to_part(self) -> Part:
        own = Part("projected", {}, {"components": self.components})
        return own.holding(inner=self.inner.to_part())

    def _project(self, features: Features) -> Features:
        return Features.of_dense(features.times(self.components))


def from_part(part: Part, terms: int, labels: int) -> Projected:
    components = part.array("components", np.float32, terms, None, within=(-2, 2))
    inner, dimensions = part.inner("inner"), components.shape[1]
    require(dimensions and inner.kind != part.kind, "its projection is unsound")
    return Projected(components, load_predictor(inner, dimensions, labels))

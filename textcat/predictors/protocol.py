"""What a predictor that is not linear offers to the model that stores and serves it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from textcat.data.corpus import RowId
from textcat.data.scores import Scores
from textcat.features.matrix import Features
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array
from textcat.storage.part import Part, require_known


class Predictor(Protocol):
    """Scores features.

    Its stored kind names the module here whose `from_part(part, terms, labels)` reads it.
    """

    def scores(self, features: Features) -> Array:
        """Return scores, documents × labels; higher is better.

        A row's scores must not depend on the other rows.
        """

    def term_strengths(self, label: int) -> Array:
        """How strongly each term speaks for a label."""

    def to_part(self) -> Part: ...


@runtime_checkable
class HasShortlists(Protocol):
    def shortlisted(self, features: Features, among: Array | None = None) -> Scores:
        """Return the scores of each document's best labels, or of the best `among` a mask."""


def scores_of(
    predictor: Predictor | Linear, features: Features, allowed: Array | None = None
) -> Scores:
    """Return a predictor's scores in float32. A shortlist has the best `allowed` labels too."""
    if not isinstance(predictor, HasShortlists):
        return Scores(np.ascontiguousarray(predictor.scores(features), np.float32))
    if allowed is None or allowed.all():
        return predictor.shortlisted(features)
    # The others still count in the probabilities.
    own, others = (predictor.shortlisted(features, among) for among in (allowed, ~allowed))
    return Scores(np.hstack([own.values, others.values]), np.hstack([own.labels, others.labels]))


@runtime_checkable
class HasNeighbors(Protocol):
    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        """For one document: the id, label numbers and similarity of each row that decided."""


@runtime_checkable
class HasLocalWeights(Protocol):
    def weights_at(self, features: Features, label: int) -> Array | None:
        """For one document x: the w for which x_t·w_t is what term t adds to the label's score."""


@runtime_checkable
class FallsBack(Protocol):
    def fallbacks(self, features: Features) -> Array:
        """For each document, whether a simpler rule than the method's own had to decide."""


def load_predictor(part: Part, terms: int, labels: int) -> Predictor:
    modules = {file.stem for file in Path(__file__).parent.glob("*.py")}
    module = import_module(f"{__package__}.{part.kind}") if part.kind in modules else None
    require_known(hasattr(module, "from_part"), "a kind of predictor")
    read: Callable[[Part, int, int], Predictor] = vars(module)["from_part"]
    return read(part, terms, labels)

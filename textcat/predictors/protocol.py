"""What a predictor that is not linear offers to the model that stores and serves it."""

from importlib import import_module
from typing import Protocol, runtime_checkable

from textcat.arrays import Array
from textcat.corpus import RowId
from textcat.features.blocks import Features
from textcat.storage.part import Part, require_known

# A stored kind is also the module here whose `from_part(part, terms, labels)` reads it.
KINDS = ("neighbors",)


class Predictor(Protocol):
    def scores(self, features: Features) -> Array:
        """documents × labels; higher is better."""

    def term_strengths(self, label: int) -> Array:
        """How strongly each term speaks for a label."""

    def to_part(self) -> Part: ...


@runtime_checkable
class HasNeighbors(Protocol):
    def neighbors(self, features: Features) -> list[tuple[RowId, list[int], float]]:
        """For one document: the id, label numbers and similarity of each row that decided."""


def load_predictor(part: Part, terms: int, labels: int) -> Predictor:
    require_known(part.kind in KINDS, "a kind of predictor")
    module = import_module(f"textcat.predictors.{part.kind}")
    predictor: Predictor = module.from_part(part, terms, labels)
    return predictor

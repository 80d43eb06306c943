"""What every learner is given, and what it gives back.

A learner is a module here, named after its method, with one function:

    fit(features, targets, options, context) -> Fit
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

from textcat.arrays import Array, Sparse
from textcat.corpus import RowId
from textcat.features.blocks import Features
from textcat.options.learners import LearnerOptions
from textcat.predictors.linear import Linear
from textcat.predictors.protocol import Predictor


@dataclass(frozen=True)
class Targets:
    matrix: Sparse
    """documents × labels, with a 1 for each label that a document has."""
    weights: Array
    ids: Sequence[RowId]
    multi_label: bool = False


@dataclass(frozen=True)
class Context:
    seed: int = 0
    threads: int = 1
    progress: Callable[[float], None] = lambda _done: None
    """Takes the share done. It raises when the work is cancelled."""


@dataclass(frozen=True)
class Fit:
    predictor: Linear | Predictor
    warnings: Sequence[str] = ()
    gives_log_odds: bool = False
    """Whether the scores are log-probabilities up to a constant (multi-label: logits)."""
    boundary: float = 0.0
    """The score above which a label applies, for a multi-label model that is not calibrated."""


def learn(features: Features, targets: Targets, options: LearnerOptions, context: Context) -> Fit:
    learner = import_module(f"textcat.learners.{options.method}")
    fit: Fit = learner.fit(features, targets, options, context)
    return fit

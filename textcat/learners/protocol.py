"""What every learner is given and gives back, and running the one that the options name.

A learner is a module here, named after its method, with one function:

    fit(features, targets, options, context) -> Fit
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import NamedTuple

from textcat.data.corpus import RowId
from textcat.data.labels import LabelSet
from textcat.features.latent import latent_components, rank_warnings
from textcat.features.matrix import Features
from textcat.options.methods import LearnerOptions
from textcat.predictors.linear import Linear
from textcat.predictors.projected import Projected
from textcat.predictors.protocol import Predictor
from textcat.runtime.arrays import Array, Sparse, as_dense


@dataclass(frozen=True)
class Targets:
    matrix: Sparse
    """documents × labels, with a 1 for each label that a document has."""
    weights: Array
    ids: Sequence[RowId]
    labels: LabelSet = field(default_factory=LabelSet)

    @property
    def multi_label(self) -> bool:
        return self.labels.multi_label

    def members(self, *, as_shares: bool = False) -> Sparse:
        """labels × documents: each document's weight, or its share of all, under its labels."""
        weights = self.weights / self.weights.sum() if as_shares else self.weights
        return self.matrix.T.multiply(weights).tocsr()


class LabelSums(NamedTuple):
    """All that some learners need of the documents. Each item adds up over parts of them."""

    vectors: Sparse
    """labels × terms: the weighted sum of each label's documents."""
    total: Array
    """The weighted sum of all documents."""
    weights: Array
    """The weight of each label's documents."""
    weight: float

    @classmethod
    def of(cls, features: Features, targets: Targets) -> "LabelSums":
        weights = targets.weights
        vectors = features.summed_by(targets.members())
        return cls(vectors, features.summed_by(weights), weights @ targets.matrix, weights.sum())


@dataclass(frozen=True)
class Context:
    seed: int = 0
    threads: int = 1
    progress: Callable[[float], None] = lambda _done: None
    """Takes the share done. It raises when the work is cancelled."""
    normalised: bool = True
    """Whether the features scale each text to length 1."""

    def between(self, start: float, end: float) -> "Context":
        """Return a context whose progress, from 0 to 1, maps to `start` to `end` of this one's."""
        return replace(self, progress=lambda done: self.progress(start + done * (end - start)))


@dataclass(frozen=True)
class Fit:
    predictor: Linear | Predictor
    warnings: Sequence[str] = ()
    gives_log_odds: bool = False
    """Whether the scores are log-probabilities up to a constant (multi-label: logits)."""
    boundary: float = 0.0
    """The score above which a label applies, for a multi-label model that is not calibrated."""
    diagnostics: Mapping[str, float | int | bool] = field(default_factory=dict)
    """What the fit found out, such as `iterations` and `converged`. The model keeps it."""

    def after_passes(self, passes: int, converged: bool, mend: str) -> "Fit":
        """Return this fit with the solver's diagnostics, and a warning if it did not converge.

        The warning ends with the advice `mend`.
        """
        warning = f"The solver stopped after {passes} passes without converging. {mend}"
        warnings = self.warnings if converged else [*self.warnings, warning]
        diagnostics = {"iterations": passes, "converged": converged, **self.diagnostics}
        return replace(self, warnings=warnings, diagnostics=diagnostics)


def learn(features: Features, targets: Targets, options: LearnerOptions, context: Context) -> Fit:
    learner = import_module(f"textcat.learners.{options.method}")
    fit: Fit = learner.fit(features, targets, options, context)
    return fit


def learn_latent(
    features: Features, targets: Targets, options: LearnerOptions, context: Context, dimensions: int
) -> Fit:
    """Fit the learner on latent dimensions, and return a fit whose predictor takes terms."""
    first_half = context.between(0, 0.5).progress
    components = latent_components(features, dimensions, context.seed, first_half)
    latent = Features.of_dense(features.times(components))
    fit = learn(latent, targets, options, context.between(0.5, 1))
    inner = fit.predictor
    predictor = (
        Linear(components @ as_dense(inner.weights), inner.intercept)
        if isinstance(inner, Linear)
        else Projected(components, inner)
    )
    warnings = [*rank_warnings(components, dimensions), *fit.warnings]
    return replace(fit, predictor=predictor, warnings=warnings)

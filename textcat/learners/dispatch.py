"""Running the learner that the options name, on terms or on latent dimensions."""

from dataclasses import replace
from importlib import import_module

from textcat.features.latent import latent_components, rank_warnings
from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods import LearnerOptions
from textcat.predictors.linear import Linear
from textcat.predictors.projected import Projected
from textcat.runtime.arrays import as_dense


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

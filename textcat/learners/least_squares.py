"""Ridge regression on one-hot targets, with a free intercept.

    minimise  ‖XW + 1bᵀ − Y‖² + λ‖W‖²

Scores sum to 1 but are no probabilities: they can be negative.
"""

from textcat.features.blocks import Features
from textcat.learners.dual import fit_dual
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.regression import LeastSquaresOptions
from textcat.solvers.dual_steps import SQUARED


def fit(
    features: Features, targets: Targets, options: LeastSquaresOptions, context: Context
) -> Fit:
    return fit_dual(features, targets, context, SQUARED, options.l2_penalty)

"""Multinomial logistic regression, with a free intercept.

    minimise  −Σ_i ln softmax(Wᵀx_i + b)[y_i] + λ‖W‖²

With several labels to a text, each label has a sigmoid of its own instead.
"""

from textcat.features.blocks import Features
from textcat.learners.dual import fit_dual
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.logistic import LogisticOptions
from textcat.solvers.dual_steps import SIGMOID, SOFTMAX


def fit(features: Features, targets: Targets, options: LogisticOptions, context: Context) -> Fit:
    loss = SIGMOID if targets.multi_label else SOFTMAX
    return fit_dual(features, targets, context, loss, options.l2_penalty)

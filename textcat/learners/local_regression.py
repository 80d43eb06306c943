"""Ridge regression on one-hot targets, fitted anew to the k nearest documents of each text.

It minimises Σ κ‖y − Wᵀx − b‖² + λ‖W‖², where κ = exp(−d²/2h²) and h is `bandwidth`. Atkeson, Moore
and Schaal, "Locally weighted learning", 1997.

Cost: a search, and a k × k linear system, for each query.
"""

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.learners.storing import fit_local
from textcat.options.methods.neighbors import LocalRegressionOptions
from textcat.predictors.local_rules import Regression


def fit(
    features: Features, targets: Targets, options: LocalRegressionOptions, context: Context
) -> Fit:
    rule = Regression(options.bandwidth, options.l2_penalty)
    return fit_local(features, targets, rule, options.k)

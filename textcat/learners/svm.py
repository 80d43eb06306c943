"""A linear support vector machine for each label against the rest.

    minimise  Σ_i max(0, 1 − t_i (wᵀx_i + b))² + λ(‖w‖² + b²),   t = ±1

Cost: O(non-zeros × labels) for each of about ten passes. Hsieh et al. 2008.
"""

from textcat.features.blocks import Features
from textcat.learners.dual import fit_dual
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.machines import SvmOptions
from textcat.solvers.dual_steps import SQUARED_HINGE


def fit(features: Features, targets: Targets, options: SvmOptions, context: Context) -> Fit:
    return fit_dual(features, targets, context, SQUARED_HINGE, options.l2_penalty)

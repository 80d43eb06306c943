"""A linear support vector machine, by default one for each label against the rest.

    minimise  Σ_i max(0, 1 − t_i (wᵀx_i + b))² + λ(‖w‖² + b²),   t = ±1

In Kesler's construction the loss is on the right label's lead over each rival (Weston and Watkins
1999). Cost: O(non-zeros × labels) for each of about ten passes. Hsieh et al. 2008.
"""

import math
from functools import partial

from textcat.features.matrix import Features
from textcat.learners.linear import fit_dual
from textcat.learners.one_vs_one import fit_pairs
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.machines import SvmOptions
from textcat.solvers.dual_steps import RIVAL_HINGE, SQUARED_HINGE


def fit(features: Features, targets: Targets, options: SvmOptions, context: Context) -> Fit:
    loss = RIVAL_HINGE if options.multiclass == "kesler" else SQUARED_HINGE
    machine = partial(fit_dual, loss=loss, penalty=options.l2_penalty)
    if options.multiclass != "one_vs_one":
        return machine(features, targets, context)
    pairs = math.comb(targets.matrix.shape[1], 2)
    return fit_pairs(partial(machine, problems=pairs), features, targets, context)

"""What the perceptron and online relaxation share: an update of the weights for each mistake."""

from collections.abc import Callable

from textcat.features.matrix import Features
from textcat.learners.linear import fit_in_blocks
from textcat.learners.one_vs_one import fit_pairs
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.machines import Multiclass
from textcat.runtime.arrays import Sparse
from textcat.solvers.dual_descent import Solution
from textcat.solvers.mistake_driven import UpdateRule, solve


def fit_mistake_driven(
    features: Features,
    targets: Targets,
    context: Context,
    rule: UpdateRule,
    multiclass: Multiclass,
    mend: str,
) -> Fit:
    def machine(features: Features, targets: Targets, context: Context) -> Fit:
        def solve_block(block: Sparse, progress: Callable[[float], None]) -> Solution:
            weights, seed = targets.weights, context.seed
            return solve(features, block, weights, rule, seed=seed, progress=progress)

        return fit_in_blocks(features, targets, context, solve_block, mend, rule.kesler)

    if multiclass == "one_vs_one":
        return fit_pairs(machine, features, targets, context)
    return machine(features, targets, context)

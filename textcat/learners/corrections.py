"""What the perceptron and online relaxation share: a rule of correction, for any multiclass."""

from collections.abc import Callable

from textcat.arrays import Sparse
from textcat.features.blocks import Features
from textcat.learners.label_blocks import fit_in_blocks
from textcat.learners.one_vs_one import fit_pairs
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.machines import Multiclass
from textcat.solvers.corrections import Rule, solve
from textcat.solvers.dual_descent import Solution


def fit_by_corrections(
    features: Features,
    targets: Targets,
    context: Context,
    rule: Rule,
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

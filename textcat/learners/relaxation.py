"""Margin relaxation: each text that falls short of the margin draws the weights towards it.

    J = Σ_i max(0, m − t_i wᵀa_i)² / ‖a_i‖²,   a = (x, 1),   t = ±1

`batch` minimises J + λ‖w‖², which is an SVM with weighted rows. `online` moves w just far enough
to give one text its margin, text after text. Either way w is proportional to m, so the margin sets
the scale of the scores and not their order.

Cost: O(non-zeros × labels) for each pass. Agmon 1954; Motzkin and Schoenberg 1954.
"""

from dataclasses import replace

from textcat.features.matrix import Features
from textcat.learners import svm
from textcat.learners.mistake_driven import fit_mistake_driven
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.machines import RelaxationOptions, SvmOptions
from textcat.predictors.linear import Linear
from textcat.predictors.pairwise import Pairwise
from textcat.solvers.mistake_driven import UpdateRule


def fit(features: Features, targets: Targets, options: RelaxationOptions, context: Context) -> Fit:
    if options.l2_penalty is None:
        rule = UpdateRule("online", options.margin, options.multiclass == "kesler")
        return fit_mistake_driven(
            features, targets, context, rule, options.multiclass, "Use variant='batch'."
        )
    # Each of Kesler's vectors holds a twice.
    squared_norms = (features.squared_norms() + 1) * (2 if options.multiclass == "kesler" else 1)
    weighted = replace(targets, weights=targets.weights / squared_norms)
    machine = SvmOptions(l2_penalty=options.l2_penalty, multiclass=options.multiclass)
    unit = svm.fit(features, weighted, machine, context)
    assert isinstance(unit.predictor, Linear | Pairwise)
    return replace(unit, predictor=_scaled(unit.predictor, options.margin))


def _scaled(predictor: Linear | Pairwise, factor: float) -> Linear | Pairwise:
    linear = predictor if isinstance(predictor, Linear) else predictor.machines
    scaled = Linear(linear.weights * factor, linear.intercept * factor)
    return scaled if isinstance(predictor, Linear) else replace(predictor, machines=scaled)

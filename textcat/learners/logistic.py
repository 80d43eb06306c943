"""Multinomial logistic regression, with a free intercept.

    minimise  −Σ_i ln softmax(Wᵀx_i + b)[y_i] + λ‖W‖² + λ₁‖W‖₁

With several labels to a text, each label has a sigmoid of its own instead. All solvers seek the
same optimum, and one pass of any costs O(non-zeros × labels). `coordinate_descent` and `sgd`
take about ten passes, and the batch solvers up to some hundreds. Only `proximal` can take λ₁.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.learners.linear import fit_dual
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.logistic import LogisticOptions
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array
from textcat.runtime.memory import require_memory
from textcat.solvers.dual_steps import SIGMOID, SOFTMAX
from textcat.solvers.first_order import gradient_descent, proximal
from textcat.solvers.log_loss import LogLoss
from textcat.solvers.objective import Stopping
from textcat.solvers.second_order import lbfgs, newton
from textcat.solvers.stochastic_descent import sgd

_COPIES_OF_SCORES = 4


class _Solver(NamedTuple):
    minimise: Callable[..., Array]
    most_iterations: int
    copies_of_weights: int
    least_tolerance: float = 0.0


_SOLVERS = {
    "gradient_descent": _Solver(gradient_descent, 1000, copies_of_weights=9),
    "newton": _Solver(newton, 50, copies_of_weights=14),
    "lbfgs": _Solver(lbfgs, 500, copies_of_weights=60),
    "proximal": _Solver(proximal, 1000, copies_of_weights=10),
    "sgd": _Solver(sgd, 200, copies_of_weights=7, least_tolerance=0.01),
}


def fit(features: Features, targets: Targets, options: LogisticOptions, context: Context) -> Fit:
    if options.solver != "coordinate_descent":
        return _fit_primal(features, targets, options, context)
    loss = SIGMOID if targets.multi_label else SOFTMAX
    return fit_dual(features, targets, context, loss, options.l2_penalty)


def _fit_primal(
    features: Features, targets: Targets, options: LogisticOptions, context: Context
) -> Fit:
    (documents, terms), labels = features.shape, targets.matrix.shape[1]
    solver = _SOLVERS[options.solver]
    rows = solver.copies_of_weights * terms + _COPIES_OF_SCORES * documents
    require_memory(
        features.dtype.itemsize * rows * labels,
        f"Fitting {labels:,} labels on {terms:,} terms with solver={options.solver!r}",
        "Lower max_terms, or use solver='coordinate_descent' with no l1_penalty.",
    )
    loss = LogLoss(
        features,
        targets.matrix,
        targets.weights,
        multi_label=targets.multi_label,
        l2_penalty=options.l2_penalty,
        l1_penalty=options.l1_penalty,
    )
    stopping = Stopping.of(loss, solver.most_iterations, context.progress, solver.least_tolerance)
    minimise = partial(sgd, seed=context.seed) if options.solver == "sgd" else solver.minimise
    weights, intercept = loss.model(
        loss.start() if stopping.converged else minimise(loss, stopping)
    )
    diagnostics = {"iterations": stopping.iterations, "converged": stopping.converged}
    warnings = [] if stopping.converged else [_stopped_early(options, stopping.iterations)]
    if options.l1_penalty:
        weights = sparse.csr_array(weights)
        used = int(np.count_nonzero(np.diff(weights.indptr)))
        diagnostics |= {"nonzero_weights": weights.nnz, "terms_used": used}
        if not used:
            warnings.append("Every weight is 0, so all texts get one answer. Lower l1_penalty.")
    return Fit(Linear(weights, intercept), warnings, gives_log_odds=True, diagnostics=diagnostics)


def _stopped_early(options: LogisticOptions, iterations: int) -> str:
    mend = (
        "Raise l1_penalty, or add an l2_penalty."
        if options.l1_penalty
        else "Use solver='coordinate_descent', or raise l2_penalty."
    )
    return (
        f"The solver {options.solver} stopped after {iterations} iterations "
        f"without converging. {mend}"
    )

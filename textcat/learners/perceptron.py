"""The perceptron, which learns only from its mistakes.

    when  t_i wᵀa_i ≤ 0,  add  t_i a_i  to w,   a = (x, 1),   t = ±1

`online` updates for each mistake, and `averaged` gives the mean of all the weights that this
goes through. `batch` adds up a pass's updates before it applies them. `dual` counts each text's
mistakes α_i and scores Σ α_i t_i (k(x_i, x) + 1), which is `online` under the linear kernel.

Cost: O(non-zeros × labels) for each pass; `dual` takes O(non-zeros) for each mistaken text.
Rosenblatt 1958; Aizerman et al. 1964; Freund and Schapire 1999.
"""

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.learners.mistake_driven import fit_mistake_driven
from textcat.learners.protocol import Context, Fit, Targets
from textcat.learners.storing import expanded_size
from textcat.options.methods.machines import PerceptronOptions
from textcat.predictors.kernel import Basis, KernelMachine
from textcat.predictors.linear import Linear
from textcat.predictors.similarity import Similarity
from textcat.runtime.arrays import Array
from textcat.runtime.memory import require_memory
from textcat.solvers import dual_perceptron
from textcat.solvers.mistake_driven import UpdateRule

_BYTES_PER_VALUE = 24  # of the rows, their scores or a batch of the kernel, with copies
_MEND = "The labels may overlap: use variant='averaged', or method='svm'."


def fit(features: Features, targets: Targets, options: PerceptronOptions, context: Context) -> Fit:
    if options.variant == "dual":
        return _fit_kernel(features, targets, options, context)
    rule = UpdateRule(options.variant, 0.0, options.multiclass == "kesler")
    return fit_mistake_driven(features, targets, context, rule, options.multiclass, _MEND)


def _fit_kernel(
    features: Features, targets: Targets, options: PerceptronOptions, context: Context
) -> Fit:
    documents, labels = targets.matrix.shape
    values = expanded_size(features) + documents * (labels + dual_perceptron.BATCH)
    require_memory(
        _BYTES_PER_VALUE * values,
        f"A dual perceptron on {documents:,} texts and {labels:,} labels",
        "Use variant='averaged'.",
    )
    rows = features.expanded()
    similarity = Similarity(options.kernel, options.gamma, options.degree)
    everything = Basis.of(rows, similarity)

    def among(numbers: Array) -> Array:
        batch, squares = rows[numbers], everything.squares[numbers]
        return similarity.between((batch @ batch.T).toarray(), squares, squares)

    alphas, intercept, epochs, converged = dual_perceptron.solve(
        among,
        lambda numbers: everything.similarities(rows[numbers]),
        targets.matrix,
        targets.weights,
        options.multiclass == "kesler",
        seed=context.seed,
        progress=context.progress,
    )
    mistaken = np.flatnonzero(alphas.any(axis=1))
    machine = KernelMachine(
        Basis.of(rows[mistaken], similarity),
        Linear.compact(sparse.csr_array(alphas[mistaken], dtype=features.dtype), intercept),
        targets.matrix[mistaken],
        [targets.ids[row] for row in mistaken.tolist()],
    )
    return Fit(machine).after_passes(epochs, converged, _MEND)

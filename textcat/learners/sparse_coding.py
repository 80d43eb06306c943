"""Each text as a sparse sum of its k nearest documents; the label that rebuilds it best wins.

In the kernel's space, the code θ minimises ‖x − Σ θᵢxᵢ‖² + μ‖θ‖₁, where μ is `l1_penalty`. A
label's score is what its documents alone take off the residual, as a share of what all take off.
Wright and others, "Robust face recognition via sparse representation", 2009.

Cost: a search, and coordinate descent on a k × k matrix, for each query.
"""

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.learners.storing import fit_local
from textcat.options.methods.neighbors import SparseCodingOptions
from textcat.predictors.local_rules import SparseCode
from textcat.predictors.similarity import Similarity


def fit(
    features: Features, targets: Targets, options: SparseCodingOptions, context: Context
) -> Fit:
    similarity = Similarity(options.kernel, options.gamma, options.degree)
    return fit_local(features, targets, SparseCode(similarity, options.l1_penalty), options.k)

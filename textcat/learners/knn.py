"""The k nearest training documents by cosine, found exactly.

The model holds the training documents' term vectors and ids, though not their texts.
"""

from textcat.features.blocks import Features, unit_rows
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.neighbors import KnnOptions
from textcat.predictors.neighbors import Neighbors
from textcat.predictors.search import Index


def fit(features: Features, targets: Targets, options: KnnOptions, context: Context) -> Fit:
    k = min(options.k, features.shape[0])
    index = Index.of(unit_rows(features.expanded()))
    weights = (targets.weights / targets.weights.max()).astype(features.dtype)
    warnings = [f"k is reduced from {options.k} to {k}, the number of texts."] * (k < options.k)
    predictor = Neighbors(index, targets.matrix, weights, targets.ids, k, options.vote)
    return Fit(predictor, warnings, boundary=0.5)

"""Rocchio's classifier: the cosine to the sum of each label's documents.

Cost: one sparse product. The prototypes stay sparse where that is the smaller form.
"""

import numpy as np

from textcat.features.blocks import Features, unit_rows
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.prototypes import RocchioOptions
from textcat.predictors.linear import Linear


def fit(features: Features, targets: Targets, options: RocchioOptions, context: Context) -> Fit:
    members = targets.matrix.T.multiply(targets.weights).tocsr().astype(features.dtype)
    prototypes = unit_rows(features.summed_by(members)).T.tocsr()
    return Fit(Linear.compact(prototypes, np.zeros(members.shape[0])), boundary=0.5)

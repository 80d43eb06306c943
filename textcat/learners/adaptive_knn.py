"""Nearest neighbours under a metric that adapts to the labels around each text (DANN).

From the nearest 50 documents, or 4k if that is more, take the covariances within labels, W, and
between them, B. Rank those documents again by the metric W⁻¹BW⁻¹ + W⁻¹, which stretches the
directions in which the label changes, and let the first k vote by their cosines. `l2_penalty` is
added to the scatter within labels, which on text is always singular. Hastie and Tibshirani,
"Discriminant adaptive nearest neighbor classification", 1996.

Cost: a search, and a linear system of the neighbourhood's size, for each query.
"""

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.learners.storing import fit_local
from textcat.options.methods.neighbors import AdaptiveKnnOptions
from textcat.predictors.local_rules import AdaptiveVote

_FEWEST_CANDIDATES, _CANDIDATES_PER_VOTER = 50, 4


def fit(features: Features, targets: Targets, options: AdaptiveKnnOptions, context: Context) -> Fit:
    candidates = max(_FEWEST_CANDIDATES, _CANDIDATES_PER_VOTER * options.k)
    rule = AdaptiveVote(options.k, options.l2_penalty)
    return fit_local(features, targets, rule, options.k, candidates)

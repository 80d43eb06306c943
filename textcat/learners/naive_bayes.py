"""Naive Bayes: each label draws its terms independently, from a distribution of its own.

    multinomial:  ln π_k + Σ_t x_t ln θ_kt,   θ_kt = (N_kt + α) / (N_k + αd)
    complement:   ln π_k − Σ_t x_t ln θ'_kt,  θ' being θ of the texts without label k

N_kt is the total of term t in label k. The complement (Rennie et al. 2003) estimates every label
from about as much text, which helps where their sizes differ. With several labels to a text, the
score is the log-odds of θ against θ'.

Cost: one sparse product. Smoothing gives every term a weight for every label, but those weights
are a sparse matrix plus one offset for each term and for each label.
"""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from textcat.data.labels import LabelSet
from textcat.errors import OptionError
from textcat.features.matrix import Features
from textcat.learners.priors import log_priors
from textcat.learners.protocol import Context, Fit, LabelSums, Targets
from textcat.options.methods.densities import NaiveBayesOptions
from textcat.predictors.linear import Linear
from textcat.predictors.offset import Offset
from textcat.runtime.arrays import Array, Sparse

_DENSE_WEIGHTS = 20_000_000  # up to here, the fused path's speed is worth the larger file


def fit(features: Features, targets: Targets, options: NaiveBayesOptions, context: Context) -> Fit:
    if features.dense is not None:
        raise OptionError(
            "naive_bayes counts terms, and cannot use dense features, which can be negative. "
            "Use method='gaussian'."
        )
    sums = LabelSums.of(features, targets)
    context.progress(0.5)
    return from_sums(sums, targets.labels, options, features.dtype)


def from_sums(
    sums: LabelSums, label_set: LabelSet, options: NaiveBayesOptions, dtype: DTypeLike
) -> Fit:
    intercept = log_priors(sums.weights / sums.weight, label_set, options.priors)
    counts, multi_label = sparse.csr_array(sums.vectors.T), label_set.multi_label
    (terms, labels), smoothing = counts.shape, options.smoothing
    totals, sizes = sums.total, counts.sum(axis=0)
    is_complement = options.variant == "complement"

    weights, by_label = counts.copy(), np.zeros(labels)
    weights.data[:] = 0
    if multi_label or not is_complement:
        weights.data += np.log1p(counts.data / smoothing)
        by_label -= np.log(sizes + smoothing * terms)
    if multi_label or is_complement:
        weights.data += _rarity_elsewhere(counts, totals, smoothing)
        by_label += np.log((totals.sum() - sizes).clip(0) + smoothing * terms)

    is_seen = sums.weights > 0
    if multi_label:
        by_term = -np.log1p(totals / smoothing)
        by_label[~is_seen] = 0
    else:  # Only differences between labels count, so a weight is told against the average label's.
        by_label[~is_seen] = by_label[is_seen].min()
        by_term, by_label = -weights.sum(axis=1) / labels, by_label - by_label.mean()

    linear = Linear(weights.astype(dtype), intercept)
    offset = Offset(linear, by_term.astype(dtype), by_label.astype(dtype))
    predictor = offset.dense() if terms * labels <= _DENSE_WEIGHTS else offset
    return Fit(predictor, gives_log_odds=multi_label or not is_complement)


def _rarity_elsewhere(counts: Sparse, totals: Array, smoothing: float) -> Array:
    """ln (N_t + α) / (N_t − N_kt + α), for each stored N_kt."""
    elsewhere = (np.repeat(totals, np.diff(counts.indptr)) - counts.data).clip(0)
    rarity: Array = np.log1p(counts.data / (elsewhere + smoothing))
    return rarity

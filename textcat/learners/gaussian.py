"""Bayes' rule with a normal distribution for each label.

    score_k = ln π_k − ½ ln|Σ_k| − ½ (x − μ_k)ᵀ Σ_k⁻¹ (x − μ_k),   Σ_k = (1 − γ) S_k + γσ²I

S_k is the sample covariance in the form that `covariance` names, and σ² is the pooled variance of
a term. Scores are centred on the average label's. With several labels to a text, each is the
log-odds against the texts without the label (Duda, Hart and Stork 2001, section 2.6).

Cost: a few products with X. A shared covariance takes one fit of least squares, and a full one
inverts a matrix of latent dimensions for each label.
"""

import numpy as np

from textcat.features.matrix import Features
from textcat.learners.discriminant import fit_shared
from textcat.learners.moments import Moments
from textcat.learners.priors import log_priors
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.densities import GaussianOptions
from textcat.predictors.linear import Linear
from textcat.predictors.quadratic import Quadratic, in_pieces, squared
from textcat.runtime.arrays import Array, as_dense
from textcat.runtime.memory import require_memory

_BYTES_PER_WEIGHT = 40  # five float64 arrays of that size are alive at the peak


def fit(features: Features, targets: Targets, options: GaussianOptions, context: Context) -> Fit:
    _require_memory(features, targets, options)
    shares = targets.weights @ targets.matrix / targets.weights.sum()
    priors = log_priors(shares, targets.labels, options.priors)
    moments = Moments.of(features, targets)
    context.progress(0.1)
    if options.covariance == "shared":
        return fit_shared(features, targets, moments, priors, options, context.between(0.1, 1))

    if options.covariance == "full":
        precisions = _full_precisions(features, moments, options.gamma, context.between(0.1, 1))
        weights = np.einsum("kst,kt->ks", precisions, moments.means)
        log_determinants = np.linalg.slogdet(precisions).logabsdet
    else:
        precisions = 1 / _variances(features, moments, options, context.between(0.1, 1))
        weights = precisions.reshape(len(precisions), -1) * moments.means
        log_determinants = features.shape[1] * np.log(precisions).reshape(len(weights), -1).mean(1)
    intercept = (log_determinants - np.einsum("kt,kt->k", weights, moments.means)) / 2

    weights = moments.contrast(weights).T.astype(features.dtype, order="C")
    linear = Linear(weights, moments.contrast(intercept) + priors)
    if options.covariance == "isotropic":
        return Fit(linear, gives_log_odds=True)
    curvature = moments.contrast(precisions / -2)
    curvature = curvature.T if options.covariance == "diagonal" else curvature
    return Fit(Quadratic(linear, curvature.astype(features.dtype, order="C")), gives_log_odds=True)


def _variances(
    features: Features, moments: Moments, options: GaussianOptions, context: Context
) -> Array:
    """Return the shrunk variances: one for each group, or groups × terms if diagonal."""
    if options.covariance == "isotropic":
        return np.full(len(moments.sizes), moments.pooled)
    variances = moments.variances
    if options.covariance == "diagonal":
        variances = -np.square(moments.means)
        for rows in in_pieces(features):
            variances += moments.shares[:, rows] @ squared(features.take(rows))
            context.progress(rows.start / features.shape[0])
    shrunk: Array = (1 - options.gamma) * variances.clip(0) + options.gamma * moments.pooled
    return shrunk


def _full_precisions(features: Features, moments: Moments, gamma: float, context: Context) -> Array:
    x, (groups, dimensions) = as_dense(features.expanded()), moments.means.shape
    floor = gamma * moments.pooled * np.eye(dimensions)
    precisions = np.empty((groups, dimensions, dimensions))
    for group, (shares, mean) in enumerate(zip(moments.shares, moments.means, strict=True)):
        residuals = (x[shares > 0] - mean) * np.sqrt(shares[shares > 0])[:, None]
        precisions[group] = np.linalg.inv((1 - gamma) * (residuals.T @ residuals) + floor)
        context.progress(group / groups)
    return precisions


def _require_memory(features: Features, targets: Targets, options: GaussianOptions) -> None:
    (documents, terms), labels = features.shape, targets.matrix.shape[1]
    for_each_group = terms + documents + labels + terms**2 * (options.covariance == "full")
    require_memory(
        _BYTES_PER_WEIGHT * labels * (1 + targets.multi_label) * for_each_group,
        f"Fitting normal distributions to {labels:,} labels in {terms:,} dimensions",
        "Lower svd or max_terms, or use method='naive_bayes'.",
    )

"""Linear discriminant analysis, without a terms × terms matrix.

With Σ = (1 − γ)S_W/n + γσ²I, the weights Σ⁻¹(μ_k − μ) span the same subspace as those of ridge
regression on one-hot targets with λ = nγσ²/(1 − γ) (Hastie, Buja and Tibshirani 1995). So the dual
descent finds that subspace, and Σ is formed and inverted inside it. A solver that stops short thus
still gives an exact discriminant, in a slightly different subspace.
"""

import numpy as np
from scipy import linalg

from textcat.features.matrix import Features
from textcat.learners.moments import Moments
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.densities import GaussianOptions
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array
from textcat.solvers.dual_descent import solve
from textcat.solvers.dual_steps import SQUARED

_SEPARATION_KEPT = 0.95
_ROUNDING = 1e-11  # of the largest variance


def fit_shared(
    features: Features,
    targets: Targets,
    moments: Moments,
    priors: Array,
    options: GaussianOptions,
    context: Context,
) -> Fit:
    gamma, shares = options.gamma, targets.weights / targets.weights.sum()
    floor = gamma * moments.pooled
    solution, diagnostics = None, dict[str, float]()
    if gamma == 1:
        basis = moments.contrast(moments.means).T
    elif features.direct.shape[1] or targets.multi_label:
        costs = shares * (1 - gamma) / (2 * floor)
        solution = solve(
            features, targets.matrix, costs, SQUARED, seed=context.seed, progress=context.progress
        )
        basis = solution.weights.astype(float)
    else:  # dense features are few enough to keep them all
        basis = np.eye(features.shape[1])

    # A light label's column would otherwise be so short as to pass for rounding error.
    basis /= np.sqrt(np.einsum("tk,tk->k", basis, basis)).clip(1e-100)
    centre = features.summed_by(shares) @ basis
    texts, means = features.times(basis) - centre, moments.means @ basis - centre
    # Σ as it would be if all groups had one mean. Each group's pull is then taken away from it.
    total = (1 - gamma) * (texts.T * shares @ texts) + floor * (basis.T @ basis)
    pulls = means * np.sqrt((1 - gamma) * moments.sizes / targets.weights.sum())[:, None]
    if targets.multi_label:
        weights = means * _own_precisions(total, pulls)
    else:
        whitening = _whitening(total - pulls.T @ pulls)
        if options.variant == "fisher":
            whitening = whitening @ _leading(means @ whitening, moments.sizes, options.directions)
            diagnostics["directions"] = whitening.shape[1]
        weights = means @ whitening @ whitening.T
    intercept = moments.contrast(-np.sum(weights * (means / 2 + centre), axis=1)) + priors
    linear = Linear((basis @ moments.contrast(weights).T).astype(features.dtype), intercept)
    fit = Fit(linear, gives_log_odds=True, diagnostics=diagnostics)
    if solution is None:
        return fit
    return fit.after_passes(solution.epochs, solution.converged, "Raise gamma.")


def _whitening(covariance: Array) -> Array:
    """Return V with VᵀΣV = I. The basis may repeat a direction, so Σ may be singular."""
    variances, axes = linalg.eigh(covariance)
    kept = variances > _ROUNDING * abs(variances[-1])
    whitening: Array = axes[:, kept] / np.sqrt(variances[kept])
    return whitening


def _leading(means: Array, sizes: Array, count: int | None) -> Array:
    """Return Fisher's directions: the principal axes of the centred, whitened means."""
    _, spreads, axes = linalg.svd(means * np.sqrt(sizes)[:, None], full_matrices=False)
    separation = np.cumsum(spreads**2)
    enough = 1 + np.count_nonzero(separation < _SEPARATION_KEPT * separation.max(initial=0))
    leading: Array = axes[: min(count or enough, len(sizes) - 1)].T
    return leading


def _own_precisions(total: Array, pulls: Array) -> Array:
    """Return the precisions for a multi-label model, groups × labels.

    Each label's two groups are told apart along its own direction alone.
    """
    own = np.tile(np.eye(len(total)), (2, 1))
    variances = total.diagonal() - np.sum(own * pulls**2, axis=0)
    precisions: Array = own / np.where(variances > 0, variances, np.inf)
    return precisions

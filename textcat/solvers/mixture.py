"""A mixture of spherical Gaussians, by expectation-maximisation (Dempster et al. 1977).

Variances are held at a floor, not raised by it. Each step is then an exact maximum under that
constraint, so the likelihood never falls.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from textcat.runtime.arrays import Array

_MOST_ITERATIONS = 500
_TOLERANCE = 1e-3  # in the mean log-likelihood
_FADED = 1e-12  # the share below which a component is dropped


@dataclass(frozen=True)
class Mixture:
    shares: Array
    means: Array
    """components × dimensions"""
    variances: Array

    def as_quadratic(self) -> tuple[Array, Array, Array]:
        """W, b and c, for which ln(share × density) of each component is xW + b + c‖x‖²."""
        normalisers = self.means.shape[1] * np.log(2 * np.pi * self.variances)
        offsets = np.square(self.means).sum(axis=1) / self.variances
        intercept = np.log(self.shares) - (normalisers + offsets) / 2
        return self.means.T / self.variances, intercept, -0.5 / self.variances


@dataclass(frozen=True)
class Estimate:
    mixture: Mixture
    objectives: list[float]
    """The mean log-likelihood after each iteration."""
    converged: bool


def fit_mixture(
    points: Array,
    weights: Array,
    assignment: Array,
    floor: float,
    progress: Callable[[float], None] = lambda _: None,
) -> Estimate:
    """Return the mixture that EM reaches from the clusters in `assignment`."""
    weights, squares = weights / weights.sum(), np.square(points).sum(axis=1)
    responsibilities = np.eye(assignment.max() + 1)[assignment]
    objectives: list[float] = []
    converged = False
    while not converged and len(objectives) < _MOST_ITERATIONS:
        progress(len(objectives) / _MOST_ITERATIONS)
        mixture = _maximise(points, squares, responsibilities * weights[:, None], floor)
        slopes, intercept, curvatures = mixture.as_quadratic()
        joint = points @ slopes + intercept + np.outer(squares, curvatures)
        likelihoods = logsumexp(joint, axis=1)
        responsibilities = np.exp(joint - likelihoods[:, None])
        objective = float(weights @ likelihoods)
        converged = bool(objectives) and objective - objectives[-1] < _TOLERANCE
        objectives.append(objective)
    return Estimate(mixture, objectives, converged)


def _maximise(points: Array, squares: Array, masses: Array, floor: float) -> Mixture:
    masses = masses[:, masses.sum(axis=0) > _FADED]
    shares = masses.sum(axis=0)
    means = masses.T @ points / shares[:, None]
    spreads = squares @ masses / shares - np.square(means).sum(axis=1)
    return Mixture(shares, means, np.maximum(spreads / points.shape[1], floor))

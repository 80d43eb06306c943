import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from textcat.solvers.mixture import fit_mixture

POINTS = np.random.default_rng(0).standard_normal((150, 3)) * np.tile([0.3, 1, 3], 50)[:, None]
START = np.digitize(POINTS[:, 0], [-0.3, 0.3])
EVEN = np.ones(len(POINTS))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_agrees_with_scikit_learn():
    estimate = fit_mixture(POINTS, EVEN, START, floor=1e-9)
    clusters = [POINTS[cluster == START] for cluster in range(3)]
    oracle = GaussianMixture(
        3,
        covariance_type="spherical",
        weights_init=np.bincount(START) / len(START),
        means_init=[points.mean(axis=0) for points in clusters],
        precisions_init=[1 / points.var(axis=0).mean() for points in clusters],
        tol=0,
        max_iter=len(estimate.objectives) - 1,
        reg_covar=0,
    ).fit(POINTS)
    np.testing.assert_allclose(estimate.mixture.shares, oracle.weights_)
    np.testing.assert_allclose(estimate.mixture.means, oracle.means_)
    np.testing.assert_allclose(estimate.mixture.variances, oracle.covariances_)
    assert estimate.objectives[-1] == pytest.approx(oracle.score(POINTS))


@pytest.mark.parametrize("floor", [1e-9, 0.5, 2])
def test_the_likelihood_never_falls(floor):
    estimate = fit_mixture(POINTS, EVEN, START, floor)
    assert len(estimate.objectives) > 3
    assert np.diff(estimate.objectives).min() > 0
    assert estimate.mixture.variances.min() >= floor


def test_a_weight_counts_as_copies():
    copies = np.tile([1, 3], 75)
    weighted = fit_mixture(POINTS, copies, START, 0.1)
    repeated = fit_mixture(POINTS.repeat(copies, axis=0), np.ones(300), START.repeat(copies), 0.1)
    np.testing.assert_allclose(weighted.mixture.means, repeated.mixture.means)

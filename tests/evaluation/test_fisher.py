import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from textcat.evaluation.html.maps import fisher_directions


def clouds(count):
    generator = np.random.default_rng(0)
    classes = generator.integers(count, size=90)
    noise = generator.standard_normal((90, 6)) @ generator.standard_normal((6, 6))
    return generator.standard_normal((count, 6))[classes] + noise, classes


def cosines(one, other):
    return np.abs(np.sum(normalize(one) * normalize(other), axis=1))


@pytest.mark.parametrize("count", [2, 4])
def test_agrees_with_scikit_learn(count):
    points, classes = clouds(count)
    oracle = LinearDiscriminantAnalysis(solver="eigen").fit(points, classes)
    directions = fisher_directions(points, classes, shrinkage=0)
    assert directions.shape == (6, count - 1)
    np.testing.assert_allclose(cosines(directions.T, oracle.scalings_.T[: count - 1]), 1)


def test_shrinkage_gives_the_direction_of_ridge_regression():
    points, classes = clouds(2)
    scatter = sum(points[classes == c].var(axis=0).sum() * np.sum(classes == c) for c in (0, 1))
    oracle = Ridge(alpha=0.5 * scatter / 6).fit(points, classes)
    directions = fisher_directions(points, classes, shrinkage=0.5)
    np.testing.assert_allclose(cosines(directions.T, [oracle.coef_]), 1)


def test_single_points_can_be_separated_and_equal_ones_cannot():
    assert fisher_directions(np.eye(3), np.arange(3), 0.1).shape == (3, 2)
    assert fisher_directions(np.ones((4, 3)), np.arange(4) % 2, 0.1).shape == (3, 0)

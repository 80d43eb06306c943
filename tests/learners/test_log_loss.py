"""The objective of logistic regression, and SGD's steps on it."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import log_loss

from textcat.solvers.log_loss import LogLoss
from textcat.solvers.stochastic_descent import Descent

PENALTY, NUDGE = 0.3, 1e-5


def loss_of(toy, truth, multi_label, weights, penalty=PENALTY):
    truth = sparse.csr_array(truth)
    return LogLoss(toy.features, truth, weights, multi_label=multi_label, l2_penalty=penalty)


@pytest.fixture(params=["softmax", "sigmoids"])
def loss(request, toy):
    multi_label = request.param == "sigmoids"
    return loss_of(toy, toy.tags(3) if multi_label else toy.one_hot(3), multi_label, toy.weights)


def random_points(loss, count):
    return np.random.default_rng(0).normal(size=(count, len(loss.start())))


def test_the_value_is_the_mean_log_loss_and_penalty(toy, loss):
    (point,) = random_points(loss, 1)
    weights, intercept = loss.model(point)
    scores, truth = toy.x @ weights + intercept, loss.truth.toarray()
    pairs = [(truth, softmax(scores, axis=1))]
    if loss.multi_label:
        pairs = zip(truth.T, expit(scores).T, strict=True)
    summed = sum(log_loss(y, p, normalize=False, sample_weight=toy.weights) for y, p in pairs)
    expected = (summed + PENALTY * np.square(weights).sum()) / toy.weights.sum()
    assert loss.value(point) == pytest.approx(expected)
    np.testing.assert_allclose(loss.point(weights, intercept), point)


def test_the_gradient_matches_finite_differences(loss):
    (point,) = random_points(loss, 1)
    rises = [
        loss.value(point + step) - loss.value(point - step) for step in NUDGE * np.eye(len(point))
    ]
    gradient = loss.value_and_gradient(point)[1]
    np.testing.assert_allclose(gradient, np.divide(rises, 2 * NUDGE), atol=1e-9)


def test_the_hessian_product_matches_finite_differences(loss):
    point, direction = random_points(loss, 2)
    after, before = (loss.value_and_gradient(point + h * direction)[1] for h in (NUDGE, -NUDGE))
    product = loss.hessian(point)(direction)
    np.testing.assert_allclose(product, (after - before) / (2 * NUDGE), atol=1e-9)


def test_no_curvature_is_too_great_for_the_safe_step(loss):
    start = loss.start()
    hessian = [*map(loss.hessian(0 * start), np.eye(len(start)))]
    assert 0 < np.linalg.eigvalsh(hessian).max() * loss.safe_step() <= 1


def test_huge_scores_do_not_overflow(loss):
    value, gradient = loss.value_and_gradient(1e6 * random_points(loss, 1)[0])
    assert np.isfinite([value, *gradient]).all()


@pytest.mark.parametrize("penalty", [0.1, 2])
@pytest.mark.parametrize("multi_label", [True, False])
def test_sgd_takes_the_steps_of_scikit_learn(toy, penalty, multi_label):
    rows, truth, rate = len(toy.x), toy.one_hot(2), 0.5
    descent = Descent(loss_of(toy, truth, multi_label, np.ones(rows), penalty))
    for _ in range(3):
        descent.visit(np.arange(rows), rate, rate)
    # The difference of a softmax's two columns is one sigmoid, at twice the rate.
    columns = np.array([0, 1] if multi_label else [-1, 1])
    speed = np.abs(columns).sum()
    oracle = SGDClassifier(
        loss="log_loss",
        alpha=2 * penalty / rows / speed,
        learning_rate="constant",
        eta0=rate * speed,
        shuffle=False,
        tol=None,
        max_iter=3,
    ).fit(toy.x, truth[:, 1])
    np.testing.assert_allclose(descent.weights @ columns, oracle.coef_[0], atol=1e-9)
    np.testing.assert_allclose(descent.intercept @ columns, oracle.intercept_[0], atol=1e-9)

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression


def oracle(toy, y, c):
    regression = LogisticRegression(C=c, solver="newton-cg", tol=1e-10)
    return regression.fit(toy.x, y, toy.weights).predict_proba(toy.queries)


@pytest.mark.parametrize(("labels", "penalty"), [(3, 0.5), (3, 0.01), (8, 5.0), (11, 0.05)])
def test_agrees_with_multinomial_logistic_regression(toy, labels, penalty):
    scores = toy.scores("logistic", toy.one_hot(labels), l2_penalty=penalty)
    expected = oracle(toy, toy.classes(labels), 1 / (2 * penalty))
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-5)


def test_two_columns_act_as_one_with_half_the_penalty(toy):
    scores = toy.scores("logistic", toy.one_hot(2), l2_penalty=0.2)
    expected = oracle(toy, toy.classes(2), 1 / 0.2)
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-5)


@pytest.mark.parametrize("penalty", [0.01, 0.5])
def test_multi_label_agrees_with_a_regression_for_each_label(toy, penalty):
    scores = toy.scores("logistic", toy.tags(4), l2_penalty=penalty)
    expected = [oracle(toy, y, 1 / (2 * penalty))[:, 1] for y in toy.tags(4).T]
    np.testing.assert_allclose(expit(scores).T, expected, atol=1e-5)

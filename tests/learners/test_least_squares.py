import numpy as np
import pytest
from sklearn.linear_model import Ridge


def oracle(toy, truth, penalty):
    return Ridge(alpha=penalty).fit(toy.x, truth, toy.weights).predict(toy.queries)


@pytest.mark.parametrize(("labels", "penalty"), [(2, 0.5), (3, 0.05), (8, 5.0), (11, 0.5)])
def test_agrees_with_ridge(toy, labels, penalty):
    truth = toy.one_hot(labels)
    scores = toy.scores("least_squares", truth, l2_penalty=penalty)
    np.testing.assert_allclose(scores, oracle(toy, truth, penalty), atol=1e-6)


def test_multi_label_agrees_with_ridge(toy):
    scores = toy.scores("least_squares", toy.tags(4), l2_penalty=0.5)
    np.testing.assert_allclose(scores, oracle(toy, toy.tags(4), 0.5), atol=1e-6)

import numpy as np
import pytest
from sklearn.svm import LinearSVC


def oracle(toy, truth, penalty):
    machine = LinearSVC(C=1 / (2 * penalty), dual=False, tol=1e-12)
    columns = [machine.fit(toy.x, y, toy.weights).decision_function(toy.queries) for y in truth.T]
    return np.column_stack(columns)


# Kernels take eight labels at a time, so the counts lie below, at and above that.
@pytest.mark.parametrize(("labels", "penalty"), [(2, 0.5), (3, 0.05), (8, 5.0), (11, 0.5)])
def test_agrees_with_linear_svc(toy, labels, penalty):
    truth = toy.one_hot(labels)
    scores = toy.scores("svm", truth, l2_penalty=penalty)
    np.testing.assert_allclose(scores, oracle(toy, truth, penalty), atol=1e-5)


def test_multi_label_agrees_with_linear_svc(toy):
    scores = toy.scores("svm", toy.tags(4), l2_penalty=0.5)
    np.testing.assert_allclose(scores, oracle(toy, toy.tags(4), 0.5), atol=1e-5)

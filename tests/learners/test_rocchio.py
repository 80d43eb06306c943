import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import textcat


def test_agrees_with_the_cosine_to_each_mean(toy):
    truth = toy.one_hot(5)
    means = [np.average(toy.x, axis=0, weights=toy.weights * members) for members in truth.T]
    # The features, not the learner, give a query length 1.
    cosines = toy.scores("rocchio", truth) / np.linalg.norm(toy.queries, axis=1, keepdims=True)
    np.testing.assert_allclose(cosines, cosine_similarity(toy.queries, means), atol=1e-12)


def test_worked_example():
    counts = {"tf": "raw", "idf": "none", "ngrams": 1, "subwords": False}
    model = textcat.train(["red", "apple", "brick"], ["a", "a", "b"], method="rocchio", **counts)
    scores = model.decision_function(["red red red brick brick brick brick"])
    assert scores[0] == pytest.approx([0.6 / np.sqrt(2), 0.8])

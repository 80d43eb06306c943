import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

import textcat


@pytest.mark.parametrize("multi_label", [False, True])
def test_scores_are_those_of_a_weighted_ridge_on_the_neighbours(toy, multi_label):
    truth = toy.tags(4) if multi_label else toy.one_hot(4)
    x, weights = normalize(toy.x), toy.weights / toy.weights.mean()
    found = toy.scores("local_regression", truth, k=35, bandwidth=0.6, l2_penalty=0.1)
    for query, scores in zip(normalize(toy.queries), found, strict=True):
        near = np.argsort(-x @ query)[:35]
        kappa = weights[near] * np.exp(-np.square(x[near] - query).sum(axis=1) / (2 * 0.6**2))
        oracle = Ridge(alpha=0.1).fit(x[near], truth[near], sample_weight=kappa)
        np.testing.assert_allclose(scores, oracle.predict([query])[0], atol=1e-9)


@pytest.mark.parametrize(("bandwidth", "penalty"), [(0.5, 1e9), (0.001, 0.1)])
def test_without_weight_for_a_slope_it_falls_back_to_a_gaussian_vote(toy, bandwidth, penalty):
    truth, options = toy.one_hot(4), {"k": 10, "bandwidth": bandwidth}
    predictor = toy.fit("local_regression", truth, l2_penalty=penalty, **options).predictor
    expected = toy.scores("knn", truth, vote="parzen", **options)
    np.testing.assert_allclose(predictor.scores(toy.query_features), expected, atol=1e-8)
    assert predictor.fallbacks(toy.query_features).all()
    assert not toy.fit("local_regression", truth).predictor.fallbacks(toy.query_features).any()


def test_it_sees_past_a_crowd_that_shares_the_other_words():
    texts = [f"please send my {thing}" for thing in ("parcel", "box", "order", "goods", "refund")]
    options = {"k": 5, "idf": "none", "ngrams": 1, "subwords": False, "calibrate": False}
    answers = [
        textcat.train(texts, list("aaaab"), method=method, **options).predict(["my refund"])
        for method in ("knn", "local_regression")
    ]
    assert answers == [["a"], ["b"]]

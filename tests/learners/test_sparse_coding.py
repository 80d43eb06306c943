import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import normalize

import textcat
from textcat.predictors import gram_lasso


@pytest.mark.parametrize(
    ("kernel", "settings"),
    [("linear", {}), ("rbf", {"gamma": 0.7}), ("polynomial", {"gamma": 0.7, "degree": 3})],
)
def test_scores_follow_the_residuals_of_scikit_learns_lasso(toy, kernel, settings):
    truth, x, weights = toy.one_hot(4), normalize(toy.x), toy.weights / toy.weights.mean()
    found = toy.scores("sparse_coding", truth, k=20, l1_penalty=0.1, kernel=kernel, **settings)
    for query, scores in zip(normalize(toy.queries), found, strict=True):
        near = np.argsort(-x @ query)[:20]
        gram = pairwise_kernels(np.vstack([x[near], query]), metric=kernel, **settings)
        vectors = np.linalg.cholesky(gram)
        # A longer atom needs a smaller coefficient, as if its penalty were divided by its weight.
        atoms, target = vectors[:-1].T * weights[near], vectors[-1]
        lasso = Lasso(alpha=0.1 / (2 * len(target)), fit_intercept=False, tol=1e-12)
        code = lasso.fit(atoms, target).coef_
        gains = [
            target @ target - np.square(target - atoms @ (code * own)).sum()
            for own in (*truth[near].T, 1)
        ]
        np.testing.assert_allclose(scores, np.divide(gains[:-1], gains[-1]), atol=1e-4)


def test_an_empty_code_falls_back_to_the_nearest_neighbour(toy):
    truth = toy.one_hot(4)
    predictor = toy.fit("sparse_coding", truth, l1_penalty=100).predictor
    np.testing.assert_array_equal(
        predictor.scores(toy.query_features), toy.scores("knn", truth, k=1)
    )
    assert predictor.fallbacks(toy.query_features).all()


def test_a_code_that_has_not_settled_is_reported(toy, monkeypatch):
    predictor = toy.fit("sparse_coding", toy.one_hot(4), k=20).predictor
    assert not predictor.fallbacks(toy.query_features).any()
    monkeypatch.setattr(gram_lasso, "MOST_SWEEPS", 2)
    assert predictor.fallbacks(toy.query_features).all()


def test_documents_that_complete_each_other_beat_nearer_ones_that_repeat():
    texts = ["red ripe", "sweet apple", "red ripe sweet wall", "red ripe sweet brick"]
    options = {"k": 4, "idf": "none", "ngrams": 1, "subwords": False, "calibrate": False}
    voting, coding = (
        textcat.train(texts, list("aabb"), **options | method)
        for method in ({"method": "knn"}, {"method": "sparse_coding", "kernel": "linear"})
    )
    assert voting.predict(["red ripe sweet apple"]) == ["b"]
    assert coding.predict(["red ripe sweet apple"]) == ["a"]


def test_an_explanation_names_only_the_documents_in_the_code(support):
    model = textcat.train(support, method="sparse_coding", calibrate=False)
    neighbors = model.classify(support.texts[5], explain=True).explanation.neighbors
    assert [neighbor.id for neighbor in neighbors] == [support.ids[5]]


@pytest.mark.parametrize(
    ("options", "message"), [({"gamma": 2}, "has no gamma"), ({"l1_penalty": 0}, "cannot be 0")]
)
def test_a_senseless_option_is_refused(support, options, message):
    with pytest.raises(textcat.OptionError, match=message):
        textcat.train(support, method="sparse_coding", **{"kernel": "linear"} | options)

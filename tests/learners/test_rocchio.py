import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.metrics.pairwise import cosine_similarity

import textcat
from textcat.solvers import kmeans

COUNTS = {"tf": "raw", "idf": "none", "ngrams": 1, "subwords": False}


def test_agrees_with_the_cosine_to_each_mean(toy):
    truth = toy.one_hot(5)
    means = [np.average(toy.x, axis=0, weights=toy.weights * members) for members in truth.T]
    # The features, not the learner, give a query length 1.
    cosines = toy.scores("rocchio", truth) / np.linalg.norm(toy.queries, axis=1, keepdims=True)
    np.testing.assert_allclose(cosines, cosine_similarity(toy.queries, means), atol=1e-12)


@pytest.mark.parametrize("norm", ["l2", "none"])
def test_worked_example(norm):
    texts, labels = ["red", "apple", "brick"], ["a", "a", "b"]
    model = textcat.train(texts, labels, method="rocchio", norm=norm, **COUNTS)
    scores = model.decision_function(["red red red brick brick brick brick", ""])
    np.testing.assert_allclose(scores, [[0.6 / np.sqrt(2), 0.8], [0, 0]], rtol=1e-6)


def test_a_prototype_for_each_row_gives_the_nearest_rows_cosine(toy):
    truth, cosines = toy.tags(4), cosine_similarity(toy.queries, toy.x)
    expected = np.column_stack([cosines[:, members > 0].max(axis=1) for members in truth.T])
    np.testing.assert_allclose(toy.scores("rocchio", truth, prototypes=99), expected, atol=1e-12)


def test_one_component_is_a_spherical_gaussian(toy):
    truth = toy.one_hot(3)
    means = np.array([np.average(toy.x, axis=0, weights=toy.weights * m) for m in truth.T])
    spreads = np.square(toy.x - truth @ means).mean(axis=1)
    floor = np.average(spreads, weights=toy.weights)
    expected = [
        np.log(np.average(members, weights=toy.weights))
        + multivariate_normal(
            mean, max(floor, np.average(spreads, weights=toy.weights * members))
        ).logpdf(toy.queries)
        for mean, members in zip(means, truth.T, strict=True)
    ]
    np.testing.assert_allclose(toy.scores("rocchio", truth, variant="em").T, expected, atol=1e-9)


@pytest.mark.parametrize("variant", ["kmeans", "em"])
def test_a_label_without_rows_never_wins(toy, variant):
    truth = np.pad(toy.one_hot(3), [(0, 0), (1, 0)])
    assert toy.scores("rocchio", truth, variant=variant, prototypes=2).argmax(axis=1).all()


@pytest.mark.parametrize("options", [{}, {"variant": "em", "svd": 4}])
def test_a_label_of_two_topics_needs_two_prototypes(options):
    texts = ["tennis"] * 5 + ["chess"] * 5 + ["chess opera"] * 10
    labels = ["games"] * 10 + ["music"] * 10
    options = options | COUNTS | {"method": "rocchio", "calibrate": False}
    one, two = (textcat.train(texts, labels, prototypes=count, **options) for count in (1, 2))
    assert one.predict(["chess chess chess chess opera"]) == ["music"]
    assert two.predict(["chess chess chess chess opera"]) == ["games"]


def test_the_winning_prototype_explains():
    texts, labels = ["tennis", "chess club", "opera"], ["games", "games", "music"]
    model = textcat.train(texts, labels, method="rocchio", prototypes=2, **COUNTS)
    explanation = model.classify("chess club tennis", explain=True).explanation
    weights = {term.text: term.weight for term in explanation.terms if term.weight}
    assert weights == pytest.approx({"chess": 6**-0.5, "club": 6**-0.5})
    assert explanation.intercept == pytest.approx(0, abs=1e-6)


def test_stopping_early_is_reported(toy, monkeypatch):
    monkeypatch.setattr(kmeans, "_MOST_ITERATIONS", 1)
    fit = toy.fit("rocchio", toy.one_hot(2), prototypes=3)
    assert fit.diagnostics == {"iterations": 1, "converged": False}
    assert "still moved" in fit.warnings[0]


def test_em_refuses_terms_and_several_labels(support, tagged):
    with pytest.raises(textcat.OptionError, match="needs svd"):
        textcat.train(support, method="rocchio", variant="em", svd=None)
    with pytest.raises(textcat.OptionError, match="Use variant='kmeans'"):
        textcat.train(tagged, method="rocchio", variant="em")

import numpy as np
import pytest
from sklearn.neighbors import NearestCentroid

import textcat

COUNTS = {"tf": "raw", "idf": "none", "ngrams": 1, "subwords": False}


def squared_distances(toy, memberships):
    means = np.array([np.average(toy.x, axis=0, weights=toy.weights * m) for m in memberships.T])
    return np.square(toy.queries[:, None] - means).sum(axis=2)


def test_scores_are_distances_to_the_means(toy):
    truth = toy.one_hot(5)
    distances = np.square(toy.queries).sum(axis=1)[:, None] - 2 * toy.scores("centroid", truth)
    np.testing.assert_allclose(distances, squared_distances(toy, truth), atol=1e-12)


@pytest.mark.parametrize("toy", ["plain", "factored", "dense"], indirect=True)
def test_agrees_with_scikit_learn(toy):
    expected = NearestCentroid().fit(toy.x, toy.classes(5)).predict(toy.queries)
    assert toy.scores("centroid", toy.one_hot(5)).argmax(axis=1).tolist() == expected.tolist()


def test_each_of_several_labels_stands_against_the_rest(toy):
    truth = toy.tags(4)
    expected = (squared_distances(toy, 1 - truth) - squared_distances(toy, truth)) / 2
    np.testing.assert_allclose(toy.scores("centroid", truth), expected, atol=1e-12)


def test_a_label_without_rows_never_wins(toy):
    scores = toy.scores("centroid", np.pad(toy.one_hot(3), [(0, 0), (0, 1)]))
    assert set(scores.argmin(axis=1)) == {3}


def test_distance_and_angle_can_disagree():
    texts, labels = ["red " * 9, "red brick"], ["far", "near"]
    answers = {
        method: textcat.train(texts, labels, method=method, norm="none", **COUNTS).predict(["red"])
        for method in ("centroid", "rocchio")
    }
    assert answers == {"centroid": ["near"], "rocchio": ["far"]}

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import textcat


@pytest.mark.parametrize("k", [1, 7])
@pytest.mark.parametrize("vote", ["majority", "similarity"])
@pytest.mark.parametrize("multi_label", [False, True])
def test_scores_are_shares_of_the_vote_of_scikit_learns_neighbours(toy, k, vote, multi_label):
    truth = toy.tags(4) if multi_label else toy.one_hot(4)
    search = NearestNeighbors(n_neighbors=k, metric="cosine", algorithm="brute").fit(toy.x)
    distances, nearest = search.kneighbors(toy.queries)
    votes = toy.weights[nearest] * (1 - distances if vote == "similarity" else 1)
    expected = np.einsum("qk,qkl->ql", votes, truth[nearest]) / votes.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(toy.scores("knn", truth, k=k, vote=vote), expected, atol=1e-12)


def test_a_text_that_shares_no_term_has_no_vote():
    texts, labels = ["apple", "brick", "stone"], ["fruit", "wall", "wall"]
    model = textcat.train(texts, labels, method="knn", k=3, vote="majority")
    assert model.decision_function(["apple"]).tolist() == [[1, 0]]


def test_a_tie_does_not_depend_on_the_order_of_the_rows():
    texts, labels = ["red apple", "red brick"], ["fruit", "wall"]
    forwards = textcat.train(texts, labels, method="knn", k=1)
    backwards = textcat.train(texts[::-1], labels[::-1], method="knn", k=1)
    assert forwards.classify("red") == backwards.classify("red")


def test_k_is_reduced_to_the_number_of_rows():
    with pytest.warns(textcat.TextcatWarning) as caught:
        model = textcat.train(["apple", "pear", "brick"], ["a", "a", "b"], method="knn", k=5)
    assert any("k is reduced from 5 to 3" in str(warning.message) for warning in caught)
    assert model.predict(["brick"]) == ["b"]


def test_an_explanation_names_the_nearest_rows(support):
    model = textcat.train(support, method="knn", k=4)
    neighbors = model.classify(support.texts[5], explain=True).explanation.neighbors
    similarities = [neighbor.similarity for neighbor in neighbors]
    assert (neighbors[0].id, neighbors[0].label) == (support.ids[5], support.labels[5])
    assert similarities[0] == pytest.approx(1)
    assert similarities == sorted(similarities, reverse=True)
    assert len(neighbors) == 4

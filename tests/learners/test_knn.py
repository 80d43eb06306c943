from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.feature_selection import chi2, mutual_info_classif
from sklearn.neighbors import KernelDensity, KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import normalize

import textcat
from textcat.runtime import memory

COUNTS = {"tf": "raw", "idf": "none", "ngrams": 1, "subwords": False, "calibrate": False}


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("vote", ["majority", "similarity", "inverse_distance", "parzen"])
@pytest.mark.parametrize(("k", "multi_label"), [(1, False), (7, False), (7, True)])
def test_scores_are_shares_of_the_vote_of_scikit_learns_neighbours(
    toy, k, multi_label, vote, metric
):
    truth, is_cosine = toy.tags(4) if multi_label else toy.one_hot(4), metric == "cosine"
    search = NearestNeighbors(n_neighbors=k, metric=metric, algorithm="brute").fit(toy.x)
    distances, nearest = search.kneighbors(toy.queries)
    votes = toy.weights[nearest] * {
        "majority": 1,
        "similarity": 1 - distances if is_cosine else 1 / (1 + distances),
        "inverse_distance": 1 / distances,
        "parzen": np.exp(-(distances if is_cosine else distances**2 / 2) / 0.4**2),
    }[vote]  # fmt: skip
    expected = np.einsum("qk,qkl->ql", votes, truth[nearest]) / votes.sum(axis=1, keepdims=True)
    bandwidth = 0.4 if vote == "parzen" else None
    found = toy.scores("knn", truth, k=k, vote=vote, metric=metric, bandwidth=bandwidth)
    np.testing.assert_allclose(found, expected, atol=1e-12)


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


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_parzen_windows_give_the_posteriors_of_kernel_densities(toy, metric):
    x, queries = (normalize(rows) if metric == "cosine" else rows for rows in (toy.x, toy.queries))
    logs = [
        KernelDensity(bandwidth=0.4)
        .fit(x[own], sample_weight=toy.weights[own])
        .score_samples(queries)
        + np.log(toy.weights[own].sum())
        for own in toy.one_hot(4).T == 1
    ]
    found = toy.scores("knn", toy.one_hot(4), k=None, vote="parzen", bandwidth=0.4, metric=metric)
    np.testing.assert_allclose(found, softmax(logs, axis=0).T, atol=1e-9)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("k", [1, 4])
def test_a_pool_reaches_as_far_as_the_kth_document_of_its_label(toy, k, metric):
    found = toy.scores("knn", toy.one_hot(4), k=k, vote="pool", metric=metric)
    for label, own in enumerate(toy.one_hot(4).T == 1):
        search = NearestNeighbors(n_neighbors=own.sum(), metric=metric).fit(toy.x[own])
        distances, nearest = search.kneighbors(toy.queries)
        counts = np.cumsum(toy.weights[own][nearest] / toy.weights.mean(), axis=1)
        radii = np.where(counts.round() >= k, distances, np.inf).min(axis=1)
        np.testing.assert_allclose(found[:, label], -radii, atol=1e-12)


def test_a_label_without_rows_has_the_widest_pool(toy):
    truth = np.hstack([np.zeros((len(toy.x), 1)), toy.one_hot(3)])
    scores = toy.scores("knn", truth, k=2, vote="pool")
    assert (scores[:, :1] < scores[:, 1:]).all()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("statistic", ["chi_squared", "information_gain"])
@pytest.mark.parametrize("power", [0, 0.7])
def test_term_weights_scale_the_columns(toy, statistic, power, metric):
    toy, classes = replace(toy, weights=np.ones(len(toy.x))), toy.classes(4)
    if statistic == "chi_squared":
        relevance = chi2(toy.x, classes)[0]
    else:
        relevance = mutual_info_classif(toy.x != 0, classes, discrete_features=True)
    scales = np.sqrt(relevance.clip(1e-9 * relevance.max()) ** power)
    oracle = KNeighborsClassifier(7, metric=metric, weights="distance").fit(toy.x * scales, classes)
    options = {"term_weights": statistic, "term_power": power, "metric": metric}
    found = toy.scores("knn", toy.one_hot(4), k=7, vote="inverse_distance", **options)
    np.testing.assert_allclose(found, oracle.predict_proba(toy.queries * scales), atol=1e-9)


def answer(rows, text, **options):
    model = textcat.train(*zip(*rows, strict=True), method="knn", **COUNTS | options)
    return model.predict([text])[0]


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_an_exact_match_takes_the_whole_inverse_distance_vote(metric):
    texts, labels = ["red ripe apple", "red ripe apple box", "red ripe apple crate"], "abb"
    options = {"method": "knn", "k": 3, "metric": metric} | COUNTS
    assert textcat.train(texts, list(labels), **options).predict(texts[:1]) == ["b"]
    model = textcat.train(texts, list(labels), vote="inverse_distance", **options)
    assert model.decision_function(texts[:1]).tolist() == [[1, 0]]


def test_a_wide_window_hears_the_many_and_a_narrow_one_the_nearest():
    rows = [("red apple", "fruit"), ("red brick", "wall"), ("stone", "wall"), ("mortar", "wall")]
    assert answer(rows, "apple", vote="parzen", bandwidth=0.001) == "fruit"
    assert answer(rows, "apple", vote="parzen", bandwidth=3) == "wall"


def test_a_pool_needs_k_near_documents_where_a_vote_needs_one():
    rows = [("red apple", "fruit"), ("pear", "fruit"), ("red brick", "wall"), ("red tile", "wall")]
    assert answer(rows, "red apple", k=2) == "fruit"
    model = textcat.train(*zip(*rows, strict=True), method="knn", vote="pool", k=2, **COUNTS)
    prediction = model.classify("red apple", explain=True)
    assert prediction.label == "wall"
    assert [neighbor.label for neighbor in prediction.explanation.neighbors] == ["wall", "wall"]


def test_the_rarest_label_bounds_every_pool():
    with pytest.warns(textcat.TextcatWarning, match="from 2 to 1, the number of texts of the rar"):
        answer([("apple", "a"), ("pear", "a"), ("brick", "b")], "pear", vote="pool", k=2)


def test_only_the_euclidean_metric_sees_length():
    rows = [("go go go go go", "long"), ("go now", "short")]
    assert answer(rows, "go", k=1, norm="none") == "long"
    assert answer(rows, "go", k=1, norm="none", metric="euclidean") == "short"


def test_a_text_without_terms_is_nobodys_euclidean_neighbour():
    rows = [("red apple pear plum fig lime", "fruit"), ("?", "wall"), ("brick", "wall")]
    assert answer(rows, "apple", k=1, metric="euclidean") == "fruit"


@pytest.mark.parametrize("statistic", ["chi_squared", "information_gain"])
def test_term_weights_silence_words_that_all_labels_use(statistic):
    rows = [("oh well apple", "fruit"), ("dear sir apple", "fruit"), ("oh well brick", "wall")]
    rows += [("dear sir brick", "wall"), ("dear sir oh well", "wall"), ("sir oh", "fruit")]
    rows += [("dear well", "fruit")]
    assert answer(rows, "dear sir oh well apple", k=1) == "wall"
    assert (
        answer(rows, "dear sir oh well apple", k=1, term_weights=statistic, term_power=1) == "fruit"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vote": "majority", "bandwidth": 0.3}, "has no bandwidth"),
        ({"vote": "parzen", "bandwidth": None}, "needs a bandwidth"),
        ({"k": None}, "Give k a number"),
        ({"term_power": 1}, "needs term_weights"),
        ({"term_weights": "chi_squared", "svd": 5}, "svd replaces"),
        ({"vote": "pool"}, "picks one label"),
    ],
)
def test_a_senseless_combination_is_refused(tagged, options, message):
    with pytest.raises(textcat.OptionError, match=message):
        textcat.train(tagged, method="knn", **options)


@pytest.mark.parametrize("method", ["knn", "local_regression"])
def test_rows_that_would_not_fit_in_memory_are_refused(toy, method, monkeypatch):
    monkeypatch.setattr(memory, "_limit", (1000, "the test"))
    with pytest.raises(textcat.DataError, match="Keeping these 60 texts"):
        toy.fit(method, toy.one_hot(4))

from dataclasses import replace

import numpy as np
import pytest
import sklearn
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import LinearSVC

import textcat
from textcat.errors import DataError, OptionError
from textcat.learners import one_vs_one
from textcat.predictors import pairwise
from textcat.predictors.protocol import load_predictor
from textcat.runtime import memory
from textcat.storage.part import MalformedError

PAIRS = {"multiclass": "one_vs_one"}


@pytest.mark.parametrize("method", ["svm", "relaxation"])
def test_agrees_with_one_vs_one_classifier(toy, method, monkeypatch):
    monkeypatch.setattr(pairwise, "_MARGINS_AT_ONCE", 70)
    weights = toy.weights / (1 if method == "svm" else np.square(toy.x).sum(axis=1) + 1)
    with sklearn.config_context(enable_metadata_routing=True):
        machine = LinearSVC(C=1, dual=False, tol=1e-12).set_fit_request(sample_weight=True)
        oracle = OneVsOneClassifier(machine).fit(toy.x, toy.classes(5), sample_weight=weights)
    scores = toy.scores(method, toy.one_hot(5), l2_penalty=0.5, **PAIRS)
    np.testing.assert_allclose(scores, oracle.decision_function(toy.queries), atol=1e-5)


def test_labels_without_rows_lose_to_all_others(toy):
    truth = np.insert(toy.one_hot(3), [0, 3], 0, axis=1)
    scores = toy.scores("svm", truth, **PAIRS)
    assert scores[:, [0, 4]].max() < scores[:, 1:4].min()


def test_terms_explain_what_the_margins_add_to_the_votes(toy):
    predictor = toy.fit("svm", toy.one_hot(4), **PAIRS).predictor
    linear = replace(predictor.machines, intercept=np.zeros(6))
    predictor, query = replace(predictor, machines=linear), toy.query_features.take(slice(1))
    added = [toy.queries[0] @ predictor.weights_at(query, label) for label in range(4)]
    (scores,) = predictor.scores(query)
    np.testing.assert_allclose(added, scores - scores.round(), atol=1e-9)


def test_each_pair_keeps_its_largest_weights(toy, monkeypatch):
    def weights():
        return toy.fit("svm", toy.one_hot(3), **PAIRS).predictor.machines.weights

    full = weights()
    monkeypatch.setattr(one_vs_one, "_WEIGHTS", 1)
    monkeypatch.setattr(one_vs_one, "_AT_LEAST_PER_PAIR", 7)
    np.testing.assert_array_equal(weights(), full * (abs(full) >= np.sort(abs(full), axis=0)[-7]))


@pytest.mark.parametrize(("more_terms", "labels"), [(1, 3), (0, 4), (0, 60_000)])
def test_stored_machines_must_match_the_terms_and_labels(toy, more_terms, labels):
    part = toy.fit("svm", toy.one_hot(3), **PAIRS).predictor.to_part()
    with pytest.raises(MalformedError):
        load_predictor(part, toy.x.shape[1] + more_terms, labels)


def test_too_many_pairs_are_refused():
    with pytest.raises(OptionError, match=r"there are 301\. Use multiclass='one_vs_rest'"):
        textcat.train([f"text {n}" for n in range(602)], [n // 2 for n in range(602)], **PAIRS)


def test_pairs_that_would_not_fit_in_memory_are_refused(toy, monkeypatch):
    monkeypatch.setattr(memory, "_limit", (5_000, "this test"))
    with pytest.raises(DataError, match="10 pairs of labels"):
        toy.fit("svm", toy.one_hot(5), **PAIRS)


@pytest.mark.parametrize("method", ["svm", "perceptron", "relaxation"])
@pytest.mark.parametrize("multiclass", ["one_vs_one", "kesler"])
def test_several_labels_to_a_text_are_refused(tagged, method, multiclass):
    with pytest.raises(OptionError, match="Use multiclass='one_vs_rest'"):
        textcat.train(tagged, method=method, multiclass=multiclass)

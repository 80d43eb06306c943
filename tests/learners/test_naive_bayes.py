import dataclasses
import pickle

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.naive_bayes import ComplementNB, MultinomialNB

import textcat
from textcat.features.matrix import Features
from textcat.learners import naive_bayes

UNEVEN = np.eye(4)[np.repeat(range(4), [8, 12, 16, 24])]
COUNTS = {"tf": "raw", "idf": "none", "norm": "none", "ngrams": 1, "subwords": False}
VARIANTS = [("multinomial", "data", MultinomialNB), ("complement", "uniform", ComplementNB)]


@pytest.fixture(params=["dense weights", "sparse weights"])
def counted(request, toy, monkeypatch):
    if request.param == "sparse weights":
        monkeypatch.setattr(naive_bayes, "_DENSE_WEIGHTS", 0)
    if toy.features.dense is None:
        return toy
    features, queries = (Features.of(f.expanded()) for f in (toy.features, toy.query_features))
    return dataclasses.replace(toy, features=features, query_features=queries)


@pytest.mark.parametrize(("variant", "priors", "oracle"), VARIANTS)
def test_agrees_with_scikit_learn(counted, variant, priors, oracle):
    fitted = oracle(alpha=0.2).fit(counted.x, UNEVEN.argmax(1), counted.weights)
    scores = counted.scores("naive_bayes", UNEVEN, variant=variant, priors=priors, smoothing=0.2)
    np.testing.assert_allclose(log_softmax(scores, 1), fitted.predict_log_proba(counted.queries))


@pytest.mark.parametrize(("variant", "priors", "oracle"), VARIANTS)
def test_several_labels_agree_with_one_model_for_each(counted, variant, priors, oracle):
    tags = counted.tags(3)
    fitted = [oracle(alpha=0.2).fit(counted.x, tag, counted.weights) for tag in tags.T]
    expected = [model.predict_log_proba(counted.queries) @ [-1, 1] for model in fitted]
    scores = counted.scores("naive_bayes", tags, variant=variant, priors=priors, smoothing=0.2)
    np.testing.assert_allclose(scores.T, expected)


@pytest.mark.parametrize("variant", ["multinomial", "complement"])
@pytest.mark.parametrize("multi_label", [False, True])
def test_a_label_without_rows_is_never_the_answer(counted, variant, multi_label):
    truth = np.pad(counted.tags(3) if multi_label else UNEVEN, [(0, 0), (0, 1)])
    scores = counted.scores("naive_bayes", truth, variant=variant, priors="uniform")
    assert (scores[:, -1] < (0 if multi_label else scores[:, :-1].min(axis=1))).all()


def test_worked_example():
    texts, options = ["red red red", "red brick"], COUNTS | {"smoothing": 1, "calibrate": False}
    model = textcat.train(texts, ["a", "b"], method="naive_bayes", **options)
    joint = np.array([4 / 5 * 1 / 5, 2 / 4 * 2 / 4])
    assert model.predict_proba(["red brick"])[0] == pytest.approx(joint / joint.sum())


def test_the_complement_is_not_swayed_by_a_labels_size():
    texts, labels = ["tea tea tea milk"] * 20 + ["milk", "bread"], ["a"] * 20 + ["b", "c"]
    options = COUNTS | {"method": "naive_bayes", "smoothing": 1, "calibrate": False}
    assert textcat.train(texts, labels, **options).predict(["milk"]) == ["a"]
    assert textcat.train(texts, labels, variant="complement", **options).predict(["milk"]) == ["b"]


def test_sparse_weights_answer_and_explain_as_dense_ones_do(support, unseen, monkeypatch):
    dense = textcat.train(support, method="naive_bayes", calibrate=False)
    monkeypatch.setattr(naive_bayes, "_DENSE_WEIGHTS", 0)
    trained = textcat.train(support, method="naive_bayes", calibrate=False)
    model = pickle.loads(pickle.dumps(trained))
    scores = model.decision_function(unseen.texts)
    np.testing.assert_allclose(scores, dense.decision_function(unseen.texts), atol=1e-3)
    np.testing.assert_array_equal(scores, [trained.decision_function([t])[0] for t in unseen.texts])
    found, expected = (m.classify("my password", explain=True).explanation for m in (model, dense))
    assert found.intercept == pytest.approx(expected.intercept, abs=1e-3)
    assert "password" in dict(model.top_terms("account_access"))


@pytest.mark.parametrize("toy", ["dense"], indirect=True)
def test_dense_features_are_refused(toy):
    with pytest.raises(textcat.OptionError, match="method='gaussian'"):
        toy.fit("naive_bayes", UNEVEN)

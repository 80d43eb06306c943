import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

import textcat
from textcat.predictors import kernel
from textcat.runtime import memory
from textcat.solvers import cholesky

KERNELS = [
    {"kernel": "linear"},
    {"kernel": "polynomial", "gamma": 0.7, "degree": 3},
    {"kernel": "rbf", "gamma": 1.5},
]


@pytest.fixture(autouse=True)
def _several_blocks(monkeypatch):
    monkeypatch.setattr(cholesky, "_HEIGHT", 16)
    monkeypatch.setattr(kernel, "_BATCH_VALUES", 500)


@pytest.mark.parametrize("settings", KERNELS)
def test_agrees_with_kernel_ridge(toy, settings):
    truth = toy.tags(4)
    expected = KernelRidge(alpha=0.2, **settings).fit(toy.x, truth, toy.weights)
    scores = toy.scores("kernel_ridge", truth, l2_penalty=0.2, **settings)
    np.testing.assert_allclose(scores, expected.predict(toy.queries), atol=1e-8)


@pytest.mark.parametrize("settings", KERNELS)
def test_landmarks_agree_with_ridge_on_nystroem_features(toy, settings):
    truth = toy.tags(4)
    machine = toy.fit("kernel_ridge", truth, l2_penalty=0.2, landmarks=35, **settings).predictor
    embed = Nystroem(n_components=35, coef0=1, **settings).fit(toy.x[machine.ids]).transform
    ridge = Ridge(alpha=0.2, fit_intercept=False).fit(embed(toy.x), truth, toy.weights)
    expected = ridge.predict(embed(toy.queries))
    np.testing.assert_allclose(machine.scores(toy.query_features), expected, atol=1e-6)


def test_a_rare_label_has_a_landmark(toy):
    truth = np.eye(4)[np.minimum(np.arange(len(toy.x)), 3)]
    assert toy.fit("kernel_ridge", truth, landmarks=5).predictor.ids[:3] == [0, 1, 2]


@pytest.mark.parametrize(("name", "fits"), [("linear", False), ("polynomial", True), ("rbf", True)])
def test_a_kernel_learns_what_no_sum_of_words_can(name, fits):
    texts, labels = ["very good", "very bad", "not good", "not bad"], ["+", "-", "-", "+"]
    words = {"ngrams": 1, "subwords": False, "idf": "plain"}
    model = textcat.train(texts, labels, method="kernel_ridge", kernel=name, **words)
    margins = np.diff(model.decision_function(texts))[:, 0] * [-1, 1, 1, -1]
    assert (margins > 0.1).all() == fits


@pytest.mark.parametrize("landmarks", [None, 150])
@pytest.mark.parametrize("settings", [*KERNELS, KERNELS[1] | {"gamma": 10, "degree": 8}])
def test_copies_with_next_to_no_penalty_still_train(support, settings, landmarks):
    texts, labels = list(support.texts[:100]) * 2, list(support.labels[:100]) * 2
    options = settings | {"l2_penalty": 1e-9, "landmarks": landmarks, "calibrate": False}
    model = textcat.train(texts, labels, method="kernel_ridge", **options)
    assert textcat.evaluate(model, texts, labels).accuracy > 0.9
    assert any("l2_penalty is raised" in text for text in model.warnings) == (landmarks is None)


@pytest.mark.parametrize("options", [{"degree": 3}, {"kernel": "linear", "gamma": 2}])
def test_a_setting_that_the_kernel_lacks_is_refused(support, options):
    with pytest.raises(textcat.OptionError, match="has no"):
        textcat.train(support, method="kernel_ridge", **options)


def test_a_kernel_too_large_for_memory_is_refused(toy, monkeypatch):
    monkeypatch.setattr(memory, "_limit", (5_000, "a test"))
    with pytest.raises(textcat.DataError, match="landmarks"):
        toy.fit("kernel_ridge", toy.one_hot(2))
    assert len(toy.fit("kernel_ridge", toy.one_hot(2), landmarks=10).predictor.ids) == 10

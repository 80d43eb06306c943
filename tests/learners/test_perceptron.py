"""The perceptron and online relaxation, and Kesler's construction for every machine."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import LinearSVC

import textcat
from textcat.errors import OptionError
from textcat.solvers import dual_perceptron

PERCEPTRON = {"loss": "perceptron", "learning_rate": "constant", "eta0": 1}
RELAXATION = {"loss": "hinge", "learning_rate": "pa1", "eta0": 1e12}
RULES = [
    ("perceptron", "online", PERCEPTRON),
    ("perceptron", "averaged", PERCEPTRON | {"average": True}),
    ("relaxation", "online", RELAXATION),
]
CONFLICTING = ["refund", "refund", "late parcel", "parcel"], ["a", "b", "b", "b"]


def with_ones(x):
    return np.column_stack([x, np.ones(len(x))])


def visits(toy, fit):
    """The rows in the order in which the fit met them."""
    random, passes = np.random.default_rng(0), fit.diagnostics["iterations"]
    return np.concatenate([random.permutation(len(toy.x)) for _ in range(passes)])


def rates(toy, method):
    relative = toy.weights / toy.weights.mean()
    return relative if method == "perceptron" else 2 * relative / (1 + relative)


def kesler(toy, labels, order):
    """A vector for each row and rival, its sign and its row. The oracle needs both signs."""
    unit, a, classes = np.eye(labels), with_ones(toy.x), toy.classes(labels)
    pairs = [(row, rival) for row in order for rival in range(labels) if rival != classes[row]]
    vectors = np.array([np.kron(a[row], unit[classes[row]] - unit[rival]) for row, rival in pairs])
    signs = np.resize([1, -1], len(pairs))
    return vectors * signs[:, None], signs, [row for row, _ in pairs]


def one_pass(rule, vectors, signs, weights):
    oracle = SGDClassifier(penalty=None, fit_intercept=False, shuffle=False, **rule)
    return oracle.partial_fit(vectors, signs, [-1, 1], weights).coef_[0]


def assert_scores(toy, fit, weights, tolerance=1e-8):
    expected = with_ones(toy.queries) @ weights
    np.testing.assert_allclose(fit.predictor.scores(toy.query_features), expected, atol=tolerance)


@pytest.mark.parametrize(("method", "variant", "rule"), RULES)
@pytest.mark.parametrize("multi_label", [False, True])
def test_one_vs_rest_agrees_with_sgd(toy, method, variant, rule, multi_label):
    truth = toy.tags(3) if multi_label else toy.one_hot(9)
    fit = toy.fit(method, truth, variant=variant)
    order = visits(toy, fit)
    vectors, weights = with_ones(toy.x)[order], rates(toy, method)[order]
    columns = [one_pass(rule, vectors, 2 * y[order] - 1, weights) for y in truth.T]
    assert_scores(toy, fit, np.column_stack(columns))


@pytest.mark.parametrize(("method", "variant", "rule"), [RULES[0], RULES[2]])
def test_kesler_agrees_with_sgd_on_the_expanded_vectors(toy, method, variant, rule):
    fit = toy.fit(method, toy.one_hot(4), variant=variant, multiclass="kesler")
    vectors, signs, rows = kesler(toy, 4, visits(toy, fit))
    assert_scores(toy, fit, one_pass(rule, vectors, signs, rates(toy, method)[rows]).reshape(-1, 4))


@pytest.mark.parametrize("method", ["svm", "relaxation"])
@pytest.mark.parametrize("labels", [2, 9])
def test_kesler_agrees_with_linear_svc_on_the_expanded_vectors(toy, method, labels):
    fit = toy.fit(method, toy.one_hot(labels), l2_penalty=0.5, multiclass="kesler")
    vectors, signs, rows = kesler(toy, labels, range(len(toy.x)))
    weights = toy.weights[rows] / (1 if method == "svm" else np.square(vectors).sum(axis=1))
    oracle = LinearSVC(C=1, fit_intercept=False, dual=False, tol=1e-12).fit(vectors, signs, weights)
    assert_scores(toy, fit, oracle.coef_.reshape(-1, labels), 1e-5)


def test_a_batch_sums_its_mistakes_and_is_averaged_unless_it_converges(toy):
    fit = toy.fit("perceptron", toy.one_hot(3), variant="batch")
    vectors, signs = with_ones(toy.x), 2 * toy.one_hot(3) - 1
    history = [np.zeros((vectors.shape[1], 3))]
    for _ in range(fit.diagnostics["iterations"]):
        mistaken = signs * (vectors @ history[-1]) <= 0
        history.append(history[-1] + vectors.T * rates(toy, "perceptron") @ (signs * mistaken))
    assert fit.diagnostics["converged"] == (not mistaken.any())
    assert_scores(toy, fit, np.mean(history[1:], axis=0) if mistaken.any() else history[-1])


@pytest.mark.parametrize("multiclass", ["one_vs_rest", "kesler"])
@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf"])
def test_the_dual_agrees_with_sgd_in_the_kernels_space(toy, kernel, multiclass, monkeypatch):
    monkeypatch.setattr(dual_perceptron, "BATCH", 16)
    truth = toy.one_hot(3)
    fit = toy.fit("perceptron", truth, variant="dual", kernel=kernel, multiclass=multiclass)
    settings = {"filter_params": True, "gamma": 1, "degree": 2}
    gram = pairwise_kernels(np.vstack([toy.x, toy.queries]), metric=kernel, **settings)
    values, axes = np.linalg.eigh(gram)
    x, queries = np.split(axes * np.sqrt(values.clip(0)), [len(toy.x)])
    mapped, order = replace(toy, x=x, queries=queries), visits(toy, fit)
    weights = rates(toy, "perceptron")
    if multiclass == "kesler":
        vectors, signs, rows = kesler(mapped, 3, order)
        expected = one_pass(PERCEPTRON, vectors, signs, weights[rows]).reshape(-1, 3)
    else:
        vectors, signs = with_ones(x)[order], 2 * truth[order] - 1
        expected = np.array([one_pass(PERCEPTRON, vectors, t, weights[order]) for t in signs.T]).T
    assert_scores(mapped, fit, expected)


def test_only_a_kernel_learns_exclusive_or():
    texts, labels = ["red cat", "blue dog", "red dog", "blue cat"], ["a", "a", "b", "b"]
    options = {"ngrams": 1, "subwords": False, "idf": "none", "calibrate": False}
    curved = textcat.train(texts, labels, method="perceptron", variant="dual", **options)
    flat = textcat.train(texts, labels, method="perceptron", variant="online", **options)
    assert curved.predict(texts) == labels != flat.predict(texts)


@pytest.mark.parametrize("variant", ["online", "batch", "dual", "averaged"])
def test_only_averaging_settles_on_conflicting_labels(variant):
    options = {"variant": variant, "idf": "none", "calibrate": False}
    model = textcat.train(*CONFLICTING, method="perceptron", **options)
    warned = any("without converging" in warning for warning in model.warnings)
    assert model.diagnostics["converged"] == (not warned) == (variant == "averaged")


@pytest.mark.parametrize(
    ("options", "kernel"), [({"gamma": 2}, "rbf"), ({"degree": 3}, "polynomial")]
)
def test_a_kernels_setting_asks_for_the_dual(options, kernel):
    model = textcat.train(*CONFLICTING, method="perceptron", calibrate=False, **options)
    assert (model.options["variant"], model.options["kernel"]) == ("dual", kernel)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "online", "kernel": "rbf"}, "Use variant='dual'"),
        ({"kernel": "rbf", "degree": 3}, "has no degree"),
        ({"variant": "dual", "multiclass": "one_vs_one"}, "for linear machines"),
    ],
)
def test_options_that_would_be_ignored_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        textcat.train(*CONFLICTING, method="perceptron", **options)

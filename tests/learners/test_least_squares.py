import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import textcat
from textcat.features.matrix import Features
from textcat.learners import least_squares
from textcat.learners.protocol import Context, Targets, learn
from textcat.options.methods import METHODS
from textcat.solvers import normal_equations

SOLVERS = ["coordinate_descent", "primal", "dual"]


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(least_squares, "SMALL_SIDE", 0)
    return request.param


def oracle(toy, truth, penalty):
    return Ridge(alpha=penalty).fit(toy.x, truth, toy.weights).predict(toy.queries)


def fit(x, truth, **options):
    targets = Targets(sparse.csr_array(truth), np.ones(len(x)), range(len(x)))
    features = Features.of(sparse.csr_array(x))
    return learn(features, targets, METHODS["least_squares"](**options), Context())


def noisy_classes(rows, terms, labels=3):
    generator, truth = np.random.default_rng(0), np.eye(labels)[np.arange(rows) % labels]
    x = generator.standard_normal((rows, terms)) + truth @ generator.random((labels, terms))
    return x / np.linalg.norm(x, axis=1, keepdims=True), truth


def hat_matrix(x, weights, penalty):
    return Ridge(alpha=penalty).fit(x, np.eye(len(x)), weights).predict(x)


def gcv(x, truth, weights, penalty):
    hat = hat_matrix(x, weights, penalty)
    return weights @ np.square(truth - hat @ truth).sum(axis=1) / (len(x) - hat.trace()) ** 2


@pytest.mark.parametrize(("labels", "penalty"), [(2, 0.5), (3, 0.05), (8, 5.0), (11, 0.5)])
def test_agrees_with_ridge(toy, labels, penalty):
    truth = toy.one_hot(labels)
    scores = toy.scores("least_squares", truth, l2_penalty=penalty)
    np.testing.assert_allclose(scores, oracle(toy, truth, penalty), atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_agrees_with_ridge_on_several_labels_to_a_row(toy, size, solver):
    scores = toy.scores("least_squares", toy.tags(4), l2_penalty=0.5, solver=solver)
    np.testing.assert_allclose(scores, oracle(toy, toy.tags(4), 0.5), atol=1e-6)


@pytest.mark.parametrize("shape", [(20, 50), (50, 8)])
@pytest.mark.parametrize(
    ("size", "solver"),
    [("small", "primal"), ("small", "dual"), ("large", "primal")],
    indirect=["size"],
)
def test_no_penalty_gives_the_shortest_solution(shape, size, solver):
    x, truth = noisy_classes(*shape)
    x[1], x[:, 1] = x[0], x[:, 0]  # one text with two labels, and two terms that are one
    expected, _, rank, _ = np.linalg.lstsq(x - x.mean(axis=0), truth - truth.mean(axis=0))
    found = fit(x, truth, l2_penalty=0, solver=solver)
    np.testing.assert_allclose(found.predictor.weights, expected, atol=1e-6)
    assert found.diagnostics.get("degrees_of_freedom") == (rank + 1 if size == "small" else None)


@pytest.mark.parametrize("solver", SOLVERS)
def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix(toy, solver):
    found = toy.fit("least_squares", toy.one_hot(3), l2_penalty=0.3, solver=solver).diagnostics
    assert found["degrees_of_freedom"] == pytest.approx(hat_matrix(toy.x, toy.weights, 0.3).trace())
    assert not found["degrees_of_freedom_estimated"]


@pytest.mark.parametrize(("terms", "labels"), [(40, 3), (300, 3), (300, 30)])
def test_gcv_finds_the_least_of_its_formula(size, terms, labels):
    (x, truth), weights = noisy_classes(200, terms, labels), np.ones(200)
    found = fit(x, truth, l2_penalty="gcv", solver="dual")
    penalty = found.diagnostics["l2_penalty"]
    least = min(gcv(x, truth, weights, other) for other in np.geomspace(0.01, 100, 17))
    assert gcv(x, truth, weights, penalty) <= least * (1.02 if size == "large" else 1 + 1e-9)
    expected = Ridge(alpha=penalty).fit(x, truth).coef_.T
    np.testing.assert_allclose(found.predictor.weights, expected, atol=1e-6)
    freedom = hat_matrix(x, weights, penalty).trace()
    two_errors = freedom**0.5 if size == "large" else 1e-6  # of a trace from eight probes
    assert found.diagnostics["degrees_of_freedom"] == pytest.approx(freedom, abs=two_errors)
    assert found.diagnostics["degrees_of_freedom_estimated"] == (size == "large")


def test_gcv_weighs_the_residuals(toy):
    truth = (toy.x[:, :3] > 0.1).astype(float)
    penalty = toy.fit("least_squares", truth, l2_penalty="gcv").diagnostics["l2_penalty"]
    lower, chosen, higher = (gcv(toy.x, truth, toy.weights, penalty * f) for f in (0.8, 1, 1.25))
    assert chosen < min(lower, higher)


def test_gcv_is_not_misled_by_copies():
    x, truth = noisy_classes(60, 100)
    once = fit(x, truth, l2_penalty="gcv").diagnostics["l2_penalty"]
    twice = fit(np.tile(x, (2, 1)), np.tile(truth, (2, 1)), l2_penalty="gcv").diagnostics
    assert twice["l2_penalty"] == pytest.approx(2 * once, rel=0.13)


def test_it_warns_when_it_stops_early(monkeypatch):
    monkeypatch.setattr(least_squares, "SMALL_SIDE", 0)
    monkeypatch.setattr(normal_equations, "_MOST_ITERATIONS", 2)
    found = fit(*noisy_classes(30, 30), solver="primal")
    assert (found.diagnostics["iterations"], found.diagnostics["converged"]) == (2, False)
    assert "Raise l2_penalty" in found.warnings[0]


@pytest.mark.parametrize("weight", [1e-30, 1e9])
@pytest.mark.parametrize("options", [{"solver": "dual"}, {"l2_penalty": 0}, {"l2_penalty": "gcv"}])
def test_texts_that_are_all_alike_get_the_labels_shares(size, options, weight):
    labels, weights = list("aaab"), [weight] * 4
    model = textcat.train(
        ["same"] * 4, labels, method="least_squares", sample_weight=weights, **options
    )
    np.testing.assert_allclose(model.decision_function(["same"]), [[0.75, 0.25]], atol=0.01)


@pytest.mark.parametrize(("solver", "copies"), [("coordinate_descent", 1), ("dual", 1000)])
def test_a_solver_that_needs_a_penalty_says_so(solver, copies):
    texts, labels = ["one", "two"] * copies, ["a", "b"] * copies
    with pytest.raises(textcat.OptionError, match="Use solver='primal'"):
        textcat.train(texts, labels, method="least_squares", l2_penalty=0, solver=solver)

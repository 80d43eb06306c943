import pickle

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import textcat
from textcat.learners import logistic
from textcat.runtime import memory

BATCH_SOLVERS = ["gradient_descent", "newton", "lbfgs", "proximal"]
PRIMAL_SOLVERS = [*BATCH_SOLVERS, "sgd"]


def oracle(toy, y, c):
    regression = LogisticRegression(C=c, solver="newton-cg", tol=1e-10)
    return regression.fit(toy.x, y, toy.weights).predict_proba(toy.queries)


@pytest.mark.parametrize(("labels", "penalty"), [(3, 0.5), (3, 0.01), (8, 5.0), (11, 0.05)])
def test_agrees_with_multinomial_logistic_regression(toy, labels, penalty):
    scores = toy.scores("logistic", toy.one_hot(labels), l2_penalty=penalty)
    expected = oracle(toy, toy.classes(labels), 1 / (2 * penalty))
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-5)


def test_two_columns_act_as_one_with_half_the_penalty(toy):
    scores = toy.scores("logistic", toy.one_hot(2), l2_penalty=0.2)
    expected = oracle(toy, toy.classes(2), 1 / 0.2)
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-5)


@pytest.mark.parametrize("penalty", [0.01, 0.5])
def test_multi_label_agrees_with_a_regression_for_each_label(toy, penalty):
    scores = toy.scores("logistic", toy.tags(4), l2_penalty=penalty)
    expected = [oracle(toy, y, 1 / (2 * penalty))[:, 1] for y in toy.tags(4).T]
    np.testing.assert_allclose(expit(scores).T, expected, atol=1e-5)


@pytest.mark.parametrize("solver", BATCH_SOLVERS)
@pytest.mark.parametrize(("labels", "penalty"), [(3, 0.01), (11, 0.5)])
def test_each_batch_solver_reaches_the_optimum(toy, solver, labels, penalty):
    scores = toy.scores("logistic", toy.one_hot(labels), l2_penalty=penalty, solver=solver)
    expected = oracle(toy, toy.classes(labels), 1 / (2 * penalty))
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-5)


@pytest.mark.parametrize("solver", BATCH_SOLVERS)
def test_each_batch_solver_reaches_the_optimum_of_each_label(toy, solver):
    scores = toy.scores("logistic", toy.tags(4), l2_penalty=0.05, solver=solver)
    expected = [oracle(toy, y, 10)[:, 1] for y in toy.tags(4).T]
    np.testing.assert_allclose(expit(scores).T, expected, atol=1e-5)


def test_sgd_comes_near_the_optimum(toy):
    scores = toy.scores("logistic", toy.one_hot(3), l2_penalty=0.5, solver="sgd")
    np.testing.assert_allclose(softmax(scores, axis=1), oracle(toy, toy.classes(3), 1), atol=0.02)


def sparse_oracle(toy, y, l1, l2):
    c = 1 / (l1 + 2 * l2)
    regression = LogisticRegression(
        C=c, l1_ratio=l1 * c, solver="saga", tol=1e-9, max_iter=100_000, random_state=0
    )
    return regression.fit(toy.x, y, toy.weights)


@pytest.mark.parametrize(("l1", "l2"), [(0.3, 0), (0.2, 0.1)])
def test_l1_gives_the_oracles_optimum_and_its_zeros(toy, l1, l2):
    fit = toy.fit("logistic", toy.one_hot(3), l1_penalty=l1, l2_penalty=l2, solver="proximal")
    expected = sparse_oracle(toy, toy.classes(3), l1, l2)
    probabilities = softmax(fit.predictor.scores(toy.query_features), axis=1)
    np.testing.assert_allclose(probabilities, expected.predict_proba(toy.queries), atol=1e-5)
    kept = expected.coef_.T != 0
    np.testing.assert_array_equal(fit.predictor.weights.toarray() != 0, kept)
    assert 0 < fit.diagnostics["nonzero_weights"] == kept.sum() < kept.size
    assert fit.diagnostics["terms_used"] == kept.any(axis=1).sum()


def test_l1_agrees_with_a_regression_for_each_label(toy):
    scores = toy.scores("logistic", toy.tags(2), l1_penalty=0.3, l2_penalty=0, solver="proximal")
    expected = [sparse_oracle(toy, y, 0.3, 0).predict_proba(toy.queries) for y in toy.tags(2).T]
    np.testing.assert_allclose(expit(scores).T, np.array(expected)[:, :, 1], atol=1e-5)


def test_curvature_saves_iterations(toy):
    newton, lbfgs, descent = (
        toy.fit("logistic", toy.one_hot(3), solver=solver).diagnostics["iterations"]
        for solver in ("newton", "lbfgs", "gradient_descent")
    )
    assert newton < lbfgs < descent


@pytest.mark.parametrize("toy", ["plain"], indirect=True)
@pytest.mark.parametrize("solver", PRIMAL_SOLVERS)
def test_a_label_without_rows_is_never_likely(toy, solver):
    truth = np.pad(toy.one_hot(3), [(0, 0), (0, 1)])
    predictor = toy.fit("logistic", truth, l2_penalty=0.5, solver=solver).predictor
    assert softmax(predictor.scores(toy.query_features), axis=1)[:, 3].max() < 0.02


@pytest.mark.parametrize("solver", PRIMAL_SOLVERS)
def test_texts_that_say_nothing_give_even_odds(solver):
    model = textcat.train(
        ["same"] * 2, ["a", "b"], method="logistic", solver=solver, idf="none", calibrate=False
    )
    assert model.diagnostics["converged"]
    np.testing.assert_allclose(model.predict_proba(["same"]), 0.5, atol=0.01)


@pytest.mark.parametrize("solver", PRIMAL_SOLVERS)
@pytest.mark.parametrize("options", [{}, {"norm": "none"}, {"svd": 20}, {"l2_penalty": 100}])
def test_each_solver_converges_in_float32(solver, options, support, tagged):
    for corpus in support, tagged:
        model = textcat.train(corpus, method="logistic", solver=solver, calibrate=False, **options)
        assert model.diagnostics["converged"]


@pytest.mark.parametrize("solver", PRIMAL_SOLVERS)
def test_a_solver_that_stops_early_says_so(solver, support, monkeypatch):
    hurried = logistic._SOLVERS[solver]._replace(most_iterations=2)
    monkeypatch.setitem(logistic._SOLVERS, solver, hurried)
    with pytest.warns(
        textcat.TextcatWarning, match="after 2 iterations.*Use solver='coordinate_descent'"
    ):
        model = textcat.train(support, method="logistic", solver=solver, calibrate=False)
    assert model.diagnostics == {"iterations": 2, "converged": False}


def test_l1_alone_chooses_its_solver_and_makes_a_smaller_file(support, tmp_path):
    lasso = textcat.train(support, method="logistic", l1_penalty=0.02)
    assert (lasso.options["solver"], lasso.options["l2_penalty"]) == ("proximal", 0)
    lasso.save(tmp_path / "lasso")
    textcat.train(support, method="logistic", solver="proximal").save(tmp_path / "ridge")
    assert (tmp_path / "lasso").stat().st_size < (tmp_path / "ridge").stat().st_size


def test_an_l1_penalty_that_leaves_no_weight_is_warned_of(support):
    with pytest.warns(textcat.TextcatWarning, match="Every weight is 0"):
        model = textcat.train(support, method="logistic", l1_penalty=1e9)
    assert len(set(pickle.loads(pickle.dumps(model)).predict(support.texts))) == 1


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        ({"l1_penalty": 0.1, "solver": "coordinate_descent"}, "Use solver='proximal'"),
        ({"l1_penalty": 0.1, "solver": "newton"}, "Use solver='proximal'"),
        ({"l2_penalty": 0}, "Set l2_penalty or l1_penalty"),
    ],
)
def test_options_that_make_no_sense_are_refused(support, options, mend):
    with pytest.raises(textcat.OptionError, match=mend):
        textcat.train(support, method="logistic", **options)


def test_a_history_that_would_not_fit_is_refused(toy, monkeypatch):
    monkeypatch.setattr(memory, "_limit", (30_000, "the test"))
    assert toy.fit("logistic", toy.one_hot(3), solver="gradient_descent").diagnostics["converged"]
    with pytest.raises(
        textcat.DataError, match="Lower max_terms, or use solver='coordinate_descent'"
    ):
        toy.fit("logistic", toy.one_hot(3), solver="lbfgs")

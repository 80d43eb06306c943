import dataclasses

import numpy as np
import pytest
from scipy import linalg
from scipy.special import log_softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

import textcat
from textcat.features.matrix import Features
from textcat.runtime import memory
from textcat.solvers import dual_descent

FORMS = ["isotropic", "shared", "isotropic_per_label", "diagonal", "full"]
UNEVEN = np.eye(4)[np.repeat(range(4), [8, 12, 16, 24])]
COUNTS = {"tf": "raw", "idf": "none", "norm": "none", "ngrams": 1, "subwords": False}


def scatters(toy, truth):
    return [np.cov(toy.x.T, aweights=toy.weights * members, bias=True) for members in truth.T]


def shared(toy, truth):
    return np.average(scatters(toy, truth), axis=0, weights=toy.weights @ truth)


def variance(covariance):
    return covariance.diagonal().mean()


def log_joint(toy, truth, form, gamma, pooled):
    """The definition, with every covariance written out."""
    identity, columns = np.eye(toy.x.shape[1]), []
    for members, scatter in zip(truth.T * toy.weights, scatters(toy, truth), strict=True):
        own = {
            "isotropic": pooled * identity,
            "shared": shared(toy, truth),
            "isotropic_per_label": variance(scatter) * identity,
            "diagonal": scatter * identity,
            "full": scatter,
        }[form]
        mean = np.average(toy.x, axis=0, weights=members)
        density = multivariate_normal(mean, (1 - gamma) * own + gamma * pooled * identity)
        columns.append(density.logpdf(toy.queries) + np.log(members.sum()))
    return np.transpose(columns)


def assert_same_posteriors(scores, expected):
    np.testing.assert_allclose(log_softmax(scores, 1), log_softmax(expected, 1), atol=1e-6)


@pytest.fixture
def unweighted(toy):
    return dataclasses.replace(toy, weights=np.ones(len(toy.x)))


@pytest.mark.parametrize("gamma", [0.3, 1])
@pytest.mark.parametrize("form", FORMS)
def test_agrees_with_the_normal_density(toy, form, gamma):
    expected = log_joint(toy, UNEVEN, form, gamma, variance(shared(toy, UNEVEN)))
    assert_same_posteriors(toy.scores("gaussian", UNEVEN, covariance=form, gamma=gamma), expected)


@pytest.mark.parametrize("form", FORMS)
def test_each_of_several_labels_is_set_against_the_texts_without_it(toy, form):
    tags = toy.tags(3)
    sides = [np.transpose([tag, 1 - tag]) for tag in tags.T]
    pooled = np.mean([variance(shared(toy, truth)) for truth in sides])
    expected = [log_joint(toy, truth, form, 0.3, pooled) @ [1, -1] for truth in sides]
    scores = toy.scores("gaussian", tags, covariance=form, gamma=0.3)
    np.testing.assert_allclose(scores.T, expected, atol=1e-6)


@pytest.mark.parametrize("only_dense", [False, True])
def test_a_shared_covariance_agrees_with_lda(unweighted, only_dense):
    toy = unweighted
    if only_dense:
        features, queries = Features.of_dense(toy.x), Features.of_dense(toy.queries)
        toy = dataclasses.replace(toy, features=features, query_features=queries)
    oracle = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4).fit(toy.x, UNEVEN.argmax(1))
    scores = toy.scores("gaussian", UNEVEN, gamma=0.4)
    assert_same_posteriors(scores, oracle.decision_function(toy.queries))


def test_a_diagonal_covariance_agrees_with_gaussian_naive_bayes(toy):
    oracle = GaussianNB(var_smoothing=0).fit(toy.x, UNEVEN.argmax(1), toy.weights)
    oracle.var_ = 0.6 * oracle.var_ + 0.4 * np.mean(oracle.class_prior_ @ oracle.var_)
    scores = toy.scores("gaussian", UNEVEN, covariance="diagonal", gamma=0.4)
    assert_same_posteriors(scores, oracle.predict_joint_log_proba(toy.queries))


def test_a_full_covariance_agrees_with_qda(unweighted):
    x, queries = unweighted.x[:, :5], unweighted.queries[:, :5]
    toy = type(unweighted)(*map(Features.of_dense, (x, queries)), x, queries, unweighted.weights)
    unit = np.sqrt(variance(shared(toy, UNEVEN)))  # the oracle shrinks towards a variance of 1
    oracle = QuadraticDiscriminantAnalysis(reg_param=0.4).fit(x / unit, UNEVEN.argmax(1))
    scores = toy.scores("gaussian", UNEVEN, covariance="full", gamma=0.4)
    assert_same_posteriors(scores, oracle.decision_function(queries / unit))


@pytest.mark.parametrize("directions", [1, 2, 3, 9])
def test_fisher_takes_the_nearest_mean_in_the_leading_directions(toy, directions):
    within, sizes = shared(toy, UNEVEN), toy.weights @ UNEVEN
    within = 0.6 * within + 0.4 * variance(within) * np.eye(len(within))
    means = (UNEVEN.T * toy.weights) @ toy.x / sizes[:, None]
    axes = linalg.eigh(np.cov(means.T, aweights=sizes, bias=True), within)[1][:, -directions:]
    distances = np.square((toy.queries[:, None] - means) @ axes).sum(axis=2)
    fit = toy.fit("gaussian", UNEVEN, gamma=0.4, variant="fisher", directions=directions)
    assert_same_posteriors(fit.predictor.scores(toy.query_features), np.log(sizes) - distances / 2)
    assert fit.diagnostics["directions"] == min(directions, 3)


def test_fisher_finds_that_labels_along_a_line_need_one_direction():
    texts = ["hot " * (n + 10 * step) + "cold " * n for step in range(4) for n in (1, 2, 3)]
    labels = np.repeat(range(4), 3).tolist()
    model = textcat.train(texts, labels, method="gaussian", variant="fisher", **COUNTS)
    assert model.diagnostics["directions"] == 1
    assert model.predict(texts) == labels


@pytest.mark.parametrize(
    ("simpler", "richer", "first", "second"),
    [
        ("isotropic", "shared", [(1, 2), (9, 10)], [(3, 2), (11, 10)]),
        ("shared", "isotropic_per_label", [(5, 4), (5, 6)], [(1, 5), (9, 5)]),
        ("isotropic_per_label", "diagonal", [(5, 1), (5, 9)], [(1, 5), (9, 5)]),
        ("diagonal", "full", [(1, 1), (9, 9)], [(1, 9), (9, 1)]),
    ],
)
def test_each_form_tells_apart_what_a_simpler_one_cannot(simpler, richer, first, second):
    texts, labels = ["up " * x + "down " * y for x, y in first + second], list("aabb")

    def answers(form):
        options = COUNTS | {"covariance": form, "gamma": 1 if form == "isotropic" else 0.01}
        options["svd"] = 2 if form == "full" else None
        model = textcat.train(texts, labels, method="gaussian", calibrate=False, **options)
        return model.predict(texts)

    assert answers(richer) == labels != answers(simpler)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("multi_label", [False, True])
def test_a_label_without_rows_is_never_the_answer(toy, form, multi_label):
    truth = toy.tags(3) if multi_label else UNEVEN
    scores = toy.scores("gaussian", np.pad(truth, [(0, 0), (0, 1)]), covariance=form)
    assert np.isfinite(scores).all()
    assert (scores[:, -1] < (0 if multi_label else scores.max(axis=1))).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.filterwarnings("ignore:svd is reduced")
def test_one_text_to_a_label_is_enough(form):
    texts, labels = ["stripes", "cider", "chutney"], ["zebra", "apple", "mango"]
    model = textcat.train(texts, labels, method="gaussian", covariance=form, calibrate=False)
    assert model.predict(texts) == labels


@pytest.mark.parametrize("form", FORMS[2:])
def test_the_terms_shares_add_up_to_a_quadratic_score(toy, form):
    predictor = toy.fit("gaussian", UNEVEN, covariance=form).predictor
    query = toy.query_features.take(slice(1))
    total = predictor.weights_at(query, 2) @ toy.queries[0] + predictor.linear.intercept[2]
    assert total == pytest.approx(predictor.scores(query)[0, 2])


def test_stopping_early_is_reported(toy, monkeypatch):
    monkeypatch.setattr(dual_descent, "_CHEAP_WORK", 0)
    monkeypatch.setattr(dual_descent, "_MOST_EPOCHS", 2)
    fit = toy.fit("gaussian", UNEVEN, gamma=0.01)
    assert fit.diagnostics == {"iterations": 2, "converged": False}
    assert "Raise gamma" in fit.warnings[0]


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        ({"covariance": "full", "svd": None}, "Set svd"),
        ({"covariance": "isotropic", "gamma": 0.5}, "no effect"),
        ({"covariance": "diagonal", "variant": "fisher"}, "covariance='shared'"),
        ({"variant": "plain", "directions": 2}, "variant='fisher'"),
    ],
)
def test_senseless_combinations_are_refused(support, options, mend):
    with pytest.raises(textcat.OptionError, match=mend):
        textcat.train(support, method="gaussian", **options)


def test_fisher_refuses_several_labels_to_a_text(tagged):
    with pytest.raises(textcat.OptionError, match="one label to a text"):
        textcat.train(tagged, method="gaussian", variant="fisher")


def test_covariances_that_would_not_fit_are_refused(toy, monkeypatch):
    monkeypatch.setattr(memory, "_limit", (100_000, "this test"))
    toy.fit("gaussian", UNEVEN, covariance="diagonal")
    with pytest.raises(textcat.DataError, match="Lower svd"):
        toy.fit("gaussian", UNEVEN, covariance="full")

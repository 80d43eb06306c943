import numpy as np
import pytest
from sklearn.svm import LinearSVC

import textcat
from textcat.errors import OptionError


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_batch_agrees_with_a_weighted_linear_svc(toy, multi_label):
    truth = toy.tags(3) if multi_label else toy.one_hot(3)
    weights = toy.weights / (np.square(toy.x).sum(axis=1) + 1)
    machine = LinearSVC(C=2, dual=False, tol=1e-12)
    columns = [machine.fit(toy.x, y, weights).decision_function(toy.queries) for y in truth.T]
    scores = toy.scores("relaxation", truth, l2_penalty=0.25)
    np.testing.assert_allclose(scores, np.column_stack(columns), atol=1e-5)


@pytest.mark.parametrize("options", [{"variant": "online"}, {"l2_penalty": 0.25}])
def test_the_margin_scales_the_scores(toy, options):
    fits = (toy.fit("relaxation", toy.one_hot(3), margin=m, **options) for m in (1, 3))
    unit, wide = (fit.predictor.scores(toy.query_features) for fit in fits)
    np.testing.assert_allclose(wide, 3 * unit, atol=1e-9)


def test_it_goes_on_where_the_perceptron_is_content(support):
    def least_margin(method):
        options = {"variant": "online", "multiclass": "one_vs_rest", "calibrate": False}
        model = textcat.train(support, method=method, **options)
        signs = np.where(np.equal.outer(support.labels, model.labels), 1, -1)
        return (signs * model.decision_function(support.texts)).min()

    assert 0 < least_margin("perceptron") < 0.5 < least_margin("relaxation")


@pytest.mark.parametrize(("variant", "penalty"), [("online", 1), ("batch", None)])
def test_the_penalty_belongs_to_the_batch(support, variant, penalty):
    with pytest.raises(OptionError, match="l2_penalty"):
        textcat.train(support, method="relaxation", variant=variant, l2_penalty=penalty)

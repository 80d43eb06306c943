import pickle
from functools import partial

import numpy as np
import pytest

import textcat

TEXTS = ["red apple", "red fruit", "green apple", "red brick"]


@pytest.fixture(params=["gaussian", "naive_bayes"])
def train(request):
    return partial(textcat.train, TEXTS, method=request.param, calibrate=False)


@pytest.mark.parametrize(
    ("priors", "odds"), [("data", 3), ({10: 0.2, 2: 0.8}, 4), ('{"10": 0.9, "2": 0.1}', 1 / 9)]
)
def test_priors_move_the_odds(train, priors, odds):
    def log_odds(model):
        scores = dict(zip(model.labels, model.decision_function(["red"])[0], strict=True))
        return scores[2] - scores[10]

    model, even = train([2, 2, 2, 10], priors=priors), train([2, 2, 2, 10], priors="uniform")
    assert log_odds(model) - log_odds(even) == pytest.approx(np.log(odds), abs=1e-3)
    assert pickle.loads(pickle.dumps(model)).options == model.options


def test_each_of_several_labels_has_a_prior_of_its_own(train):
    tags = [["a"], ["a", "b"], ["a"], ["b"]]
    given, even = train(tags, priors={"a": 0.8, "b": 0.9}), train(tags, priors="uniform")
    moved = given.decision_function(["red"]) - even.decision_function(["red"])
    assert moved[0] == pytest.approx(np.log([4, 9]), abs=1e-3)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"fruit": 0.5, "wal": 0.5}, "Did you mean 'wall'"),
        ({"fruit": 0.5}, "Add .*wall"),
        ({"fruit": 0, "wall": 0.5}, "greater than 0"),
        ("even", "'data' or 'uniform'"),
        ('{"fruit": ', "priors cannot be"),
    ],
)
def test_bad_priors_are_refused(train, priors, message):
    with pytest.raises(textcat.OptionError, match=message):
        train(["fruit", "fruit", "fruit", "wall"], priors=priors)

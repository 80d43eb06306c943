from dataclasses import replace

import numpy as np
import pytest

from textcat.features.matrix import Features
from textcat.predictors.linear import Linear
from textcat.predictors.protocol import load_predictor
from textcat.predictors.prototypes import Prototypes
from textcat.storage.part import MalformedError, UnreadableError

LINEAR = Linear(np.array([[1.0, 0, 2], [0, 1, 0]]), np.zeros(3))
PART = Prototypes(LINEAR, np.array([0, 2, 3]), np.array([-1, -1, -0.5])).to_part()


def test_a_mixture_adds_up_its_components():
    scores = load_predictor(PART, 2, 2).scores(Features.of_dense(np.float32([[1, 2]])))
    assert scores[0] == pytest.approx([np.log(np.exp(1 - 5) + np.exp(2 - 5)), 2 - 2.5])


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("bounds", np.uint32([0, 3, 3])),
        ("bounds", np.uint32([0, 2, 4])),
        ("bounds", np.uint32([0, 3])),
        ("curvatures", np.float32([-1, -1])),
        ("curvatures", np.float32([-1, -1, np.nan])),
        ("linear.values", np.zeros((2, 2), np.float32)),
    ],
)
def test_an_unsound_array_is_refused(name, array):
    with pytest.raises(MalformedError):
        load_predictor(replace(PART, arrays=PART.arrays | {name: array}), 2, 2)


def test_an_unknown_rule_asks_for_an_upgrade():
    with pytest.raises(UnreadableError, match="Upgrade"):
        load_predictor(replace(PART, settings=PART.settings | {"rule": "median"}), 2, 2)

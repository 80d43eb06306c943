"""The stored forms of the predictors that extend a linear one."""

import dataclasses

import numpy as np
import pytest
from scipy import sparse

from textcat.features.matrix import Features
from textcat.predictors.linear import Linear
from textcat.predictors.offset import Offset
from textcat.predictors.protocol import load_predictor
from textcat.predictors.quadratic import Quadratic
from textcat.storage.part import MalformedError

TERMS, LABELS = 3, 2


def ones(*shape):
    return np.ones(shape, np.float32)


LINEAR = Linear(sparse.csr_array(ones(TERMS, LABELS)), ones(LABELS))
CASES = [
    (Quadratic(LINEAR, ones(LABELS)), 6 + 13),
    (Quadratic(LINEAR, ones(TERMS, LABELS)), 6 + 13),
    (Quadratic(LINEAR, ones(LABELS, TERMS, TERMS)), 6 + 25),
    (Offset(LINEAR, ones(TERMS), 2 * ones(LABELS)), 6 + 15),
]


@pytest.mark.parametrize(("predictor", "score"), CASES)
def test_a_column_that_repeats_adds_up(predictor, score):
    row = sparse.csr_array((np.float32([1, 3, 1]), [2, 0, 2], [0, 3]), (1, TERMS))
    loaded = load_predictor(predictor.to_part(), TERMS, LABELS)
    assert loaded.scores(Features.of(row)).tolist() == [[score, score]]


@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a[None], lambda a: a * np.nan])
@pytest.mark.parametrize("predictor", [predictor for predictor, _ in CASES])
def test_every_array_is_validated(predictor, damage):
    part = predictor.to_part()
    for name, array in part.arrays.items():
        damaged = dataclasses.replace(part, arrays=part.arrays | {name: damage(array)})
        with pytest.raises(MalformedError):
            load_predictor(damaged, TERMS, LABELS)

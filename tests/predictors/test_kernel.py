from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from textcat.features.matrix import Features
from textcat.predictors.kernel import Basis, KernelMachine
from textcat.predictors.linear import Linear
from textcat.predictors.protocol import load_predictor
from textcat.predictors.similarity import Similarity
from textcat.storage.part import MalformedError, UnreadableError

ROWS = np.array([[1, 0, 0], [0.6, 0.8, 0], [0, 0, 2], [0, 0, 0]], np.float32)
COEFFICIENTS = np.array([[1, 0], [3, -1], [2, 1], [0, 0.5]], np.float32)
INTERCEPT = np.array([0.5, -1], np.float32)


def machine(kernel="rbf", layout=np.asarray):
    basis = Basis.of(sparse.csr_array(ROWS), Similarity(kernel, 0.7, 3))
    targets = sparse.csr_array(np.eye(2)[[0, 0, 1, 1]])
    return KernelMachine(basis, Linear(layout(COEFFICIENTS), INTERCEPT), targets, list("abcd"))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf"])
def test_stored_scores_follow_the_kernel_for_rows_of_any_length(kernel, layout):
    stored = load_predictor(machine(kernel, layout).to_part(), 3, 2)
    gram = pairwise_kernels(ROWS, metric=kernel, filter_params=True, gamma=0.7, degree=3)
    scores = stored.scores(Features.of(sparse.csr_array(ROWS)))
    np.testing.assert_allclose(scores, gram @ COEFFICIENTS + INTERCEPT, atol=1e-4)
    basis = stored.basis
    np.testing.assert_allclose(basis.similarity.with_itself(basis.squares), gram.diagonal(), 1e-6)


def test_it_names_the_related_rows_that_added_most():
    neighbors = machine().neighbors(Features.of(sparse.csr_array(ROWS[:1])))
    assert neighbors == [("b", [0], pytest.approx(0.6)), ("a", [0], 1.0)]


@pytest.mark.parametrize(
    "settings", [{"kernel": "cubic"}, {"gamma": -1.0}, {"degree": 99}, {"ids": []}, {"ids": ["a"]}]
)
def test_unsound_settings_are_refused(settings):
    part = machine().to_part()
    with pytest.raises((MalformedError, UnreadableError)):
        load_predictor(replace(part, settings=part.settings | settings), 3, 2)


def test_every_array_is_checked():
    part = machine().to_part()
    for name, array in part.arrays.items():
        unsound = np.full_like(array, np.nan if array.dtype.kind == "f" else 99)
        for wrong in array[:-1], unsound:
            with pytest.raises(MalformedError):
                load_predictor(replace(part, arrays=part.arrays | {name: wrong}), 3, 2)

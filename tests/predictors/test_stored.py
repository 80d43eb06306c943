"""Reading the predictors that keep their training rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Targets, learn
from textcat.options.methods import METHODS
from textcat.predictors.protocol import load_predictor
from textcat.storage.part import MalformedError, UnreadableError

ROWS, TERMS, LABELS = 12, 9, 3
FEATURES = Features.of(sparse.csr_array(np.random.default_rng(0).random((ROWS, TERMS), np.float32)))
RECIPES = {
    "plain": ("knn", {}),
    "parzen": ("knn", {"vote": "parzen", "k": None, "bandwidth": 0.3, "metric": "euclidean"}),
    "pool": ("knn", {"vote": "pool", "term_weights": "chi_squared"}),
    "adaptive": ("adaptive_knn", {}),
    "regression": ("local_regression", {}),
    "code": ("sparse_coding", {}),
}


def fitted(recipe):
    method, options = RECIPES[recipe]
    truth = sparse.csr_array(np.eye(LABELS, dtype=np.float32)[np.arange(ROWS) % LABELS])
    targets = Targets(truth, np.ones(ROWS), range(ROWS))
    return learn(FEATURES, targets, METHODS[method](**options), Context()).predictor


def refuse(part):
    with pytest.raises((MalformedError, UnreadableError)):
        load_predictor(part, TERMS, LABELS)


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_array_is_checked(recipe):
    predictor = fitted(recipe)
    part = predictor.to_part()
    copy = load_predictor(part, TERMS, LABELS)
    np.testing.assert_array_equal(copy.scores(FEATURES), predictor.scores(FEATURES))
    for name, array in part.arrays.items():
        for damaged in array[:-1], np.full_like(array, np.nan if array.dtype.kind == "f" else 999):
            refuse(replace(part, arrays=part.arrays | {name: damaged}))


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("plain", {"k": None}),
        ("plain", {"k": ROWS + 1}),
        ("plain", {"vote": "loudest"}),
        ("plain", {"metric": "manhattan"}),
        ("plain", {"metric": "euclidean"}),
        ("parzen", {"bandwidth": 0.0}),
        ("pool", {"k": 0}),
        ("adaptive", {"size": ROWS + 1}),
        ("adaptive", {"rule": {"kind": "guess", "settings": {}}}),
        ("adaptive", {"rule": {"kind": "adaptive_vote", "settings": {"k": 3, "penalty": 0.0}}}),
        ("regression", {"rule": {"kind": "regression", "settings": {"penalty": 1.0}}}),
        ("code", {"rule": {"kind": "sparse_code", "settings": {"penalty": 1.0, "kernel": "?"}}}),
    ],
)
def test_each_setting_is_checked(recipe, settings):
    part = fitted(recipe).to_part()
    refuse(replace(part, settings=part.settings | settings))


@pytest.mark.parametrize(
    ("recipe", "name", "factor"),
    [("pool", "weights", 0), ("code", "postings.values", 2), ("code", "postings.columns", 0)],
)
def test_rows_that_a_rule_cannot_use_are_refused(recipe, name, factor):
    part = fitted(recipe).to_part()
    refuse(replace(part, arrays=part.arrays | {name: part.arrays[name] * factor}))

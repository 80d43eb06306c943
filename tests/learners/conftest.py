"""Small float64 problems, on which a learner has to reach its oracle's optimum."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import sparse

from textcat.data.labels import LabelSet
from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Targets, learn
from textcat.options.methods import METHODS
from textcat.solvers import dual_descent

ROWS, QUERIES, TERMS, WORDS = 60, 20, 40, 12


@dataclass(frozen=True)
class Toy:
    """`x` and `queries` are what the oracle gets: the features, multiplied out."""

    features: Features
    query_features: Features
    x: np.ndarray
    queries: np.ndarray
    weights: np.ndarray

    def classes(self, count):
        return np.arange(ROWS) % count

    def one_hot(self, count):
        return np.eye(count)[self.classes(count)]

    def tags(self, count):
        """Any number of labels to a row, and none for some."""
        return (np.random.default_rng(1).random((ROWS, count)) < 0.3).astype(float)

    def fit(self, method, truth, **options):
        labels = LabelSet(range(truth.shape[1]), multi_label=bool((truth.sum(axis=1) != 1).any()))
        targets = Targets(sparse.csr_array(truth), self.weights, range(ROWS), labels)
        return learn(self.features, targets, METHODS[method](**options), Context())

    def scores(self, method, truth, **options):
        fit = self.fit(method, truth, **options)
        assert not fit.warnings
        return fit.predictor.scores(self.query_features)


@pytest.fixture(params=["plain", "weighted", "factored", "dense"])
def toy(request, monkeypatch):
    # The solver otherwise stops where accuracy does, some digits short of the optimum.
    monkeypatch.setattr(dual_descent, "_CHEAP_WORK", 2e8)
    generator = np.random.default_rng(0)

    def matrix(*shape):
        return sparse.random_array(shape, density=0.3, format="csr", rng=generator) / 2

    direct, words = matrix(ROWS + QUERIES, TERMS), matrix(ROWS + QUERIES, WORDS)
    links = matrix(WORDS, TERMS)
    features, dense = Features.of(direct), direct.toarray()
    if request.param == "factored":
        features, dense = Features(direct, words, links), dense + words.toarray() @ links.toarray()
    if request.param == "dense":
        block = generator.uniform(0, 0.3, (ROWS + QUERIES, 5))
        features, dense = replace(features, dense=block), np.hstack([dense, block])
    weights = generator.uniform(0.2, 3, ROWS) if request.param == "weighted" else np.ones(ROWS)
    rows, queries = slice(ROWS), slice(ROWS, None)
    return Toy(features.take(rows), features.take(queries), dense[rows], dense[queries], weights)

import numpy as np
import pytest
from scipy import linalg, sparse
from sklearn.preprocessing import normalize

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Targets, learn
from textcat.options.methods import METHODS


def adapted_distances(x, classes, weights, query, penalty):
    """The textbook's formula, with its matrices of terms × terms."""
    p, identity = weights / weights.sum(), np.eye(x.shape[1])
    means = np.array([np.average(x, axis=0, weights=p * (classes == own)) for own in classes])
    within, between = ((rows.T * p) @ rows for rows in (x - means, means - p @ x))
    root = linalg.inv(linalg.sqrtm(within + penalty / weights.sum() * identity))
    metric = root @ (root @ between @ root + identity) @ root
    return np.einsum("id,de,ie->i", x - query, metric, x - query)


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_voters_are_the_nearest_by_the_dense_formula(toy, multi_label):
    truth = toy.tags(3) if multi_label else toy.one_hot(3)
    x, weights, classes = normalize(toy.x), toy.weights / toy.weights.mean(), truth @ [1, 2, 4]
    found = toy.scores("adaptive_knn", truth, k=5, l2_penalty=0.3)
    for query, scores in zip(normalize(toy.queries), found, strict=True):
        near = np.argsort(-x @ query)[:50]
        near = near[x[near] @ query > 0]
        distances = adapted_distances(x[near], classes[near], weights[near], query, 0.3)
        voters = near[np.argsort(distances)[:5]]
        votes = weights[voters] * (x[voters] @ query)
        np.testing.assert_allclose(scores, votes @ truth[voters] / votes.sum(), atol=1e-9)


def test_it_beats_knn_where_the_label_depends_on_one_axis():
    x = np.random.default_rng(0).uniform(1, 2, (700, 7))
    x[:, 1:] = 4 * x[:, 1:] - 2  # the other axes are wider, and mislead
    x[:, -1] = 30  # so that cosines rank as distances do
    classes, features = (x[:, 0] > 1.5).astype(int), Features.of_dense(x)
    targets = Targets(sparse.csr_array(np.eye(2)[classes[:300]]), np.ones(300), range(300))

    def accuracy(method, **options):
        fit = learn(features.take(slice(300)), targets, METHODS[method](k=5, **options), Context())
        return np.mean(fit.predictor.scores(features).argmax(axis=1)[300:] == classes[300:])

    assert accuracy("adaptive_knn", l2_penalty=1e-4) > accuracy("knn") + 0.05


@pytest.mark.parametrize("labels", [1, 3])
def test_it_falls_back_where_the_neighbours_agree(toy, labels):
    predictor = toy.fit("adaptive_knn", toy.one_hot(labels)).predictor
    assert set(predictor.fallbacks(toy.query_features)) == {labels == 1}

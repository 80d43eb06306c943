from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from textcat.solvers.kmeans import spherical_kmeans


def cluster(rows, most, seed=0):
    generator = np.random.default_rng(seed)
    return spherical_kmeans(sparse.csr_array(rows), np.ones(len(rows)), most, generator)


def test_one_cluster_is_rocchios_prototype():
    rows = np.random.default_rng(0).random((30, 5))
    expected = normalize(rows.sum(axis=0, keepdims=True))
    np.testing.assert_allclose(cluster(rows, 1).directions.toarray(), expected)


@pytest.mark.parametrize("seed", range(5))
def test_the_objective_rises_to_a_fixed_point(seed):
    rows = np.random.default_rng(seed).standard_normal((200, 4))
    clusters = cluster(rows, 6, seed)
    assert len(clusters.objectives) > 3
    assert np.diff(clusters.objectives).min() > -1e-12
    best = (rows @ clusters.directions.toarray().T).max(axis=1)
    assert clusters.objectives[-1] == pytest.approx(best.sum(), rel=1e-4)


def test_there_are_no_more_clusters_than_directions():
    rows = np.array([[1.0, 0], [3, 0], [0, 0], [1, 1], [2, 2]])
    directions = sorted(cluster(rows, 4).directions.toarray().tolist())
    np.testing.assert_allclose(directions, [[0.5**0.5, 0.5**0.5], [1, 0]])


def test_a_cluster_that_loses_its_rows_starts_again():
    # The heavy rows draw the outer clusters inwards, which then take both rows of the middle one.
    angles, weights = np.radians([0, 4.9, 10, 24, 26, 40]), np.array([1.0, 99, 1, 1, 99, 1])
    rows = sparse.csr_array(np.column_stack([np.cos(angles), np.sin(angles)]))
    seeds = iter([0, 2, 5])
    clusters = spherical_kmeans(rows, weights, 3, SimpleNamespace(choice=lambda _, p: next(seeds)))
    assert clusters.assignment.tolist() == [0, 0, 0, 2, 2, 1]
    assert np.diff(clusters.objectives).min() > -1e-12

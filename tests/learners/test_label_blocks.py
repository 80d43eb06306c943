import pickle

import numpy as np
import pytest

import textcat
from textcat.learners import linear


def test_pruning_keeps_each_labels_largest_weights():
    weights = np.array([[5.0, 0], [-4, 1e-9], [3, 0], [2, -1]])
    assert linear.prune(weights, 2).toarray().tolist() == [[5, 0], [-4, 0], [0, 0], [0, -1]]


@pytest.mark.parametrize("method", ["svm", "least_squares", "relaxation"])
def test_labels_fitted_in_blocks_score_as_those_fitted_together(support, method, monkeypatch):
    labels = [f"{label} {row % 3}" for row, label in enumerate(support.labels)]

    def scores(threads):
        options = {"method": method, "calibrate": False, "threads": threads}
        model = textcat.train(support.texts, labels, **options)
        return pickle.loads(pickle.dumps(model)).decision_function(support.texts)

    together = scores(threads=1)
    # A corpus large enough to need blocks would take a minute.
    monkeypatch.setattr(linear, "_DENSE_WEIGHTS", 1)
    in_blocks = scores(threads=1)

    assert 0 < np.abs(in_blocks - together).mean() < 0.02
    np.testing.assert_array_equal(in_blocks, scores(threads=3))

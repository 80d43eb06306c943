from itertools import pairwise

import numpy as np
import pytest
from scipy import special
from sklearn.svm import LinearSVC

from textcat.learners import label_tree

LABELS = 21


@pytest.fixture(autouse=True)
def small_nodes(monkeypatch):
    """So that a few labels make three levels."""
    monkeypatch.setattr(label_tree, "_MOST_LEAVES", 3)
    monkeypatch.setattr(label_tree, "_MOST_SPLITS", 2)


def paths(nodes):
    """Each label's nodes, from below the root to its leaf."""
    inner, found = len(nodes.indptr) - 1, {0: []}
    for node in range(inner):
        for child in range(nodes.first_child[node], nodes.first_child[node + 1]):
            found[child] = [*found[node], child]
    return {int(label): found[inner + leaf] for leaf, label in enumerate(nodes.labels)}


def margins(tree, rows):
    """rows × nodes, from a dense table of all the weights."""
    nodes = tree.nodes
    weights = np.zeros((tree.terms, len(nodes.scales)))
    for node in range(len(nodes.indptr) - 1):
        own = slice(nodes.indptr[node], nodes.indptr[node + 1])
        weights[nodes.terms[own], nodes.first_child[node] + nodes.children[own]] = nodes.values[own]
    return rows @ (weights * nodes.scales) + nodes.intercept


def exhaustive(tree, rows):
    steps, of_label = special.log_expit(5 * margins(tree, rows)), paths(tree.nodes)
    return np.column_stack(
        [steps[:, of_label[label]].sum(axis=1) for label in range(len(of_label))]
    )


@pytest.mark.parametrize("several", [False, True])
def test_a_beam_as_wide_as_the_tree_equals_exhaustive_scoring(toy, several):
    truth = toy.tags(LABELS) if several else toy.one_hot(LABELS)
    tree = toy.fit("label_tree", truth, beam=LABELS).predictor
    assert {len(path) for path in paths(tree.nodes).values()} == {3}
    expected = exhaustive(tree, toy.queries)
    np.testing.assert_allclose(tree.scores(toy.query_features), expected, atol=1e-4)


def test_a_narrow_beam_gives_exact_scores_for_the_best_path(toy, monkeypatch):
    monkeypatch.setattr("textcat.predictors.label_tree.SHORTLIST", 2)
    tree = toy.fit("label_tree", toy.one_hot(LABELS), beam=1).predictor
    found, expected = tree.shortlisted(toy.query_features), exhaustive(tree, toy.queries)
    assert found.values.shape == (len(toy.queries), 2)
    np.testing.assert_allclose(found.values, np.take_along_axis(expected, found.labels, 1), 1e-4)
    of_label, steps = paths(tree.nodes), margins(tree, toy.queries)
    tops = sorted({path[0] for path in of_label.values()})
    assert [of_label[best][0] for best in found.best()] == [
        tops[at] for at in steps[:, tops].argmax(1)
    ]


def test_each_node_agrees_with_linear_svc_on_its_parents_rows(toy, monkeypatch):
    monkeypatch.setattr(label_tree, "_NEGLIGIBLE", 0.0)
    monkeypatch.setattr("textcat.solvers.dual_descent._CHEAP_WORK", 2e9)
    truth = toy.one_hot(LABELS)
    tree = toy.fit("label_tree", truth, l2_penalty=0.5).predictor
    of_rows = [[0, *paths(tree.nodes)[label]] for label in truth.argmax(axis=1)]
    found = margins(tree, toy.queries)
    for parent, node in {pair for path in of_rows for pair in pairwise(path)}:
        rows = [row for row, path in enumerate(of_rows) if parent in path]
        oracle = LinearSVC(C=1, tol=1e-9, dual=False).fit(
            toy.x[rows], [node in of_rows[row] for row in rows], toy.weights[rows]
        )
        # The weights are stored in one byte each.
        np.testing.assert_allclose(found[:, node], oracle.decision_function(toy.queries), atol=0.02)


def test_only_a_documents_strongest_terms_count_at_the_length_of_all(toy, monkeypatch):
    monkeypatch.setattr(label_tree, "TERMS_OF_A_TEXT", 4)
    tree = toy.fit("label_tree", toy.one_hot(LABELS), beam=LABELS).predictor
    terms, dense = np.split(toy.queries, [toy.query_features.direct.shape[1]], axis=1)
    kept = terms * (terms >= np.sort(terms, axis=1)[:, [-4]])
    kept *= np.linalg.norm(terms, axis=1, keepdims=True) / np.linalg.norm(
        kept, axis=1, keepdims=True
    )
    expected = exhaustive(tree, np.hstack([kept, dense]))
    np.testing.assert_allclose(tree.scores(toy.query_features), expected, atol=1e-4)

"""Shards give the model that scikit-learn finds, or that the same rows give in memory."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

import textcat


def scores(model, texts):
    answers = model.classify_many(texts, top_k=len(model.labels))
    by_label = [{each.label: each.raw_score for each in answer.ranking} for answer in answers]
    return np.array([[own.get(label, np.nan) for label in model.labels] for own in by_label])


@pytest.fixture
def both(request, monkeypatch):
    """Trains in memory and then in a few shards, both to the optimum."""
    monkeypatch.setattr("textcat.solvers.dual_descent._ENOUGH", 2e-4)
    monkeypatch.setattr("textcat.solvers.dual_descent._MOST_EPOCHS", 2000)

    def train(corpus, **options):
        whole = textcat.train(corpus, calibrate=False, **options)
        request.getfixturevalue("small_shards")
        monkeypatch.setattr("textcat.training.shards.shuffling._MIXED_AT_ONCE", 32)
        return whole, textcat.train(corpus, calibrate=False, **options)

    return train


@pytest.mark.parametrize("method", ["svm", "logistic", "least_squares"])
def test_the_optimum_is_that_of_scikit_learn(both, support, unseen, method):
    _, model = both(support, method=method, l2_penalty=0.5, subwords=False)
    vectorizer = textcat.Vectorizer(subwords=False)
    vectors = vectorizer.fit(support.texts, support.labels).transform(support.texts).astype(float)
    new = vectorizer.transform(unseen.texts)
    found = scores(model, unseen.texts)
    if method == "least_squares":
        one_hot = np.equal.outer(support.labels, model.labels)
        expected = Ridge(alpha=0.5, tol=1e-8).fit(vectors, one_hot).predict(new)
    else:
        oracle = LinearSVC(tol=1e-8) if method == "svm" else LogisticRegression(tol=1e-8)
        expected = oracle.fit(vectors, support.labels).decision_function(new)
    answered = ~np.isnan(found).any(axis=1)
    assert answered.mean() > 0.95
    np.testing.assert_allclose(found[answered], expected[answered], atol=0.01)


@pytest.mark.parametrize(
    ("corpus", "options"),
    [
        ("support", {"method": "rocchio"}),
        ("support", {"method": "rocchio", "norm": "none"}),
        ("support", {"method": "naive_bayes"}),
        ("support", {"method": "naive_bayes", "variant": "complement"}),
        ("support", {"multiclass": "kesler"}),
        ("support", {"class_weight": {"billing": 5}, "sample_weight": [1, 3, 0] * 180}),
        ("support", {"stem": "english", "stop_words": "english", "tf": "bm25", "min_df": 2}),
        ("support", {"label_map": {"billing": None, "shipping": "other"}}),
        ("tagged", {}),
        ("tagged", {"class_weight": "balanced", "method": "logistic", "l2_penalty": 0.5}),
        ("tagged", {"method": "naive_bayes"}),
    ],
)
def test_it_is_the_model_that_memory_gives(request, both, unseen, corpus, options):
    whole, sharded = both(request.getfixturevalue(corpus), **options)
    assert sharded.options == whole.options
    assert sharded.labels == whole.labels
    expected = scores(whole, unseen.texts)
    np.testing.assert_allclose(scores(sharded, unseen.texts), expected, atol=0.01, rtol=1e-4)


def test_leaves_borrow_from_their_parents(both, support, unseen):
    paths = [f"{len(label) % 3} > {label}" for label in support.labels]
    whole, sharded = both(textcat.Corpus(support.texts, paths), hierarchy=" > ")
    np.testing.assert_allclose(
        scores(sharded, unseen.texts), scores(whole, unseen.texts), atol=0.01
    )


def test_labels_in_blocks(both, monkeypatch, support, unseen):
    monkeypatch.setattr("textcat.learners.linear._DENSE_WEIGHTS", 1)
    labels = [
        f"{label} {len(text) % 3}"
        for text, label in zip(support.texts, support.labels, strict=True)
    ]
    whole, sharded = both(textcat.Corpus(support.texts, labels))
    np.testing.assert_allclose(
        scores(sharded, unseen.texts), scores(whole, unseen.texts), atol=0.03
    )


def test_rows_sorted_by_label_take_no_more_passes(small_shards, support):
    pairs = sorted(zip(support.labels, support.texts, strict=True))
    in_order = textcat.train([text for _, text in pairs], [label for label, _ in pairs])
    assert (
        in_order.diagnostics["iterations"] <= textcat.train(support).diagnostics["iterations"] + 2
    )


def test_threads_do_not_change_the_model(small_shards, support, tmp_path):
    for threads in 1, 3:
        textcat.train(support, threads=threads).save(tmp_path / str(threads))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_a_label_tree_from_a_file_is_as_accurate(request, monkeypatch, support_file, tmp_path):
    monkeypatch.setattr("textcat.learners.label_tree._MOST_LEAVES", 2)
    monkeypatch.setattr("textcat.learners.label_tree._MOST_SPLITS", 1)
    rows = support_file.read_text().splitlines(keepends=True)
    (tmp_path / "train.csv").write_text("".join(rows[:1] + rows[1::2]))
    (tmp_path / "test.csv").write_text("".join(rows[::2]))
    test = textcat.read(tmp_path / "test.csv")
    whole = textcat.train(tmp_path / "train.csv", method="label_tree")
    request.getfixturevalue("small_shards")
    sharded = textcat.train(tmp_path / "train.csv", method="label_tree")
    assert (
        sharded.report.measured_on.rows < whole.report.measured_on.rows
    )  # one fold, so it was in shards
    assert np.mean(np.equal(sharded.predict(test.texts), whole.predict(test.texts))) > 0.95

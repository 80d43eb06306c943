from math import log

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

import textcat

WORDS = {"ngrams": 1, "subwords": False, "min_df": 1}
FRUIT = ["apple apple apple pear", "apple plum", "apple plum plum fig fig fig"]


def bm25(count, relative_length):
    return count * 2.2 / (count + 1.2 * (0.25 + 0.75 * relative_length))


def vector(text, **options):
    vectorizer = textcat.Vectorizer(**WORDS | options).fit(FRUIT)
    assert vectorizer.terms == ["apple", "fig", "pear", "plum"]
    return vectorizer.transform([text]).toarray()[0]


@pytest.mark.parametrize(
    ("tf", "apple", "pear"),
    [
        ("raw", 3, 1),
        ("boolean", 1, 1),
        ("log", log(4), log(2)),
        ("augmented", 0.875, 0.625),
        ("max", 0.75, 0.25),
        ("bm25", bm25(3, 8 / 4), bm25(1, 8 / 4)),
    ],
)
def test_worked_term_frequencies(tf, apple, pear):
    # Unknown words count towards the text's length and its largest count.
    found = vector("apple apple apple pear kiwi kiwi kiwi kiwi", tf=tf, idf="none", norm="none")
    assert found == pytest.approx([apple, 0, pear, 0])


def test_bm25_saturates_and_counts_for_less_in_a_longer_text():
    def apple(text):
        return vector(text, tf="bm25", idf="none", norm="none")[0]

    assert apple("apple fig fig fig") == pytest.approx(1)  # once, in a text of the mean length
    assert apple("apple" + " fig" * 7) == pytest.approx(2.2 / 3.1)
    assert apple("apple " * 10_000) == pytest.approx(2.2 / 1.225, rel=1e-4)


@pytest.mark.parametrize(
    ("idf", "weights"),
    [
        ("none", [1, 1, 1, 1]),
        ("plain", [0, log(3), log(3), log(1.5)]),
        ("smooth", [1, 1 + log(2), 1 + log(2), 1 + log(4 / 3)]),
    ],
)
def test_worked_inverse_document_frequencies(idf, weights):
    assert vector("apple fig pear plum", tf="raw", idf=idf, norm="none") == pytest.approx(weights)


def test_worked_unit_length():
    found = vector("fig fig fig pear pear pear pear", tf="raw", idf="plain", norm="l2")
    assert found == pytest.approx([0, 0.6, 0.8, 0])


@pytest.mark.parametrize("text", ["apple", "kiwi", ""])
def test_a_text_without_weight_is_zero_rather_than_nan(text):
    assert vector(text, idf="plain", norm="l2").tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("norm", ["l2", "none"])
@pytest.mark.parametrize("idf", ["plain", "smooth", "none"])
@pytest.mark.parametrize("tf", ["raw", "boolean", "log", "augmented", "max", "bm25"])
def test_the_textbook_pipeline_agrees_with_scikit_learn(support, tf, idf, norm):
    texts = [*support.texts, "refund " * 100 + "please"]
    counter = CountVectorizer(analyzer=textcat.tokenize)
    counts = counter.fit_transform(texts).toarray()
    largest, lengths = counts.max(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True)
    frequencies = {
        "raw": counts,
        "boolean": counts > 0,
        "log": np.log1p(counts),
        "augmented": (0.5 + 0.5 * counts / largest) * (counts > 0),
        "max": counts / largest,
        "bm25": bm25(counts, lengths / lengths.mean()),
    }
    weights = {
        "plain": TfidfTransformer(smooth_idf=False).fit(counts).idf_ - 1,
        "smooth": TfidfTransformer().fit(counts).idf_,
        "none": 1.0,
    }
    expected = frequencies[tf] * weights[idf]

    vectorizer = textcat.Vectorizer(tf=tf, idf=idf, norm=norm, **WORDS).fit(texts)

    assert vectorizer.terms == counter.get_feature_names_out().tolist()
    np.testing.assert_allclose(
        vectorizer.transform(texts).toarray(),
        normalize(expected) if norm == "l2" else expected,
        rtol=1e-5,
    )


@pytest.mark.parametrize(
    ("limit", "terms"), [({"min_df": 2}, ["apple", "plum"]), ({"max_terms": 1}, ["apple"])]
)
def test_limits_keep_the_terms_in_most_texts(limit, terms):
    assert textcat.Vectorizer(**WORDS | limit).fit(FRUIT).terms == terms


def test_default_vectors_are_sparse_and_of_length_one(support, unseen):
    vectors = textcat.Vectorizer().fit(support).transform(iter(unseen.texts))
    assert isinstance(vectors, sparse.csr_array)
    assert vectors.has_canonical_format
    np.testing.assert_allclose(np.linalg.norm(vectors.toarray(), axis=1), 1, rtol=1e-5)


def test_no_texts_give_no_rows():
    assert textcat.Vectorizer(**WORDS).fit(FRUIT).transform([]).shape == (0, 4)


def test_transforming_needs_a_fit():
    with pytest.raises(textcat.DataError, match=r"Call fit\(texts\) first"):
        textcat.Vectorizer().transform(FRUIT)


def test_entropy_weights_need_labels():
    with pytest.raises(textcat.OptionError, match=r"fit\(texts, labels\)"):
        textcat.Vectorizer(idf="entropy").fit(FRUIT)

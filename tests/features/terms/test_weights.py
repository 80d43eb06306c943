import numpy as np
import pytest
from scipy import stats
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

import textcat
from tests.features import reference
from textcat.features.terms.vocabulary import _PHRASE_WEIGHT, _PRIOR_TEXTS, _SUBWORD_WEIGHT

UNSCALED = {"tf": "boolean", "idf": "entropy", "norm": "none", "min_df": 1}


def table(rows):
    counter = DictVectorizer(sparse=False)
    return counter.fit_transform(rows), counter.feature_names_


def entropy_weights(occurrences, frequencies, members):
    """`occurrences` is texts × terms, and `members` is texts × labels."""
    texts, labels = members.shape
    sizes = members.sum(axis=0)
    masses = occurrences.T @ members * sizes.mean() / sizes + _PRIOR_TEXTS / labels
    concentration = 1 - stats.entropy(masses, axis=1) / np.log(labels)
    return np.sqrt((np.log((1 + texts) / (1 + frequencies)) + 1) * concentration)


@pytest.fixture(params=["one label", "several labels"])
def labelled(request, support, tagged):
    """Texts, their labels, and those as a matrix. The labels differ in size."""
    corpus = support if request.param == "one label" else tagged
    texts, labels = corpus.texts[:120], corpus.labels[:120]
    lists = labels if corpus is tagged else [[label] for label in labels]
    return texts, labels, MultiLabelBinarizer().fit_transform(lists)


def test_words_and_phrases_agree_with_numpy(labelled):
    texts, labels, members = labelled
    counts, terms = table(reference.runs(text, 2) for text in texts)
    present = counts > 0
    weights = entropy_weights(present, present.sum(axis=0), members)
    weights[[" " in term for term in terms]] *= _PHRASE_WEIGHT

    vectorizer = textcat.Vectorizer(ngrams=2, subwords=False, **UNSCALED).fit(texts, labels)

    assert vectorizer.terms == terms
    np.testing.assert_allclose(vectorizer.transform(texts).toarray(), present * weights, atol=1e-3)


def test_subwords_take_their_figures_from_their_words(labelled):
    texts, labels, members = labelled
    counts, words = table(reference.runs(text, 1) for text in texts)
    present = counts > 0
    links, subwords = table(map(reference.subwords, words))
    absent = np.prod((1 - present.mean(axis=0)[:, None]) ** links, axis=0)
    weights = entropy_weights(present @ links, np.rint(len(texts) * (1 - absent)), members)

    vectorizer = textcat.Vectorizer(ngrams=1, subwords=True, **UNSCALED).fit(texts, labels)

    found = vectorizer.transform(texts).toarray()[:, np.isin(vectorizer.terms, subwords)]
    np.testing.assert_allclose(found, present @ links * weights * _SUBWORD_WEIGHT, atol=1e-3)


def test_a_word_spread_evenly_weighs_next_to_nothing_but_stays_known():
    vectorizer = textcat.Vectorizer(ngrams=1, subwords=False, **UNSCALED)
    vectorizer.fit(["my refund", "my parcel"], ["billing", "shipping"])
    my, parcel, _ = vectorizer.transform(["my parcel"]).toarray()[0]
    assert 0 < my < parcel / 20

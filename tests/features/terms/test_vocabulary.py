"""Training weighs rows that are already counted, and serving weighs raw texts. They must agree."""

import numpy as np
import pytest

import textcat
from tests.features.reference import random_texts
from textcat.data.examples import Examples
from textcat.features.terms.counting import count_terms
from textcat.features.terms.featurizer import VARIANTS
from textcat.features.terms.vocabulary import Vocabulary
from textcat.options.common import FeatureOptions

SETTINGS = [
    *({"tf": tf} for tf in VARIANTS),
    {"norm": "none"},
    {"idf": "plain", "ngrams": 1, "subwords": False},
    {"ngrams": 3, "min_df": 2},
    {"max_terms": 200},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_counted_rows_get_the_vectors_of_their_texts(support, settings):
    texts = [*support.texts[:150], *random_texts(0, 150)]
    options, targets = FeatureOptions(**settings), Examples.of(support).targets
    counts = count_terms(texts, options.ngrams, options.subwords, threads=1)
    trained_on = np.arange(0, len(texts), 2)
    vocabulary = Vocabulary.fit(counts, trained_on, targets[trained_on], options)

    features, unknown = vocabulary.features(np.arange(len(texts)))
    vectors, unknown_when_serving = vocabulary.featurizer().vectors(texts)

    np.testing.assert_allclose(features.expanded().toarray(), vectors.toarray(), rtol=1e-5)
    np.testing.assert_allclose(unknown, unknown_when_serving, atol=1e-6)


def test_held_out_rows_leave_no_trace_in_the_vocabulary(support):
    def weights(texts):
        counts = count_terms(texts, 2, True, threads=1)
        options = FeatureOptions(idf="entropy", ngrams=2, subwords=True)
        featurizer = Vocabulary.fit(counts, np.arange(100), targets, options).featurizer()
        return dict(zip(featurizer.terms(), featurizer.weights.tolist(), strict=True))

    targets = Examples.of(support).targets[:100]
    assert weights(support.texts) == weights(support.texts[:100])


def test_min_df_1_keeps_every_phrase_of_a_large_corpus(support, monkeypatch):
    whole = textcat.Vectorizer(subwords=False).fit(support).terms
    monkeypatch.setattr("textcat.features.terms.economy._MANY_WORDS", 100)
    assert textcat.Vectorizer(subwords=False, min_df=1).fit(support).terms == whole
    assert len(textcat.Vectorizer(subwords=False).fit(support).terms) < len(whole)


@pytest.mark.parametrize(("words", "recorded"), [(100, None), (10**9, 1)])
def test_a_models_options_train_it_again(support, monkeypatch, words, recorded):
    monkeypatch.setattr("textcat.features.terms.economy._MANY_WORDS", words)
    model = textcat.train(support)
    assert model.options["min_df"] == recorded
    assert textcat.train(support, **model.options).report == model.report


def test_a_large_corpus_keeps_only_the_terms_that_count(support, unseen, monkeypatch):
    whole = textcat.Vectorizer().fit(support).terms
    monkeypatch.setattr("textcat.features.terms.economy._MANY_WORDS", 100)
    terms = set(textcat.Vectorizer().fit(support).terms)
    assert {"refund", "a refund", "-efun-", "ref-"} <= terms < set(whole)
    assert {"-efu-", "-efund-"} <= set(whole) - terms
    assert textcat.evaluate(textcat.train(support), unseen).accuracy > 0.55

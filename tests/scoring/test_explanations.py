import numpy as np
import pytest
from sklearn.svm import LinearSVC

import textcat
from tests.features.reference import random_texts


@pytest.mark.parametrize("ngrams", [1, 2, 4])
def test_terms_cut_from_the_text_sum_to_the_score(support, unseen, ngrams):
    texts = [*support.texts[:200], *random_texts(0, len(support) - 200)]
    model = textcat.train(texts, support.labels, ngrams=ngrams, calibrate=False)
    queries = [*unseen.texts, *random_texts(0, 200), "refund refund refund", ""]
    for text, prediction in zip(queries, model.classify_many(queries, explain=True), strict=True):
        terms, intercept = prediction.explanation.terms, prediction.explanation.intercept
        total = intercept + sum(term.weight for term in terms)
        assert total == pytest.approx(prediction.ranking[0].raw_score, abs=1e-5)
        assert all(term.text == text[term.start : term.end] for term in terms)
        assert all(textcat.tokenize(term.text) for term in terms)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("İİ ﬁne 😡 refund", "refund"),
        ("\ud83d ﷺ RE\u00adFUND.", "RE\u00adFUND"),
        ("ß refund\u0301 x", "refund\u0301"),
    ],
    ids=ascii,
)
def test_offsets_count_code_points_of_the_callers_string(model, text, word):
    strongest = model.classify(text, explain=True).explanation.terms[0]
    assert text[strongest.start : strongest.end] == word


def test_subwords_are_credited_to_their_word(model):
    prediction = model.classify("passwordz", explain=True)
    assert prediction.label == "account_access"
    assert [(term.text, term.weight > 0) for term in prediction.explanation.terms] == [
        ("passwordz", True)
    ]


def test_phrases_are_shown_as_written(model):
    terms = model.classify("I forgot  MY\npassword", explain=True).explanation.terms
    assert "MY\npassword" in [term.text for term in terms]


def test_terms_against_the_rival_sum_to_the_lead(model, unseen):
    for prediction in model.classify_many(unseen.texts, top_k=8, explain=True):
        boundary = prediction.explanation.boundary
        scores = {ranked.label: ranked.raw_score for ranked in prediction.ranking}
        lead = prediction.ranking[0].raw_score - scores[boundary.rival]
        total = boundary.intercept + sum(term.weight for term in boundary.terms)
        assert total == pytest.approx(lead, abs=1e-5)
        assert boundary.distance > 0


def test_the_distance_is_to_the_nearest_of_scikit_learns_hyperplanes(support, unseen):
    features = {"idf": "smooth", "ngrams": 1, "subwords": False}
    model = textcat.train(support, calibrate=False, l2_penalty=0.5, **features)
    vectorizer = textcat.Vectorizer(**features).fit(support.texts)
    oracle = LinearSVC(tol=1e-8).fit(vectorizer.transform(support.texts), support.labels)
    scores = oracle.decision_function(vectorizer.transform(unseen.texts))
    for row, prediction in zip(
        scores, model.classify_many(unseen.texts, explain=True), strict=True
    ):
        best, boundary = row.argmax(), prediction.explanation.boundary
        distances = {
            label: (row[best] - row[other])
            / np.linalg.norm(oracle.coef_[best] - oracle.coef_[other])
            for other, label in enumerate(model.labels)
            if other != best
        }
        assert boundary.distance == pytest.approx(min(distances.values()), abs=1e-3)
        assert boundary.distance == pytest.approx(distances[boundary.rival], abs=1e-3)


def test_among_very_many_labels_the_rival_is_the_runner_up():
    texts = [f"item{label} shelf{label // 2} {word}" for label in range(400) for word in "xyz"]
    model = textcat.train(texts, [n // 3 for n in range(1200)], calibrate=False, subwords=False)
    prediction = model.classify("item6 item6 item9 shelf3", explain=True)
    boundary = prediction.explanation.boundary
    assert (prediction.label, boundary.rival, boundary.distance) == (6, 9, None)


def test_labels_that_do_not_compete_have_no_boundary(tagger):
    assert tagger.classify("refund", explain=True).explanation.boundary is None

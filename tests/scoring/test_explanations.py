import pytest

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

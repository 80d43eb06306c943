import random
from collections import Counter

import pytest

import textcat
from tests.features import reference
from textcat.features.terms.counting import count_terms
from textcat.features.terms.vocabulary import _SUBWORD_WEIGHT

COUNTS = {"tf": "raw", "idf": "none", "norm": "none", "min_df": 1, "max_terms": None}


def by_name(matrix, names):
    rows = matrix.tolil()
    return [
        {names[column]: value for column, value in zip(columns, values, strict=True)}
        for columns, values in zip(rows.rows, rows.data, strict=True)
    ]


@pytest.mark.parametrize("ngrams", [1, 2, 5])
def test_training_texts_are_counted_as_in_plain_python(ngrams):
    texts = reference.random_texts(ngrams, 300)
    runs = count_terms(texts, ngrams, False, threads=1).ngrams
    expected = [reference.runs(text, ngrams) for text in texts]
    assert by_name(runs.matrix, runs.names.to_list()) == expected


@pytest.mark.parametrize("ngrams", [1, 2, 5])
def test_new_texts_are_counted_as_in_plain_python(ngrams):
    texts = reference.random_texts(ngrams, 400)
    vectorizer = textcat.Vectorizer(ngrams=ngrams, subwords=False, **COUNTS).fit(texts[:200])
    known = {term for text in texts[:200] for term in reference.runs(text, ngrams)}
    expected = [
        {term: count for term, count in reference.runs(text, ngrams).items() if term in known}
        for text in texts
    ]
    assert vectorizer.terms == sorted(known)
    assert by_name(vectorizer.transform(texts), vectorizer.terms) == expected


def test_subwords_of_known_and_unknown_words_are_counted_as_in_plain_python():
    def terms(text):
        words = reference.runs(text, 1)
        pieces = sum(map(reference.subwords, words.elements()), Counter())
        return dict(words) | {piece: count * _SUBWORD_WEIGHT for piece, count in pieces.items()}

    texts = reference.random_texts(0, 400)
    vectorizer = textcat.Vectorizer(ngrams=1, subwords=True, **COUNTS).fit(texts[:200])
    known = {term for text in texts[:200] for term in terms(text)}
    assert vectorizer.terms == sorted(known)
    found = by_name(vectorizer.transform(texts), vectorizer.terms)
    for text, row in zip(texts, found, strict=True):
        assert row == pytest.approx({t: value for t, value in terms(text).items() if t in known})


@pytest.mark.parametrize("threads", [1, 3])
def test_chunks_of_a_large_corpus_share_one_numbering(threads):
    generator = random.Random(0)
    # The vocabulary keeps growing, so the table that joins the chunks has to as well.
    rows = [[f"{generator.randrange(9 + n * n):030}" for _ in range(100)] for n in range(1200)]
    runs = count_terms(list(map(" ".join, rows)), 1, False, threads).ngrams
    names = runs.names.to_list()
    assert names == list(dict.fromkeys(word for row in rows for word in row))
    assert by_name(runs.matrix, names) == list(map(Counter, rows))

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import NearestNeighbors

import textcat
from textcat.evaluation.overlap import error_floor


def test_the_floor_lies_below_the_bayes_error_and_meets_it_when_rivals_are_even():
    generator = np.random.default_rng(0)
    for labels in 2, 3, 10:
        posteriors = generator.dirichlet(np.full(labels, 0.3), 500)
        bayes, neighbor = 1 - posteriors.max(axis=1).mean(), 1 - (posteriors**2).sum(axis=1).mean()
        assert neighbor / 2 <= error_floor(neighbor, labels) <= bayes <= neighbor
        even = np.array([0.8, *[0.2 / (labels - 1)] * (labels - 1)])
        assert error_floor(1 - even @ even, labels) == pytest.approx(0.2)


def test_an_error_worse_than_chance_gives_chance():
    assert error_floor(0.9, 2) == 0.5


def test_the_error_is_scikit_learns_leave_one_out_and_copies_do_not_flatter_it(support):
    distinct = {tuple(textcat.tokenize(t)): t for t in support.texts}.values()
    texts, label_of = list(distinct), dict(zip(support.texts, support.labels, strict=True))
    labels = np.array([label_of[text] for text in texts])
    counter = textcat.Vectorizer(idf="none", norm="none", ngrams=1, subwords=False).fit(texts)
    vectors = TfidfTransformer().fit_transform(counter.transform(texts))
    distances, nearest = NearestNeighbors(n_neighbors=1, metric="cosine").fit(vectors).kneighbors()
    wrong = (labels[nearest[:, 0]] != labels)[distances[:, 0] < 1]
    overlap = textcat.audit(texts * 2, [*labels] * 2).overlap
    assert overlap.rows == len(wrong)
    assert overlap.neighbor_error == pytest.approx(wrong.mean(), abs=0.005)  # ties fall either way


def test_the_floor_finds_the_share_of_labels_that_were_flipped():
    generator = random.Random(0)
    topics = generator.choices("ab", k=2000)
    texts = [" ".join(f"{t}{generator.randrange(40)}" for _ in range(6)) for t in topics]
    labels = [(topic == "a") ^ (generator.random() < 0.15) for topic in topics]
    overlap = textcat.audit(texts, list(map(int, labels))).overlap
    assert overlap.error_floor == pytest.approx(0.15, abs=0.03)
    assert "no limit to accuracy" in overlap.caveat


def test_there_is_no_estimate_for_lists_of_labels_or_a_few_texts(tagged):
    assert textcat.audit(tagged).overlap is None
    assert textcat.audit(["red apple", "red brick"], ["a", "b"]).overlap is None
    assert textcat.audit([f"w{n}" for n in range(40)], [*"ab"] * 20).overlap is None

import random

import pytest

import textcat


def decided_by_three_words(count, seed):
    """Each pair of neighbouring words is as common in one label as in the other."""
    generator = random.Random(seed)
    bits = [[generator.randrange(2) for _ in range(3)] for _ in range(count)]
    texts = [f"n{generator.random():.9f} a{a} b{b} c{c}" for a, b, c in bits]
    return texts, [sum(row) % 2 for row in bits]


def test_it_finds_what_the_default_cannot_learn():
    training, test = decided_by_three_words(300, 0), decided_by_three_words(100, 1)
    assert textcat.evaluate(textcat.train(*training), *test).accuracy < 0.7
    assert textcat.evaluate(textcat.train(*training, method="auto"), *test).accuracy == 1


def test_it_keeps_the_default_where_nothing_is_better():
    texts = [f"{topic} number {number}" for topic in ("refund", "parcel") for number in range(20)]
    labels = [text.split()[0] for text in texts]
    found, default = textcat.train(texts, labels, method="auto"), textcat.train(texts, labels)
    assert found.options == default.options
    assert found.classify("a refunded number 7") == default.classify("a refunded number 7")


def test_it_leaves_alone_what_the_user_set():
    model = textcat.train(*decided_by_three_words(100, 0), method="auto", ngrams=1, tf="raw")
    assert (model.options["ngrams"], model.options["tf"]) == (1, "raw")


def test_a_spent_budget_gives_the_default(support, model):
    assert textcat.train(support, method="auto", time_budget=1e-6).options == model.options


def test_a_budget_is_only_for_auto(support):
    with pytest.raises(textcat.OptionError, match="time_budget, which is for auto"):
        textcat.train(support, time_budget=5)

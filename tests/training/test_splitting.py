import random

import numpy as np
import pytest

import textcat
from textcat.data.examples import Examples
from textcat.options.methods import METHODS
from textcat.training.splitting import NEVER_HELD_OUT, assign_folds


def test_every_row_of_a_small_corpus_is_measured(model, support):
    measured_on = model.report.measured_on
    assert (measured_on.source, measured_on.rows) == ("held_out", len(support))


def test_labels_drawn_at_random_are_reported_as_unlearnable(support, unseen):
    # Entropy weights fitted on all rows, or one text on both sides of a split, would leak labels.
    labels = random.Random(0).choices("ab", k=len(support))
    texts = [*support.texts, *(f" {text.upper()}" for text in support.texts)]
    model = textcat.train(texts, labels * 2, idf="entropy")
    assert model.report.accuracy < 0.6
    assert model.predict_proba(unseen.texts).max(axis=1).mean() < 0.75


def test_folds_spread_each_label_evenly_and_spare_a_lone_text():
    labels = np.repeat([0, 1, 2], [200, 20, 1])
    targets = Examples.of(textcat.Corpus(["text"] * len(labels), labels)).targets
    folds = assign_folds(np.arange(len(labels), dtype=np.uint64), targets, seed=0)
    assert folds[-1] == NEVER_HELD_OUT
    for label in (0, 1):
        assert np.ptp(np.bincount(folds[labels == label], minlength=folds.max() + 1)) <= 1


def test_texts_that_share_nothing_train_without_a_report():
    model = textcat.train(["aaa", "bbb", "ccc", "ddd"], [1, 1, 2, 2])
    assert model.report is None
    assert any("no report" in warning for warning in model.warnings)
    with pytest.raises(textcat.OptionError, match="needs held-out rows"):
        model.with_options(target_precision=0.9)


@pytest.mark.parametrize(
    ("texts", "options"),
    [(["refund aaa", "refund bbb", "ccc", "ddd"], {"min_df": 2}), (["refund", ""] * 2, {})],
)
def test_a_fold_that_is_left_without_terms_does_not_stop_training(texts, options):
    model = textcat.train(texts, [1, 1, 2, 2], **options)
    assert not model.classify("refund").abstained


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(8))
def test_any_tiny_training_set_gives_a_sound_model(method, seed):
    generator = random.Random(seed)
    words = ["refund", "refunds", "late", "?", "我", ""]
    more = [" ".join(generator.choices(words, k=2)) for _ in range(generator.randint(1, 7))]
    texts, labels = ["refund", *more], ["a", "b", *generator.choices("abc", k=len(more) - 1)]
    if seed % 2:
        labels = [["a", "b"], *(generator.sample("abc", generator.randrange(4)) for _ in more)]
    options = {
        "idf": generator.choice(["plain", "entropy"]),
        "class_weight": generator.choice([None, "balanced"]),
    }
    model = textcat.train(texts, labels, method=method, **options)
    probabilities = model.predict_proba([*texts, *words])
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert model.report is None or 0 <= model.report.accuracy <= 1

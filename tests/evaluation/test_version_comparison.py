import numpy as np
import pytest

import textcat
from textcat.evaluation.version_comparison import compare_held_out, compare_on
from textcat.metrics.comparison import Aims, Answer, compare_answers


def compare_versions(old, new, rows=None, renamed=None):
    if rows:
        return compare_on(old, new, rows)
    return next(compare_held_out(old, new, textcat.Corpus([], []), renamed), None)


@pytest.fixture(scope="module")
def poisoned(support, unseen):
    """Every unseen text is called billing, twice over."""
    texts = [f"{text} {word}" for text in unseen.texts for word in ("please", "thanks", "now")]
    return textcat.train(support, corrections=(texts, ["billing"] * len(texts)))


def test_wrong_corrections_are_worse_on_the_rows_both_held_out(model, poisoned):
    verdict = compare_versions(model, poisoned)
    assert verdict.is_worse
    assert verdict.rows == model.report.measured_on.rows
    assert verdict.old_accuracy == pytest.approx(model.report.accuracy)
    assert verdict.new_accuracy == pytest.approx(poisoned.report.accuracy)
    assert "billing" in [change.label for change in verdict.lost]
    assert not compare_versions(poisoned, model).is_worse


def test_validation_rows_are_scored_by_both(model, poisoned, unseen):
    verdict = compare_versions(model, poisoned, unseen)
    assert verdict.old_accuracy == pytest.approx(textcat.evaluate(model, unseen).accuracy)
    assert verdict.new_accuracy == pytest.approx(textcat.evaluate(poisoned, unseen).accuracy)


def test_another_seed_is_only_noise(support, model):
    assert not compare_versions(model, textcat.train(support, seed=1)).is_worse


def test_old_answers_follow_renamed_labels(support, model):
    renamed = {"billing": "money", "refund": "money", "feedback": None}
    verdict = compare_versions(model, textcat.train(support, label_map=renamed), renamed=renamed)
    assert verdict.old_accuracy > model.report.accuracy - 0.02
    assert not verdict.is_worse


def test_lists_of_labels_are_compared_by_f1(tagger, tagged, unseen_tagged):
    assert compare_versions(tagger, tagger).rows > 200
    muddled = textcat.train(tagged.texts, tagged.labels[::-1])
    assert compare_versions(tagger, muddled, unseen_tagged).is_worse


def test_without_shared_rows_there_is_no_verdict(support, model):
    assert compare_versions(textcat.train(support, calibrate=False), model) is None


@pytest.mark.parametrize(("lost", "is_worse"), [(8, False), (20, True)])
def test_a_handful_of_rows_among_hundreds_of_errors_is_no_drop(lost, is_worse):
    def answers(wrong):
        guesses = [frozenset("b" if row < wrong else "a") for row in range(4000)]
        return [Answer(guess, guess, guess, 1.0) for guess in guesses]

    truths = [frozenset("a")] * 4000
    found = compare_answers(answers(400), answers(400 + lost), truths, np.arange(4000), Aims(), 0)
    assert found.is_worse == is_worse == (lost / 4000 > found.noise)

import pickle
import random
from collections import Counter

import numpy as np
import pytest

import textcat


def test_blocks_of_labels_give_the_model_of_shuffled_rows():
    rows = [(f"{label}{row % 7} word{row}", label) for label in "ab" for row in range(50)]
    shuffled = random.Random(0).sample(rows, len(rows))
    one, other = (textcat.train(*zip(*order, strict=True)) for order in (rows, shuffled))
    assert pickle.dumps(one) == pickle.dumps(other)


def test_the_seed_changes_the_folds(support, model):
    assert textcat.train(support, seed=1).report != model.report


@pytest.mark.parametrize(("weights", "winner"), [([5, 1], "a"), ([1, 5], "b")])
def test_the_heavier_of_two_conflicting_rows_wins(weights, winner):
    model = textcat.train(["refund", "refund"], ["a", "b"], sample_weight=weights)
    assert model.predict(["refund"]) == [winner]


def test_a_weight_of_zero_drops_the_row(support):
    weighted = textcat.train(support, sample_weight=np.arange(len(support)) < 200)
    dropped = textcat.train(support.texts[:200], support.labels[:200])
    assert pickle.dumps(weighted) == pickle.dumps(dropped)


def test_balanced_class_weights_are_inverse_to_the_labels_sizes(support, unseen):
    def scores(**weighting):
        model = textcat.train(support.texts, labels, calibrate=False, **weighting)
        return model.decision_function(unseen.texts)

    labels = [label == "refund" for label in support.labels]
    sizes = Counter(labels)
    by_hand = scores(sample_weight=[len(labels) / 2 / sizes[label] for label in labels])
    np.testing.assert_allclose(scores(class_weight="balanced"), by_hand, atol=1e-5)
    assert by_hand[:, 1].mean() > scores()[:, 1].mean()


def test_validation_rows_give_the_report_and_are_not_trained_on(support, unseen, model):
    validated = textcat.train(support, validation=unseen, target_precision=0.75)
    report, measured = validated.report, textcat.evaluate(validated, unseen)
    assert (report.measured_on.source, report.measured_on.rows) == ("validation", len(unseen))
    assert (report.per_label, report.routing) == (measured.per_label, measured.routing)
    assert measured.precision >= 0.75
    scores = validated.decision_function(unseen.texts)
    np.testing.assert_array_equal(scores, model.decision_function(unseen.texts))


def test_label_map_applies_to_validation_rows(support, unseen):
    validation = unseen.texts, unseen.labels
    model = textcat.train(support, validation=validation, label_map={"feedback": None})
    assert model.report.measured_on.rows == len(unseen) - unseen.labels.count("feedback")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"validation": (["hello"], ["greeting"])}, "no training row has: 'greeting'"),
        ({"validation": "validation.csv"}, "a corpus from textcat.read"),
        ({"validation": (["hello"], ["refund"]), "calibrate": False}, "leave calibrate on"),
        ({"min_df": 1000}, "Lower min_df"),
    ],
)
def test_training_refuses(support, arguments, message):
    with pytest.raises(textcat.TextcatError, match=message):
        textcat.train(support, **arguments)


def test_progress_runs_from_nothing_to_all(support):
    shares = []
    textcat.train(support, threads=1, progress=lambda _stage, share: shares.append(share))
    assert shares == sorted(shares)
    assert 0 <= shares[0] < 0.5
    assert shares[-1] == 1


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_from_the_progress_callback_cancels_training(support, threads):
    def cancel(_stage, share):
        if share > 0.5:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        textcat.train(support, threads=threads, progress=cancel)


def test_a_misspelt_label_in_label_map_is_pointed_out(support):
    model = textcat.train(support, label_map={"biling": "money"}, calibrate=False)
    assert model.warnings == ["label_map names labels that no row has: 'biling'."]


def test_a_set_of_texts_cannot_be_paired_with_labels():
    with pytest.raises(textcat.DataError, match="set has no order"):
        textcat.train({"refund", "parcel"}, ["a", "b"])

"""`costs`, `target_recall` and `class_weight` by label."""

import pickle
import random

import numpy as np
import pytest

import textcat
from tests import tables
from tests.promises.releases import KEPT


@pytest.fixture(scope="module")
def fraud():
    return textcat.train(tables.lopsided(6000, 0))


@pytest.fixture(scope="module")
def later():
    return tables.lopsided(6000, 1)


def total_cost(model, corpus):
    pairs = zip(model.predict(corpus.texts), corpus.labels, strict=True)
    return sum(20 if true == "fraud" else 1 for guess, true in pairs if guess != true)


def test_costs_give_the_label_of_least_expected_cost(model, unseen):
    costs = {"refund": 20, "billing": 0.5}
    costly = pickle.loads(pickle.dumps(model.with_options(costs=costs)))
    weighted = model.predict_proba(unseen.texts) * [costs.get(each, 1) for each in model.labels]
    expected = [model.labels[best] for best in weighted.argmax(axis=1)]
    assert costly.predict(unseen.texts) == expected != model.predict(unseen.texts)
    answers = costly.classify_many(unseen.texts, top_k=1)
    assert [each.ranking[0].label for each in answers] == expected
    assert answers == [costly.classify(text, top_k=1) for text in unseen.texts]
    right = np.mean(np.array(expected) == unseen.labels)
    assert textcat.evaluate(costly, unseen).accuracy == pytest.approx(right)
    assert costly.with_options(costs=None).report == model.report


def test_costs_lower_the_total_cost(fraud, later):
    assert total_cost(fraud.with_options(costs="fraud=20"), later) < 0.8 * total_cost(fraud, later)


@pytest.mark.parametrize("target", [0.6, 0.9])
def test_a_target_recall_holds_on_new_rows(fraud, later, target):
    keen = fraud.with_options(target_recall={"fraud": target})
    assert target <= keen.report.per_label["fraud"].recall < target + 0.02
    assert textcat.evaluate(keen, later).per_label["fraud"].recall == pytest.approx(
        target, abs=0.09
    )
    assert keen.warnings == []


def test_training_with_the_options_is_the_same_as_changing_them(model, support, tmp_path):
    options = {"target_recall": {"refund": 0.9, "billing": 0.9}, "costs": {"shipping": 3}}
    textcat.train(support, **options).save(tmp_path / "trained")
    model.with_options(**options).save(tmp_path / "changed")
    assert (tmp_path / "trained").read_bytes() == (tmp_path / "changed").read_bytes()
    per_label = textcat.load(tmp_path / "changed").report.per_label
    assert min(per_label["refund"].recall, per_label["billing"].recall) >= 0.9


def test_a_target_precision_is_met_without_giving_up_the_recall(model):
    report = model.with_options(target_recall={"refund": 0.9}, target_precision=0.9).report
    refund = report.per_label["refund"]
    assert report.precision >= 0.9
    assert refund.answered * refund.answered_precision >= 0.9 * refund.support - 1e-9


def test_several_labels_each_have_their_own_threshold(tagger, unseen_tagged):
    column = tagger.predict_proba(unseen_tagged.texts)[:, tagger.labels.index("refund")]
    given = tagger.with_options(costs={"refund": 9}).predict(unseen_tagged.texts)
    assert ["refund" in labels for labels in given] == list(column >= 0.1)
    slightly = tagger.with_options(costs={"refund": 1.01}).report.per_label["refund"]
    assert slightly.recall >= tagger.report.per_label["refund"].recall
    keen = tagger.with_options(target_recall={"refund": 0.95}).report.per_label["refund"]
    assert keen.recall >= 0.95 > tagger.report.per_label["refund"].recall


def test_targets_that_cannot_be_met_or_trusted_say_so(fraud, few, tmp_path):
    with pytest.warns(textcat.TextcatWarning, match="cannot be met: it reaches"):
        torn = fraud.with_options(target_recall={"fraud": 0.99, "fine": 0.99})
    torn.save(tmp_path / "torn")
    assert textcat.load(tmp_path / "torn").warnings == torn.warnings
    assert textcat.load(tmp_path / "torn").with_options(target_recall=None).warnings == []
    assert "only 6 held-out texts" in textcat.train(few, target_recall={"refund": 0.5}).warnings[-1]


def test_a_class_weight_is_a_weight_on_that_labels_rows(support, unseen):
    by_label = textcat.train(support, class_weight={"refund": 5}, calibrate=False)
    weights = [5 if label == "refund" else 1 for label in support.labels]
    by_row = textcat.train(support, sample_weight=weights, calibrate=False)
    assert (
        by_label.decision_function(unseen.texts) == by_row.decision_function(unseen.texts)
    ).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {"refnud": 2}}, "costs names 'refnud', but the labels are"),
        ({"class_weight": {"refnud": 2}}, "class_weight names 'refnud'"),
        ({"costs": {"refund": 0}}, "greater than 0"),
        ({"costs": "refund=2,5"}, "name the labels"),
        ({"target_recall": 0.9}, "name the labels"),
        ({"target_recall": {"refund": 90}}, "Write 95% as 0.95"),
        ({"target_recall": {"refund": 0.9}, "calibrate": False}, "leave calibrate on"),
        ({"costs": {"refund": 2}, "calibrate": False}, "no probabilities"),
    ],
)
def test_a_mistaken_option_is_explained(few, options, message):
    with pytest.raises(textcat.OptionError, match=message):
        textcat.train(few, **options)


def test_a_model_from_0_1_0_says_that_it_must_be_trained_again():
    old = textcat.load(KEPT / "0.1.0" / "models" / "linear.textcat")
    with pytest.raises(textcat.OptionError, match="Train it again"):
        old.with_options(costs={"billing": 5})


@pytest.fixture(scope="module")
def hard_to_find():
    """A model whose rare label is found only at the price of many false alarms."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghij", k=6)) for _ in range(200)]
    labels = ["rare" if row % 20 == 0 else "usual" for row in range(3000)]
    texts = [
        " ".join(chance.choices(words[:60] if label == "rare" else words, k=3)) for label in labels
    ]
    return textcat.train(texts, labels, target_recall={"rare": 0.9})


def test_the_routing_table_allows_for_a_label_with_its_own_target(hard_to_find):
    assert hard_to_find.report.precision < 0.95
    for route in hard_to_find.report.curve:
        report = hard_to_find.with_options(min_confidence=route.threshold).report
        assert (report.precision, report.coverage) == pytest.approx(
            (route.precision, route.coverage)
        )
    assert hard_to_find.report.routing[-1].threshold is None


def test_a_recall_target_that_rules_out_the_precision_leaves_the_others_theirs(hard_to_find):
    model = hard_to_find.with_options(target_precision=0.98)
    usual = model.report.per_label["usual"]
    assert usual.answered > usual.support / 2
    assert usual.answered_precision >= 0.98
    assert any("holds only for the labels without" in each for each in model.warnings)


def test_a_target_without_labelled_rows_is_refused_before_any_work():
    stages = []
    with pytest.raises(textcat.OptionError, match="target_precision needs labelled rows"):
        textcat.train(
            descriptions=["a", "b"], target_precision=0.9, progress=lambda *s: stages.append(s)
        )
    assert stages == []


def test_max_size_says_when_it_leaves_few_rows_to_go_by(support):
    model = textcat.train(support, max_size="30kB")
    rows = model.report.measured_on.rows
    assert any(f"max_size has room for only {rows} of the 540" in each for each in model.warnings)

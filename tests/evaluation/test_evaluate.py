import json

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import textcat


def assert_figures_agree(report, truth, guesses):
    assert report.accuracy == pytest.approx(metrics.accuracy_score(truth, guesses))
    assert report.macro_f1 == pytest.approx(metrics.f1_score(truth, guesses, average="macro"))
    assert report.micro_f1 == pytest.approx(metrics.f1_score(truth, guesses, average="micro"))
    found = [(f.precision, f.recall, f.f1, f.support) for f in report.per_label.values()]
    expected = metrics.precision_recall_fscore_support(truth, guesses)
    np.testing.assert_allclose(np.transpose(found), expected)


def test_figures_agree_with_scikit_learn_and_ignore_abstention(model, unseen):
    texts, truth = [*unseen.texts, "", "zzqx"], [*unseen.labels, "refund", "feedback"]
    report = textcat.evaluate(model.with_options(min_confidence=0.8), texts, truth)
    guesses, labels = model.predict(texts), model.labels
    assert_figures_agree(report, truth, guesses)
    confusion = [[report.confusion[true].get(guess, 0) for guess in labels] for true in labels]
    assert confusion == metrics.confusion_matrix(truth, guesses).tolist()


def test_multi_label_figures_agree_with_scikit_learn(tagger, unseen_tagged):
    texts, truth = [*unseen_tagged.texts, "", "refund"], [*unseen_tagged.labels, ["refund"], []]
    matrix = MultiLabelBinarizer(classes=tagger.labels).fit_transform
    report = textcat.evaluate(tagger, texts, truth)
    assert_figures_agree(report, matrix(truth), matrix(tagger.predict(texts)))
    best = tagger.decision_function(texts).argmax(axis=1)
    assert report.precision_at_1 == matrix(truth)[np.arange(len(texts)), best].mean()


def test_coverage_and_precision_are_those_of_the_answers_given(model, unseen):
    careful = model.with_options(min_confidence=0.8)
    texts, truth = [*unseen.texts, "zzqx"], np.array([*unseen.labels, "refund"])
    given = np.array([prediction.label or "" for prediction in careful.classify_many(texts)])
    report = textcat.evaluate(careful, texts, truth)
    assert report.coverage == (given != "").mean() < 1
    assert report.precision == (given == truth)[given != ""].mean()
    assert report.per_label["refund"].answered == (given == "refund").sum()


def test_each_route_delivers_what_it_states(model, unseen):
    report = textcat.evaluate(model, unseen)
    routes = [route for route in report.routing + report.curve if route.threshold is not None]
    assert len(routes) > 10
    for route in routes:
        routed = textcat.evaluate(model.with_options(min_confidence=route.threshold), unseen)
        assert routed.coverage == route.coverage
        assert routed.precision >= route.precision


def test_calibration_error_is_the_mean_gap_over_fifteen_bins(model, unseen):
    confidence = model.predict_proba(unseen.texts).max(axis=1)
    right = np.array(model.predict(unseen.texts)) == unseen.labels
    gaps, _ = np.histogram(confidence, bins=15, range=(0, 1), weights=confidence - right)
    expected = np.abs(gaps).sum() / len(unseen)
    assert textcat.evaluate(model, unseen).calibration_error == pytest.approx(expected)


def test_labels_are_matched_by_their_string_form():
    model = textcat.train(["refund", "parcel"], [2, 10])
    report = textcat.evaluate(model, ["refund", "parcel"], ["2", "10"])
    assert report.confusion == {2: {2: 1}, 10: {10: 1}}


def test_a_label_that_is_never_predicted_has_defined_figures_in_json(model):
    with pytest.warns(textcat.TextcatWarning, match="lacks these labels.*'greeting'"):
        report = textcat.evaluate(model, ["my password"] * 2, ["greeting", "account_access"])
    plain = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert plain == report.to_dict()
    assert (plain["accuracy"], plain["macro_f1"]) == pytest.approx((1 / 2, 1 / 3))
    assert plain["per_label"]["greeting"]["precision"] == 0


def test_texts_with_nothing_known_are_measured_as_unanswered(model):
    report = textcat.evaluate(model, ["", "zzqx"], ["refund", "billing"])
    assert (report.coverage, report.precision, report.curve) == (0, None, [])


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [([], [], "no labelled texts"), (["refund"], [["refund", "billing"]], "exactly one label")],
)
def test_evaluating_refuses(model, texts, labels, message):
    with pytest.raises(textcat.DataError, match=message):
        textcat.evaluate(model, texts, labels)

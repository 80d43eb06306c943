import dataclasses
import pickle

import numpy as np
import pytest

import textcat


def answers(model, texts, **options):
    return [prediction.labels for prediction in model.classify_many(texts, **options)]


def test_min_confidence_abstains_below_it_but_still_ranks(model, unseen):
    strict = model.with_options(min_confidence=0.8)
    pairs = zip(model.classify_many(unseen.texts), strict.classify_many(unseen.texts), strict=True)
    reasons = set()
    for free, careful in pairs:
        expected = (free.label, None) if free.confidence >= 0.8 else (None, "low_confidence")
        assert (careful.label, careful.reason) == expected
        assert (careful.confidence, careful.ranking) == (free.confidence, free.ranking)
        reasons.add(careful.reason)
    assert reasons == {None, "low_confidence"}
    assert strict.predict(unseen.texts) == model.predict(unseen.texts)


def test_min_confidence_can_be_overridden_when_classifying(model, unseen):
    strict, texts = model.with_options(min_confidence=0.8), unseen.texts
    assert answers(model, texts, min_confidence=0.8) == answers(strict, texts)
    assert answers(strict, texts, min_confidence=0) == answers(model, texts)


def test_min_confidence_can_be_set_for_one_label(model):
    strict = model.with_options(min_confidence={"shipping": 1})
    assert answers(strict, ["where is my parcel", "my password"]) == [[], ["account_access"]]


def test_min_confidence_takes_integer_labels():
    model = textcat.train(["refund", "parcel"], [1, 2], min_confidence={2: 1})
    assert answers(pickle.loads(pickle.dumps(model)), ["refund", "parcel"]) == [[1], []]


def test_target_precision_holds_on_the_held_out_rows(model):
    careful = model.with_options(target_precision=0.9)
    route = next(route for route in model.report.routing if route.precision == 0.9)
    assert careful.report.precision >= 0.9
    assert 0 < careful.report.coverage == route.coverage < 1
    assert careful.report.accuracy == model.report.accuracy


def test_a_precision_that_too_few_rows_support_abstains_always(support):
    with pytest.warns(textcat.TextcatWarning, match="No threshold reaches"):
        model = textcat.train(support, target_precision=0.9999)
    assert not any(answers(model, support.texts))
    assert (model.report.coverage, model.report.precision) == (0, None)
    assert model.with_options(target_precision=0.8).warnings == []


@pytest.mark.parametrize("options", [{"target_precision": 0.9}, {"min_confidence": 0.7}])
def test_with_options_gives_the_model_that_training_would(model, support, options):
    before = pickle.dumps(model)
    changed = pickle.loads(before).with_options(**options)
    assert pickle.dumps(changed) == pickle.dumps(textcat.train(support, **options)) != before


def test_one_way_of_setting_the_threshold_replaces_the_other(model):
    fixed = model.with_options(target_precision=0.9).with_options(min_confidence=0.5)
    assert (fixed.options["target_precision"], fixed.options["min_confidence"]) == (None, 0.5)
    undone = fixed.with_options(target_precision=0.9).with_options(target_precision=None)
    assert pickle.dumps(undone) == pickle.dumps(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tf": "raw"}, "takes a new training"),
        ({"min_confidense": 0.5}, "Did you mean 'min_confidence'"),
        ({"min_confidence": {"shiping": 0.5}}, "names 'shiping', but the labels are"),
        ({"min_confidence": 0.5, "target_precision": 0.9}, "give one"),
        ({"max_labels": 2}, "lists of labels"),
    ],
)
def test_with_options_refuses(model, options, message):
    with pytest.raises(textcat.OptionError, match=message):
        model.with_options(**options)


def test_a_text_on_two_topics_gets_both_labels(tagger):
    text = "I forgot my password and cannot log in. Where is my parcel? The delivery is late."
    prediction = tagger.classify(text, top_k=1)
    assert sorted(prediction.labels) == ["account_access", "shipping"]
    assert prediction.label == prediction.labels[0] == prediction.ranking[0].label
    assert tagger.predict([text]) == [prediction.labels]


def test_the_best_label_is_always_accepted_where_every_row_had_one(tagger, unseen_tagged):
    assert all(tagger.predict([*unseen_tagged.texts, "the"]))


def test_min_confidence_applies_to_each_label(tagger, unseen_tagged):
    passes = tagger.predict_proba(unseen_tagged.texts) >= 0.6
    expected = [np.array(tagger.labels)[row].tolist() for row in passes]
    found = tagger.with_options(min_confidence=0.6).predict(unseen_tagged.texts)
    assert list(map(sorted, found)) == expected


def test_target_precision_applies_to_each_label(tagger):
    assert (
        tagger.report.precision
        < 0.98
        <= tagger.with_options(target_precision=0.98).report.precision
    )


@pytest.mark.parametrize("most", [1, 2])
def test_max_labels_keeps_the_best(tagger, unseen_tagged, most):
    unlimited = tagger.predict(unseen_tagged.texts)
    limited = tagger.with_options(max_labels=most)
    assert max(map(len, unlimited)) > most
    assert limited.predict(unseen_tagged.texts) == [labels[:most] for labels in unlimited]
    assert limited.with_options(max_labels=None).predict(unseen_tagged.texts) == unlimited


@pytest.mark.parametrize("calibrate", [True, False])
def test_a_row_without_labels_is_a_negative_for_every_label(calibrate):
    topics = {"refund please": ["billing"], "late parcel": ["shipping"], "good morning": []}
    texts = [f"{text} {number}" for text in topics for number in range(20)]
    labels = [labels for labels in topics.values() for _ in range(20)]
    model = textcat.train(texts, labels, calibrate=calibrate)
    assert model.predict(list(topics)) == list(topics.values())


def test_the_warning_of_an_unreachable_precision_goes_with_it_also_after_saving(support, tmp_path):
    corpus = dataclasses.replace(
        support, warnings=["No threshold reaches target_precision: a note"]
    )
    textcat.train(corpus, target_precision=0.99999).save(tmp_path / "model")
    model = textcat.load(tmp_path / "model")
    assert "always abstains" in model.warnings[-1]
    assert model.with_options(target_precision=0.5).warnings == corpus.warnings

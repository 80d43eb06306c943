import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import textcat
from textcat.data.corpus import LONGEST_TEXT


def test_every_exported_name_exists():
    assert all(callable(getattr(textcat, name)) for name in textcat.__all__)
    assert not hasattr(textcat, "classify")


@pytest.mark.parametrize("container", [tuple, iter, np.array, pd.Series, pl.Series])
def test_texts_are_any_iterable(model, container):
    texts = ["I forgot my password", "where is my parcel"]
    assert model.predict(container(texts)) == ["account_access", "shipping"]


@pytest.mark.parametrize("ask", ["classify_many", "predict", "predict_proba", "decision_function"])
@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("refund", "single string"),
        (["late parcel", float("nan"), None], "row 1 .* nan, not a str"),
        (pd.DataFrame({"text": ["refund"]}), "whole table"),
        (None, "not NoneType"),
    ],
)
def test_anything_else_is_refused(model, ask, texts, message):
    with pytest.raises(textcat.DataError, match=message):
        getattr(model, ask)(texts)


def test_classify_points_a_list_to_classify_many(model):
    with pytest.raises(textcat.DataError, match="classify_many"):
        model.classify(["refund"])


def test_a_text_can_reach_the_limit_but_not_pass_it(model):
    text = "password".ljust(LONGEST_TEXT)
    assert model.classify(text).label == "account_access"
    with pytest.raises(textcat.DataError, match="the limit is 5,000,000"):
        model.classify(text + " ")


@pytest.mark.parametrize(("top_k", "shown"), [(1, 1), (np.int64(5), 5), (10**30, 8)])
def test_top_k_sets_the_length_of_the_ranking(model, top_k, shown):
    assert len(model.classify("refund", top_k=top_k).ranking) == shown


@pytest.mark.parametrize("top_k", [0, -1, 1.5, "3", None])
def test_top_k_must_be_a_count(model, top_k):
    with pytest.raises(textcat.OptionError, match="top_k"):
        model.classify("refund", top_k=top_k)


def test_a_known_sign_is_no_evidence_on_its_own(model):
    assert model.classify("zzqx vvkp?").reason == "no_known_terms"


def test_a_prediction_has_the_same_fields_in_json(model):
    plain = model.classify("refund", explain=True).to_dict()
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    assert set(plain) == {
        *("label", "labels", "confidence", "abstained", "reason", "ranking", "explanation"),
        *("unknown_words", "path"),
    }
    assert set(plain["ranking"][0]) == {"label", "probability", "raw_score"}
    assert set(plain["explanation"]["terms"][0]) == {"text", "start", "end", "weight"}


def test_top_terms_are_strongest_first(model):
    weights = [weight for _, weight in model.top_terms("refund", 5)]
    assert weights == sorted(weights, reverse=True)
    assert len(weights) == 5


def test_top_terms_of_an_unknown_label_lists_the_known_ones(model):
    with pytest.raises(textcat.DataError, match=r"no label 'refunds'.*'refund'"):
        model.top_terms("refunds")


def test_what_a_model_hands_out_cannot_change_it(model):
    model.labels.clear()
    model.options.clear()
    assert len(model.labels) == 8
    assert model.options["method"] == "svm"


def test_without_calibration_there_are_scores_but_no_probabilities(support):
    model = textcat.train(support, method="svm", calibrate=False)
    prediction = model.classify("I forgot my password")
    assert (prediction.label, prediction.confidence, model.report) == ("account_access", None, None)
    assert prediction.ranking[0].probability is None
    with pytest.raises(textcat.OptionError, match="calibrate=False"):
        model.predict_proba(["refund"])
    with pytest.raises(textcat.OptionError, match="calibrate=False"):
        model.classify("refund", min_confidence=0.5)


def test_without_calibration_logistic_keeps_its_own_probabilities(support, unseen):
    model = textcat.train(support, method="logistic", calibrate=False)
    odds = np.exp(model.decision_function(unseen.texts))
    expected = odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(unseen.texts), expected, rtol=1e-5)


@pytest.mark.parametrize("method", ["svm", "knn"])
def test_a_prediction_has_its_share_of_unknown_words(method):
    model = textcat.train(["refund my fee", "parcel is late"], ["bill", "ship"], method=method)
    texts = ["my parcel", "refund my fee zzqx", "refunds", "zzqx", ""]
    shares = [0, 0.25, 1, 1, 1]
    assert [each.unknown_words for each in model.classify_many(texts)] == shares
    assert [model.classify(text).unknown_words for text in texts] == shares

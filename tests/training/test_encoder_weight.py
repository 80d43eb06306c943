"""Models with an encoder."""

import pickle
import random

import numpy as np
import pytest

import textcat
from textcat.features.encoder.cache import EmbeddingCache
from textcat.features.encoder.onnx import Encoder
from textcat.options.methods import METHODS

TAKERS = [{"method": name} for name in METHODS if name not in ("auto", "naive_bayes")]


@pytest.fixture(scope="module")
def blended(few, encoder):
    return textcat.train(few, encoder=encoder)


def test_few_examples_go_much_further(blended, few, unseen):
    alone = textcat.evaluate(textcat.train(few), unseen).accuracy
    assert textcat.evaluate(blended, unseen).accuracy > alone + 0.1


def test_only_a_blank_text_gives_nothing_to_go_on(blended):
    assert [each.reason for each in blended.classify_many(["ꙮ", " "])] == [None, "no_known_terms"]


def test_an_encoder_that_misleads_weighs_less(encoder_folder):
    """Labels that follow codes, in texts whose meaning is beside the point."""
    choice = random.Random(0)
    nouns = ["parcel", "violin", "glacier", "tax", "goat", "surgery", "football", "soup"]
    labels = [row % 40 for row in range(120)]
    texts = [f"{' '.join(choice.sample(nouns, 3))} {7000 + 37 * label}" for label in labels]
    model = textcat.train(texts, labels, encoder=encoder_folder, encoder_weight=1.5, method="knn")
    weighed = textcat.train(texts, labels, encoder=encoder_folder, method="knn")
    assert weighed.options["encoder_weight"] < 1.5
    assert weighed.report.accuracy > model.report.accuracy


def test_each_text_is_embedded_once_and_the_model_is_the_same_at_any_thread_count(
    blended, few, encoder, monkeypatch
):
    # Another test may have left these texts' embeddings there, as a pool.
    monkeypatch.setattr("textcat.features.encoder.onnx.pool_embeddings", EmbeddingCache())
    run, counts = Encoder._run, []
    monkeypatch.setattr(
        Encoder, "_run", lambda self, ids: counts.append(len(ids)) or run(self, ids)
    )
    again = textcat.train(few, encoder=encoder, threads=1)
    assert sum(counts) == len(few)
    assert pickle.dumps(again.with_options(threads=None)) == pickle.dumps(blended)


@pytest.mark.parametrize("options", [*TAKERS, {"svd": 20}, {"max_size": 50_000}], ids=str)
@pytest.mark.usefixtures("blended")
def test_every_learner_learns_saves_and_explains(options, few, unseen, encoder_folder, tmp_path):
    model = textcat.train(few, encoder=encoder_folder, encoder_weight=1.5, **options)
    texts, labels = unseen.texts[::6], unseen.labels[::6]
    scores = model.decision_function(texts)
    assert np.mean(np.array(model.labels)[scores.argmax(axis=1)] == labels) > 0.5
    model.save(tmp_path / "model.textcat")
    assert (tmp_path / "model.textcat").stat().st_size <= options.get("max_size", 1e9)
    prediction = textcat.load(tmp_path / "model.textcat").classify(texts[0], explain=True)
    explanation, score = prediction.explanation, prediction.ranking[0].raw_score
    assert score == pytest.approx(scores[0].max(), rel=1e-5)
    if explanation.intercept is None:
        assert explanation.neighbors
    else:
        parts = [*(term.weight for term in explanation.terms), explanation.intercept]
        assert explanation.encoder
        assert sum(parts) + explanation.encoder == pytest.approx(score, rel=1e-3, abs=1e-4)


def test_the_boundary_counts_the_encoder(blended):
    prediction = blended.classify("the courier lost my box", top_k=8, explain=True)
    scores = {each.label: each.raw_score for each in prediction.ranking}
    boundary = prediction.explanation.boundary
    lead = sum(term.weight for term in boundary.terms) + boundary.intercept + boundary.encoder
    assert lead == pytest.approx(scores[prediction.label] - scores[boundary.rival], abs=1e-4)


def test_a_model_takes_its_encoder_from_anywhere_and_refuses_another(
    blended, encoder_copy, tmp_path
):
    path, same = tmp_path / "model.textcat", encoder_copy({})
    blended.save(path)
    textcat.load(path, encoder=same).save(path)
    assert textcat.load(path).classify("late box") == blended.classify("late box")
    (same / "sentence_bert_config.json").write_text('{"max_seq_length": 5}')
    with pytest.raises(textcat.ModelFileError, match="is another"):
        textcat.load(path)


def test_with_weight_0_a_model_needs_no_encoder(few):
    model = textcat.train(few, encoder="not/fetched", encoder_weight=0)
    assert model.classify("late box") == textcat.train(few).classify("late box")


def test_audit_compare_auto_and_several_labels_take_it(few, encoder_folder):
    assert textcat.audit(few, encoder=encoder_folder).rows == len(few)
    with_it, without = (
        textcat.compare(few, methods=["svm", "naive_bayes"], **options)
        for options in ({"encoder": encoder_folder}, {})
    )
    assert with_it.methods[0].accuracy > without.methods[0].accuracy
    assert "Leave encoder out" in with_it.warnings[0]
    lists = [[label] for label in few.labels]
    tagger = textcat.train(few.texts, lists, encoder=encoder_folder, method="auto", time_budget=1)
    assert tagger.classify("the courier lost my box").label == "shipping"

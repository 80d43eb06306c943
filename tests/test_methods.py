"""What every method promises. A new one is tested here as soon as it has options."""

import dataclasses
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import textcat
from textcat.data.examples import _HEAVIEST_WEIGHT
from textcat.features.terms.featurizer import VARIANTS
from textcat.options.catalogue import variations
from textcat.options.methods import METHODS

BASE = ["refund my invoice"] * 9 + ["parcel is late"], ["billing"] * 9 + ["shipping"]
CHANCE = 1 / 8
TEXTBOOK = {"idf": "plain", "ngrams": 1, "subwords": False, "min_df": 1}


@pytest.fixture(scope="module", params=[name for name in METHODS if name != "auto"])
def method(request):
    return request.param


@pytest.fixture(
    scope="module",
    params=[
        *(pytest.param(each, marks=[pytest.mark.slow] * (len(each) > 1)) for each in variations()),
        {"method": "svm", "svd": 60},
        {"method": "knn", "svd": 60},
    ],
    ids=lambda options: "-".join(f"{name}={value}" for name, value in options.items())[7:],
)
def options(request):
    return request.param


@pytest.fixture(scope="module")
def model(options, support):
    return textcat.train(support, threads=1, **options)


@pytest.fixture(scope="module")
def plain_model(method, support):
    return textcat.train(support, method=method, threads=1)


@pytest.fixture(scope="module")
def base(method):
    return textcat.train(*BASE, method=method)


def file_bytes(model, folder):
    model.save(folder / "model.textcat")
    return (folder / "model.textcat").read_bytes()


def noisy_topics(count, seed):
    """Texts whose words only lean towards their label, enough of them to measure trust on."""
    generator = random.Random(seed)

    def word(label):
        topic = label if generator.random() < 0.5 else generator.randrange(4)
        return f"{'abcd'[topic]}{generator.randrange(30)}"

    labels = generator.choices(range(4), k=count)
    return [" ".join(map(word, [label] * generator.randint(3, 9))) for label in labels], labels


def test_it_learns(model, unseen):
    assert textcat.evaluate(model, unseen).accuracy > 3 * CHANCE


def test_its_promises_hold_on_new_texts(method):
    model = textcat.train(*noisy_topics(2000, seed=0), method=method, target_precision=0.9)
    report = textcat.evaluate(model, *noisy_topics(4000, seed=1))
    assert report.accuracy == pytest.approx(model.report.accuracy, abs=0.04)
    assert report.precision == pytest.approx(0.9, abs=0.03)
    assert report.calibration_error < 0.05


def test_it_learns_with_the_textbook_pipeline(method, support, unseen):
    for tf in VARIANTS:
        model = textcat.train(support, method=method, tf=tf, calibrate=False, **TEXTBOOK)
        assert textcat.evaluate(model, unseen).accuracy > 3 * CHANCE, tf


def test_it_learns_from_latent_dimensions(method, support, unseen):
    if method == "naive_bayes":
        with pytest.raises(textcat.OptionError, match="can be negative"):
            textcat.train(support, method=method, svd=40)
        return
    model = textcat.train(support, method=method, svd=40, calibrate=False)
    assert textcat.evaluate(pickle.loads(pickle.dumps(model)), unseen).accuracy > 3 * CHANCE


def test_it_learns_from_the_heaviest_weights_allowed(method, support, unseen):
    weights = [_HEAVIEST_WEIGHT] * len(support)
    model = textcat.train(support, method=method, sample_weight=weights, calibrate=False)
    assert textcat.evaluate(model, unseen).accuracy > 3 * CHANCE


def test_it_learns_several_labels_to_a_text(method, tagged, unseen_tagged):
    assert textcat.evaluate(textcat.train(tagged, method=method), unseen_tagged).micro_f1 > 0.45


def test_all_ways_of_asking_agree(model, unseen):
    predictions = model.classify_many(unseen.texts, top_k=len(model.labels))
    scores, probabilities = model.decision_function(unseen.texts), model.predict_proba(unseen.texts)
    best = [model.labels[column] for column in probabilities.argmax(axis=1)]
    assert model.predict(unseen.texts) == [p.ranking[0].label for p in predictions] == best
    assert predictions == [model.classify(text, top_k=len(model.labels)) for text in unseen.texts]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    for row, prediction in enumerate(predictions):
        columns = [model.labels.index(ranked.label) for ranked in prediction.ranking]
        assert columns == np.argsort(-scores[row], kind="stable").tolist()
        assert [r.raw_score for r in prediction.ranking] == scores[row, columns].tolist()
        assert [r.probability for r in prediction.ranking] == probabilities[row, columns].tolist()
        assert prediction.confidence == probabilities[row].max()


@pytest.mark.parametrize("text", ["zzqx vvkp", "", " \n", "?!"])
def test_it_abstains_when_no_term_is_known(base, text):
    prediction = base.classify(text, explain=True)
    assert (prediction.label, prediction.labels, prediction.abstained) == (None, [], True)
    assert prediction.reason == "no_known_terms"
    assert sum(ranked.probability for ranked in prediction.ranking) == pytest.approx(1)


def test_abstentions_keep_their_place(base):
    texts = ["late", "", "zzqx", "refund"]
    predictions = base.classify_many(texts)
    assert predictions == list(map(base.classify, texts))
    assert [prediction.abstained for prediction in predictions] == [False, True, True, False]
    assert predictions[3].label == "billing"


def test_a_label_with_one_example_is_kept_with_a_warning(base):
    assert base.labels == ["billing", "shipping"]
    assert any("could not be checked" in text and "shipping" in text for text in base.warnings)


def test_a_long_text_has_sound_probabilities(base):
    (probabilities,) = base.predict_proba(["refund " * 10_000])
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities[0] > probabilities[1] >= 0


def test_the_top_probability_belongs_to_the_predicted_label(method):
    texts, labels = ["stripes", "cider", "chutney"], ["zebra", "apple", "mango"]
    model = textcat.train(texts, labels, method=method)
    assert model.labels == ["apple", "mango", "zebra"]
    assert model.predict(texts) == labels
    assert model.predict_proba(texts).argmax(axis=1).tolist() == [2, 0, 1]


def test_chinese_needs_no_set_up(method):
    model = textcat.train(["我想退货", "包裹没到"], ["a", "b"], method=method)
    assert model.classify("可以退货吗").label == "a"


def test_no_texts_give_no_answers(model):
    assert model.predict([]) == model.classify_many([]) == []
    assert model.predict_proba([]).shape == model.decision_function([]).shape == (0, 8)


def test_it_explains_itself(model):
    explanation = model.classify("I forgot my password", explain=True).explanation
    assert explanation.terms or explanation.neighbors
    assert "password" in dict(model.top_terms("account_access"))


def test_the_order_of_the_rows_does_not_change_the_file(method, plain_model, support, tmp_path):
    rows = list(zip(support.texts, support.labels, support.ids, strict=True))
    random.Random(0).shuffle(rows)
    shuffled = textcat.train(textcat.Corpus(*zip(*rows, strict=True)), method=method, threads=1)
    assert file_bytes(shuffled, tmp_path) == file_bytes(plain_model, tmp_path)


def test_large_batches_and_threads_do_not_change_the_answers(model, unseen):
    expected = model.decision_function(unseen.texts)
    batch = model.with_options(threads=3).decision_function(unseen.texts * 15)
    np.testing.assert_array_equal(batch, np.tile(expected, (15, 1)))
    with ThreadPoolExecutor(4) as pool:
        texts = unseen.texts[::4]
        assert list(pool.map(model.classify, texts)) == model.classify_many(texts)


def test_saving_and_pickling_change_nothing(model, unseen, tmp_path):
    content, texts = file_bytes(model, tmp_path), unseen.texts[::15]
    expected = model.classify_many(texts, explain=True)
    for copy in textcat.load(tmp_path / "model.textcat"), pickle.loads(pickle.dumps(model)):
        assert copy.classify_many(texts, explain=True) == expected
        assert (copy.options, copy.report) == (model.options, model.report)
        assert copy.diagnostics == model.diagnostics
        assert copy.top_terms("refund") == model.top_terms("refund")
        assert file_bytes(copy, tmp_path) == content


def test_its_stored_options_train_the_same_model_at_any_thread_count(model, support, tmp_path):
    again = textcat.train(support, threads=3, **model.options)
    assert file_bytes(again, tmp_path) == file_bytes(model, tmp_path)


def test_ids_from_an_array_can_be_saved(method, support):
    corpus = dataclasses.replace(support, ids=np.arange(len(support)))
    model = textcat.train(corpus, method=method, calibrate=False)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.classify("refund", explain=True) == model.classify("refund", explain=True)

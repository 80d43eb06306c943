import dataclasses
import re
from xml.etree import ElementTree

import pytest

import textcat

ODD = "<script>&\x1b[2J\u202e\n"
SPELLED = "<script>&\\x1b[2J\\u202e\\n"


def page_text(result):
    """Also checks that the markup is whole, and has no element of a user's."""
    page = ElementTree.fromstring(result._repr_html_())
    assert page.find(".//script") is None
    return " ".join(page.itertext())


@pytest.fixture(scope="module")
def odd(few):
    texts = [f"{ODD} is it down?", f"{ODD} is it down?", *few.texts]
    return textcat.Corpus(texts, [ODD, ODD, *few.labels], [f"{ODD}{n}" for n in range(len(texts))])


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda corpus: corpus, id="corpus"),
        textcat.train,
        textcat.audit,
        pytest.param(lambda c: textcat.evaluate(textcat.train(c), c), id="report"),
        pytest.param(lambda c: textcat.train(c).classify(c.texts[0], explain=True), id="terms"),
        pytest.param(
            lambda c: textcat.train(c, method="knn").classify(c.texts[0], explain=True), id="knn"
        ),
    ],
)
def test_users_text_is_shown_and_never_obeyed(make, odd):
    result = make(odd)
    for shown in str(result), page_text(result):
        assert SPELLED in shown
        assert not re.search("[\x1b\u202e]", shown)
    assert repr(result).isprintable()


def test_a_prediction_shows_its_ranking_and_reasons(model):
    prediction = model.classify("I want a refund", explain=True)
    assert repr(prediction) == f"<Prediction: 'refund', confidence {prediction.confidence:.3f}>"
    runner_up = prediction.ranking[1]
    term = max(prediction.explanation.terms, key=lambda term: term.weight)
    for shown in str(prediction), page_text(prediction):
        assert re.search(f"{runner_up.label} +{runner_up.raw_score:.3f} ", shown)
        assert re.search(f'"{term.text}" +\\+{term.weight:.3f}', shown)


def test_a_prediction_without_an_answer_or_probabilities(few):
    prediction = textcat.train(few, calibrate=False).classify("", explain=True)
    for shown in repr(prediction), str(prediction), page_text(prediction):
        assert "abstained (no_known_terms)" in shown


def test_a_report_leads_with_the_figure_that_suits_its_model(model, tagger):
    assert str(model.report).startswith(f"Accuracy {model.report.accuracy:.1%}, ")
    assert str(tagger.report).startswith(f"Micro-F1 {tagger.report.micro_f1:.1%}, ")


def test_a_comparison_lists_its_methods(few):
    comparison = textcat.compare(few, methods=["svm", "rocchio"])
    for shown in repr(comparison), str(comparison), page_text(comparison):
        assert all(re.search(f"{m.method} +{m.accuracy:.1%}", shown) for m in comparison.methods)


def test_many_long_labels_take_one_screen(model):
    labels = [f"{number} {'long' * 100}" for number in range(10_000)]
    corpus = textcat.Corpus([f"word{number}" for number in range(10_000)], labels)
    wide = textcat.train(corpus.texts[:200], labels[:200], method="rocchio", calibrate=False)
    per_label = dict.fromkeys(labels, model.report.per_label["refund"])
    report = dataclasses.replace(model.report, per_label=per_label)
    for result in corpus, report, wide, wide.classify("word7", top_k=10_000):
        assert len(str(result).splitlines()) < 32
        assert len(str(result)) < 4_000
        assert len(result._repr_html_()) < 20_000


def test_a_corpus_prints_before_it_is_checked():
    corpus = textcat.Corpus(["half a pair \ud83d", None], [["a", "b"], []])
    assert re.search(r"half a pair \\ud83d +a; b\nNone +\(none\)", str(corpus))
    assert str(textcat.Corpus([], [])) == "A corpus of 0 texts with 0 labels."

import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
import Stemmer
import stopwords
from sklearn.feature_extraction.text import CountVectorizer

import textcat
from tests.features.reference import random_texts
from textcat.storage import model_file

COUNTS = {"tf": "raw", "idf": "none", "norm": "none", "subwords": False}
STOP_WORDS = ["the", "my", "a", "to", "i", "is", "please"]
BOTH = {"stop_words": STOP_WORDS, "stem": "english"}


def terms(texts, **options):
    return textcat.Vectorizer(**COUNTS | {"ngrams": 1} | options).fit(texts).terms


@pytest.fixture(scope="module", params=["svm", "knn"])
def filtered(request, support):
    return textcat.train(support, method=request.param, **BOTH)


@pytest.fixture
def path(filtered, tmp_path):
    filtered.save(tmp_path / "stems.textcat")
    return tmp_path / "stems.textcat"


def change_stemming(path, **settings):
    parts = model_file.decode(path.read_bytes())
    words = parts["featurizer"].inner("words")
    stemming = words.inner("stemming")
    words = words.holding(stemming=replace(stemming, settings=stemming.settings | settings))
    parts["featurizer"] = parts["featurizer"].holding(words=words)
    path.write_bytes(b"".join(model_file.encode(parts)))


def test_words_are_dropped_before_phrases_form_as_in_scikit_learn(support, unseen):
    oracle = CountVectorizer(
        tokenizer=textcat.tokenize, token_pattern=None, stop_words=STOP_WORDS, ngram_range=(1, 3)
    ).fit(support.texts)
    vectorizer = textcat.Vectorizer(**COUNTS, ngrams=3, stop_words=STOP_WORDS).fit(support.texts)
    inner = [column for column, term in enumerate(vectorizer.terms) if not {"<", ">"} & set(term)]
    assert [vectorizer.terms[c] for c in inner] == oracle.get_feature_names_out().tolist()
    found = vectorizer.transform(unseen.texts)[:, inner]
    np.testing.assert_array_equal(found.toarray(), oracle.transform(unseen.texts).toarray())


@pytest.mark.parametrize(
    "stop_words",
    [
        ["THE", "Cafe\u0301", "don't", "ﬁn", "--"],
        {"the", "café", "don’t", "fin"},
        "the, café,don't ,fin,",
        '["the", "café", "don\'t", "fin"]',
    ],
)
def test_stop_words_are_normalised_as_tokens_are(stop_words):
    assert terms(["The CAFÉ: don't pay. Fin"], stop_words=stop_words) == ["pay"]


def test_a_language_stands_for_its_list_unless_it_is_in_a_list():
    text = ["the english and der hund"]
    assert terms(text, stop_words="english") == ["der", "english", "hund"]
    assert terms(text, stop_words="german") == ["and", "english", "hund", "the"]
    assert terms(text, stop_words=["english"]) == ["and", "der", "hund", "the"]


def test_every_language_on_offer_has_a_list():
    for language in stopwords.AVAILABLE_LANGUAGES:
        first = stopwords.get_stopwords(language)[:10]
        assert terms([" ".join([*first, "zzyzx"])], stop_words=language) == ["zzyzx"]


def test_stop_words_give_no_subwords():
    found = terms(["please pay"], stop_words=["please"], subwords=True)
    assert found == terms(["pay"], subwords=True)


def test_stop_words_are_neither_evidence_nor_unknown(filtered):
    assert filtered.classify("Please, the refund is my refund") == filtered.classify(
        "refund refund"
    )
    assert filtered.classify("the please") == filtered.classify("")


def test_rewriting_keeps_every_other_token_of_any_script():
    texts = random_texts(3, 300)
    plain = textcat.Vectorizer().fit(texts)
    rewritten = textcat.Vectorizer(stop_words=["zzyzx"]).fit(texts)
    assert rewritten.terms == plain.terms
    assert (rewritten.transform(texts) != plain.transform(texts)).nnz == 0


@pytest.mark.parametrize(
    ("language", "text", "stems"),
    [
        ("english", "Connected connections, generously", ["connect", "generous"]),
        ("french", "envoyée envoyées ENVOYÉS", ["envoi"]),
        ("german", "Häuser Haus Straßen", ["haus", "strass"]),
        ("russian", "Книги книгой", ["книг"]),
    ],
)
def test_worked_stems(language, text, stems):
    assert terms([text], stem=language) == stems


def test_stop_words_are_matched_before_stemming():
    assert terms(["having beings being"], stop_words=["being", "having"], stem="english") == ["be"]


def test_a_model_is_the_one_of_texts_filtered_beforehand(support, unseen):
    def by_hand(texts):
        stem = Stemmer.Stemmer("english").stemWords
        return [
            " ".join(stem([w for w in textcat.tokenize(t) if w not in STOP_WORDS])) for t in texts
        ]

    settings = {"method": "rocchio", "subwords": True, "calibrate": False}
    ours = textcat.train(support, **BOTH, **settings)
    theirs = textcat.train(by_hand(support.texts), support.labels, **settings)
    np.testing.assert_allclose(
        ours.decision_function(unseen.texts),
        theirs.decision_function(by_hand(unseen.texts)),
        atol=1e-5,
    )


def test_an_unseen_inflection_is_known_alone_and_in_a_batch(filtered, support):
    assert not any("refundings" in text.lower() for text in support.texts)
    assert filtered.classify("refundings") == filtered.classify("refund")
    assert filtered.classify_many(["refundings"]) == [filtered.classify("refund")]


def test_explanations_cut_the_users_own_words(support):
    model = textcat.train(support, **BOTH)
    text = "Please, ﬁx the   REFUNDINGS to my cárds, please"
    explanation = model.classify(text, explain=True).explanation
    assert all(term.text == text[term.start : term.end] for term in explanation.terms)
    assert {"ﬁx", "REFUNDINGS"} <= {term.text for term in explanation.terms}
    edges = {textcat.tokenize(term.text)[end] for term in explanation.terms for end in (0, -1)}
    assert not edges & set(STOP_WORDS)
    total = explanation.intercept + sum(term.weight for term in explanation.terms)
    assert total == pytest.approx(model.decision_function([text]).max(), abs=1e-4)
    assert model.classify("the", explain=True).explanation.terms == []


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_any_text_can_be_stemmed_and_explained(language):
    texts = [*random_texts(5, 20), "ائے " * 3, "ies" * 5000]
    labels = [row % 2 for row in range(len(texts))]
    model = pickle.loads(pickle.dumps(textcat.train(texts, labels, stem=language, calibrate=False)))
    for text, prediction in zip(texts, model.classify_many(texts, explain=True), strict=True):
        assert all(
            term.text == text[term.start : term.end] != "" for term in prediction.explanation.terms
        )


@pytest.mark.filterwarnings("error")
def test_a_stored_model_filters_as_it_did(filtered, path, unseen):
    loaded = textcat.load(path)
    assert loaded.classify_many(unseen.texts) == filtered.classify_many(unseen.texts)
    assert loaded.options.items() >= BOTH.items()


def test_a_stemmer_that_has_changed_is_noticed(path):
    change_stemming(path, language="porter", release="2.2.0")  # the forerunner of english
    with pytest.warns(textcat.TextcatWarning, match="will differ.*PyStemmer==2.2.0"):
        textcat.load(path)


@pytest.mark.parametrize(
    "damage",
    [{"language": "elvish"}, {"release": "1; echo"}, {"probes": [1]}, {"probes": ["\ud800"]}],
)
def test_an_unusable_stemmer_is_refused(path, damage):
    change_stemming(path, **damage)
    with pytest.raises(textcat.ModelFileError):
        textcat.load(path)


def test_without_the_library_errors_name_the_install_command(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    with pytest.raises(textcat.OptionError, match=r"pip install 'textcat-engine\[stem\]'"):
        textcat.Vectorizer(stem="english")
    with pytest.raises(textcat.ModelFileError, match=r"pip install 'textcat-engine\[stem\]'"):
        textcat.load(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stem": "englsh"}, r"Did you mean 'english'\?$"),
        ({"stem": "xx"}, "The languages are arabic, "),
        ({"stop_words": "English"}, r"Did you mean 'english'\?$"),
        ({"stop_words": "the a an"}, "words need commas"),
        ({"stop_words": "english,please"}, "could be a language or a word"),
        ({"stop_words": ["the", 1]}, "valid string"),
        ({"stop_words": "[the"}, "stop_words cannot be"),
        ({"stop_words": 3}, "a language or a list of words"),
    ],
)
def test_a_doubtful_value_is_refused(options, message):
    with pytest.raises(textcat.OptionError, match=message):
        textcat.Vectorizer(**options)


def test_texts_of_stop_words_alone_are_refused():
    with pytest.raises(textcat.DataError, match="only stop words"):
        textcat.train(["the?", "my, a"], ["x", "y"], stop_words=STOP_WORDS)


def test_texts_that_differ_in_stop_words_are_no_conflict(support):
    texts, labels = [*support.texts, "the parcel", "my parcel"], [*support.labels, "x", "y"]
    audits = [textcat.audit(texts, labels, **options) for options in ({}, BOTH)]
    assert audits[0].conflicts == audits[1].conflicts


def test_compare_and_auto_filter_too(support):
    words = sorted({word for text in support.texts for word in textcat.tokenize(text)} - {"refund"})
    rows = textcat.compare(support, methods=["svm", "knn"], stop_words=words).methods
    assert [row.accuracy < 0.3 for row in rows] == [True, True]
    model = textcat.train(support, method="auto", time_budget=1, **BOTH)
    assert model.classify("the refundings") == model.classify("refund")


def test_max_size_allows_for_the_lists(support, tmp_path):
    stop_words = [f"word{number}" for number in range(1500)]
    model = textcat.train(support, stop_words=stop_words, stem="english", max_size=70_000)
    model.save(tmp_path / "small.textcat")
    assert (tmp_path / "small.textcat").stat().st_size <= 70_000

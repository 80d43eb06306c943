"""Training from descriptions and a pool."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge

import textcat
from textcat.data.corpus import take
from textcat.data.descriptions import as_words
from textcat.training.guessing import Guesser

pytestmark = pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")

MEANINGS = {
    "billing": "invoice, charge, card, payment",
    "shipping": "parcel, delivery, package, arrive",
    "account_access": "log in, password, locked",
}


def only(corpus, labels=MEANINGS):
    return take(corpus, [row for row, label in enumerate(corpus.labels) if label in labels])


def accuracy(model, corpus):
    return np.mean(np.array(model.predict(corpus.texts)) == corpus.labels)


def names_of(corpus):
    return sorted(set(corpus.labels))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("card_not_working", "card not working"),
        ("CardArrival", "Card Arrival"),
        ("ATMFee", "ATM Fee"),
        ("lostPINs", "lost PINs"),
        ("top-up.failed", "top up failed"),
        ("Food > Tea", "Food Tea"),
        ("ÄnderungÜberweisung", "Änderung Überweisung"),
        ("退款", "退款"),
        (7, "7"),
        ("_", "_"),
    ],
)
def test_names_are_read_as_words(name, words):
    assert as_words(name) == words


def test_names_alone_classify_and_claim_nothing(tmp_path):
    with pytest.warns(textcat.TextcatWarning, match="no accuracy to report and no calibrated"):
        textcat.train(descriptions=["CardArrival", "lost_phone"]).save(tmp_path / "model")
    model = textcat.load(tmp_path / "model")
    answer = model.classify("I lost my phone")
    assert (answer.label, answer.confidence, model.report) == ("lost_phone", None, None)
    assert "lost_phone" in str(model)
    with pytest.raises(textcat.OptionError, match="no labelled rows to measure on"):
        model.predict_proba(["phone"])


def test_a_pool_adds_to_the_descriptions_without_an_encoder(support, unseen):
    alone = textcat.train(descriptions=MEANINGS)
    taught = textcat.train(descriptions=MEANINGS, unlabelled=only(support))
    assert accuracy(taught, only(unseen)) > accuracy(alone, only(unseen))
    assert accuracy(taught, only(unseen)) > 0.7


def test_the_order_of_the_pool_and_its_repeats_change_nothing(support, tmp_path):
    texts = only(support).texts
    for name, pool in {"one": texts, "other": iter([*texts[::-1], "", "?", *texts])}.items():
        textcat.train(descriptions=MEANINGS, unlabelled=pool).save(tmp_path / name)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()


def test_guesses_are_not_measured_counted_or_taken_for_training_texts(support):
    rows = take(support, range(0, len(support), 5))
    model = textcat.train(rows, descriptions=names_of(support), unlabelled=support, method="knn")
    assert model.report.measured_on.rows == len(rows)
    assert sum(figures.support for figures in model.report.per_label.values()) == len(rows)
    rest = take(support, range(1, len(support), 5))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        textcat.evaluate(model, rest)
    [nearest, *_] = model.classify(rest.texts[0], explain=True).explanation.neighbors
    assert nearest.id == "guessed"


def test_a_fold_learns_nothing_of_its_rows_through_the_pool(support):
    """Each row has near twins in the pool, which would hand its random label back to it."""
    texts = support.texts[:200]
    labels = np.random.default_rng(0).choice(["p", "q"], len(texts))
    pool = [f"{text} {ending}" for text in texts for ending in ("please", "thanks", "today")]
    model = textcat.train(texts, labels, unlabelled=pool, corrections=(["one more"], ["p"]))
    assert not any("not learnt from" in note for note in model.warnings)
    assert model.report.accuracy < 0.62


def test_suggested_rows_give_no_report_but_a_random_sample_beside_them_does(support, encoder):
    start = {"descriptions": names_of(support), "unlabelled": support, "encoder": encoder}
    fair, hard = textcat.suggest(support, 80, random=True), []
    model = textcat.train(**start)
    for _ in range(3):
        hard += textcat.suggest(support, 30, model=model, exclude=fair + hard)
        model = textcat.train(take(support, hard), **start)
    assert model.report is None
    assert any("no accuracy to report" in note for note in model.warnings)
    assert 0 < model.classify("refund me").confidence < 1
    model = textcat.train(take(support, fair), corrections=take(support, hard), **start)
    assert model.report.measured_on.rows == 80
    assert 0 < model.diagnostics["changed_by_100_labels"] < 1


def test_it_says_when_labelling_has_stopped_paying(support):
    def ended(corpus):
        pairs = zip(corpus.texts, corpus.labels, strict=True)
        return replace(corpus, texts=[f"{text} {f'{label} ' * 9}" for text, label in pairs])

    for corpus, has_stopped in (support, False), (ended(support), True):
        model = textcat.train(take(corpus, range(0, len(corpus), 2)), unlabelled=corpus)
        assert any("stopped paying" in note for note in model.warnings) == has_stopped


def test_a_distilled_model_keeps_what_the_encoder_knew_and_opens_none(
    support, unseen, encoder, tmp_path
):
    start = {"descriptions": names_of(support), "unlabelled": support}
    textcat.train(**start, encoder=encoder, distil=True).save(tmp_path / "model")
    model = textcat.load(tmp_path / "model", encoder=tmp_path / "nowhere")
    assert model.classify("refund", explain=True).explanation.encoder is None
    assert accuracy(model, unseen) > accuracy(textcat.train(**start), unseen) + 0.1


def test_multi_label_rows_use_the_pool_only_to_distil(tagged, unseen_tagged, encoder):
    rows, pool = take(tagged, range(60)), tagged.texts[60:]
    plain, beside = textcat.train(rows), textcat.train(rows, unlabelled=pool)
    assert any("only to distil" in note for note in beside.warnings)
    assert beside.predict(unseen_tagged.texts) == plain.predict(unseen_tagged.texts)
    distilled = textcat.train(rows, unlabelled=pool, encoder=encoder, distil=True)
    assert distilled.multi_label
    scores = [textcat.evaluate(each, unseen_tagged).precision_at_1 for each in (plain, distilled)]
    assert scores[1] > scores[0]


def test_thousands_of_labelled_rows_come_to_no_harm(shared):
    train, test = (
        textcat.read(shared / "corpora" / "banking77" / f"{split}.jsonl.gz")
        for split in ("train", "test")
    )
    rows = take(train, range(0, len(train), 3))
    model = textcat.train(rows, descriptions=names_of(train), unlabelled=train)
    assert accuracy(model, test) >= accuracy(textcat.train(rows), test) - 0.003


def test_only_random_rows_can_show_that_the_pool_does_not_help(shared):
    train = textcat.read(shared / "corpora" / "trec6" / "train.jsonl.gz")

    def is_dropped(model):
        return any("not learnt from" in note for note in model.warnings)

    start = {"descriptions": names_of(train), "unlabelled": train, "calibrate": False}
    model, hard = textcat.train(**start), []
    for _ in range(5):
        hard += textcat.suggest(train, 100, model=model, exclude=hard)
        model = textcat.train(take(train, hard), **start)
    assert not is_dropped(model)
    assert is_dropped(textcat.train(take(train, range(0, len(train), 2)), **start))


def test_a_described_label_needs_no_row_and_follows_the_label_map(support):
    descriptions = {"lawsuit": "lawyer, court", "old": None}
    model = textcat.train(
        support, descriptions=descriptions, label_map={"lawsuit": "legal", "old": None}
    )
    assert model.labels == sorted([*names_of(support), "legal"])
    assert model.predict(["lawsuit lawyer court"]) == ["legal"]
    assert not model.report.per_label["legal"].measured


def test_descriptions_take_the_type_and_the_spacing_of_the_labels():
    model = textcat.train(["red", "blue"], [1, 2], descriptions={"2": "sky", "10": "grass"})
    assert (model.labels, model.predict(["grass", "sky"])) == ([1, 2, 10], [10, 2])
    tree = textcat.train(descriptions=["Food>Tea", "Food > Jam", "Toys"], hierarchy=" > ")
    assert [step.label for step in tree.classify("tea").path] == ["Food", "Food > Tea"]


def test_a_column_of_names_is_no_mapping_from_its_row_numbers():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"label": ["tea", "tea", "jam"], "about": ["hot", "hot", "sweet"]})
    assert textcat.train(descriptions=frame.label.drop_duplicates()).labels == ["jam", "tea"]
    assert textcat.train(descriptions=frame.set_index("label").about).predict(["hot"]) == ["tea"]


@pytest.mark.parametrize("with_pool", [False, True])
def test_validation_rows_measure_a_model_of_descriptions(support, unseen, with_pool):
    rows = take(rows := only(unseen), range(5, len(rows)))
    pool = only(support) if with_pool else None
    model = textcat.train(descriptions=MEANINGS, unlabelled=pool, validation=rows)
    assert model.report.accuracy == pytest.approx(accuracy(model, rows))
    assert model.report.baseline == max(map(rows.labels.count, MEANINGS)) / len(rows)


def test_suggested_rows_are_refused_for_validation(support, unseen):
    with pytest.raises(textcat.DataError, match="too hard to measure on"):
        textcat.train(support, validation=replace(unseen, suggested=[True] * len(unseen)))


def test_fields_go_beside_a_pool(support):
    rows = take(support, range(0, len(support), 3))
    fields = {"desk": [label[:2] for label in rows.labels]}
    model = textcat.train(rows, fields=fields, unlabelled=support)
    assert model.classify("hello", fields={"desk": "sh"}).label == "shipping"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "to start without any, descriptions"),
        ({"unlabelled": ["a text"]}, "to start without any, descriptions"),
        ({"descriptions": ["one"]}, "Two labels are needed"),
        ({"descriptions": "billing"}, "single string"),
        ({"descriptions": {"a": 1, "b": None}}, "description of 'a' is 1"),
        ({"descriptions": ["a", None]}, "has the label None"),
        ({"descriptions": MEANINGS, "unlabelled": "pool.csv"}, "label=False"),
        ({"descriptions": MEANINGS, "unlabelled": ["a", None]}, "row 1 of unlabelled"),
        ({"descriptions": MEANINGS, "unlabelled": ["", "?"]}, "no text with a word"),
        ({"descriptions": MEANINGS, "unlabelled": ["a"], "distil": True}, "needs an encoder"),
        ({"descriptions": MEANINGS, "encoder": "e", "distil": True}, "Give unlabelled"),
        ({"descriptions": MEANINGS, "target_precision": 0.9}, "needs labelled rows"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(textcat.TextcatError, match=message):
        textcat.train(**arguments)


def test_doubtful_descriptions_are_named(support):
    codes = textcat.train(descriptions={"C14": None, "C04": "tumours", "heart": None})
    assert any("no telling name: 'C14'" in note for note in codes.warnings)
    foreign = textcat.train(descriptions=["parcel", "Rechnung"], unlabelled=support)
    assert any("labels' descriptions: 'Rechnung'." in note for note in foreign.warnings)
    cased = textcat.train(["locked out"], ["Account access"], descriptions=MEANINGS)
    assert cased.labels == sorted(MEANINGS)
    mistyped = textcat.train(["a charge"], ["biling"], descriptions=MEANINGS)
    assert any("descriptions lacks: 'biling'" in note for note in mistyped.warnings)


def test_without_a_prior_the_guesser_is_kernel_ridge():
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(90, 8)).astype(np.float32)
    guesser = Guesser.of(vectors, vectors, vectors[:0], np.array([], int), 3)
    targets = np.eye(3, dtype=np.float32)[generator.integers(3, size=30)]
    kernel = np.expm1(1.5 * guesser.vectors @ guesser.vectors[:30].T) / np.expm1(1.5)
    oracle = KernelRidge(alpha=0.05, kernel="precomputed").fit(kernel[:30], targets)
    scores = guesser.scores(np.arange(30, 90), np.arange(30), sparse.csr_array(targets))
    np.testing.assert_allclose(scores, oracle.predict(kernel[30:]), atol=1e-3)

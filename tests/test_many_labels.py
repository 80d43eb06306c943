"""All that a model offers, where a text is scored for only a shortlist of the labels."""

import csv

import numpy as np
import pytest
from sklearn.metrics import ndcg_score
from typer.testing import CliRunner

import textcat
from tests import catalogue
from textcat.cli.app import app
from textcat.runtime import memory

pytestmark = pytest.mark.filterwarnings("ignore::textcat.TextcatWarning")

TRAIN, TEST = catalogue.rows(5000, 1), catalogue.rows(2000, 2)
TAGGED, TAGGED_TEST = catalogue.rows(3000, 3, each=2), catalogue.rows(500, 4, each=2)


@pytest.fixture(scope="module")
def tree():
    return textcat.train(*TRAIN, method="label_tree")


@pytest.fixture(scope="module")
def tagger():
    return textcat.train(*TAGGED, beam=6)


def test_a_large_corpus_gets_a_tree_unless_an_option_names_another():
    def trained(rows, **options):
        return textcat.train(*rows, calibrate=False, subwords=False, ngrams=1, **options)

    large = catalogue.rows(9000, 1)
    tree, flat = trained(large), trained(large, method="svm")
    others = trained(large, multiclass="one_vs_rest"), trained(TRAIN)
    assert [each.options["method"] for each in (tree, flat, *others)] == [
        "label_tree",
        *["svm"] * 3,
    ]
    ours, theirs = (np.mean(np.array(each.predict(TEST[0])) == TEST[1]) for each in (tree, flat))
    assert ours > theirs - 0.03 > 0.5


def test_two_texts_a_label_are_called_too_few_for_a_fair_report():
    texts = [" ".join(words[at::2]) for at in (0, 1) for words in catalogue.WORDS_OF]
    model = textcat.train(texts, [*range(catalogue.PRODUCTS)] * 2, method="label_tree")
    assert any("For 100% of the rows, holding one out" in note for note in model.warnings)


def test_what_is_off_the_shortlist_still_counts_within_and_for_parents():
    texts, labels = catalogue.rows(3000, 5)
    noisy = [f"all > {labels[row if row % 2 else -row]}" for row in range(len(labels))]
    model = textcat.train(texts, noisy, method="label_tree", hierarchy=" > ")
    free, within = (
        model.classify_many(texts[:50], within=each) for each in (None, model.labels[1:])
    )
    assert [each.path[0].probability for each in free] == pytest.approx([1] * 50)
    assert (
        np.median([a.confidence / b.confidence for a, b in zip(free, within, strict=True)]) > 0.99
    )
    table = model.predict_proba(texts[:50], within=model.labels[1:])
    assert table.sum(axis=1) == pytest.approx(1)
    assert np.sort(table, axis=1)[:, -1] == pytest.approx(
        [each.ranking[0].probability for each in within]
    )


def test_commands_print_a_screen_or_two(tree, tmp_path):
    tree.save(tmp_path / "model")
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*TRAIN, strict=True)])
    training = ["train", f"{tmp_path}/rows.csv", "--beam", "4", "--output", f"{tmp_path}/other"]
    for arguments, most in (training, 60), (["inspect", f"{tmp_path}/model"], 170):
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0
        assert len(result.stdout.splitlines()) < most


def test_the_report_counts_labels_that_training_never_saw(tree):
    on_test = textcat.evaluate(tree, *TEST)
    assert -0.06 < tree.report.accuracy - on_test.accuracy < 0.01
    assert on_test.calibration_error < 0.06


def test_probabilities_hold_for_the_runners_up_and_sum_to_one(tree):
    answers, table = tree.classify_many(TEST[0], top_k=500), tree.predict_proba(TEST[0])
    assert {len(answer.ranking) for answer in answers} == {64}
    assert table.sum(axis=1) == pytest.approx(1)
    assert table.max(axis=1) == pytest.approx([answer.confidence for answer in answers], abs=1e-5)
    listed = [
        label in [each.label for each in answer.ranking]
        for answer, label in zip(answers, TEST[1], strict=True)
    ]
    promised = [sum(each.probability for each in answer.ranking) for answer in answers]
    assert np.mean(promised) == pytest.approx(np.mean(listed), abs=0.04)
    assert np.take(tree.labels, tree.decision_function(TEST[0]).argmax(1)).tolist() == tree.predict(
        TEST[0]
    )


def test_a_table_that_cannot_fit_is_refused_with_advice(tree, monkeypatch):
    monkeypatch.setattr(memory, "_limit", (1e6, "a test"))
    with pytest.raises(textcat.DataError, match=r"2,000 texts by .* Use classify_many with top_k"):
        tree.predict_proba(TEST[0])


def test_within_finds_labels_that_the_beam_would_miss(tree):
    text = " ".join(catalogue.WORDS_OF[0])
    near = {each.label for each in tree.classify(text, top_k=64).ranking}
    far = [label for label in tree.labels if label not in near][-3:]
    answer = tree.classify(text, within=far, top_k=9, explain=True)
    assert sorted(each.label for each in answer.ranking) == far
    assert sum(each.probability for each in answer.ranking) == pytest.approx(1)
    assert np.count_nonzero(tree.predict_proba([text], within=far)) == 3


def test_explanations_and_top_terms_name_the_labels_own_words(tree):
    own = catalogue.WORDS_OF[0]
    answer = tree.classify(" ".join([*own, "hello"]), explain=True)
    assert answer.label == catalogue.name(0)
    assert {term.text for term in answer.explanation.terms[:3]} <= set(own)
    assert set(own[3:]) <= {term for term, _ in tree.top_terms(answer.label, 12)}


def test_figures_at_k_agree_with_scikit_learn(tagger):
    texts, labels = TAGGED_TEST
    names = [*tagger.labels, *{one for own in labels for one in own} - {*tagger.labels}]
    truth = np.array([np.isin(names, own) for own in labels])
    scores = np.full(truth.shape, -1e9)
    for row, answer in enumerate(tagger.classify_many(texts, top_k=5)):
        scores[row, [names.index(each.label) for each in answer.ranking]] = [5, 4, 3, 2, 1]
    sizes = [sum(name in own for own in TAGGED[1]) for name in names]
    report = textcat.evaluate(tagger, texts, labels)
    for counted, figures in (True, report.at_k), (np.array(sizes) <= 5, report.rare_at_k):
        [at_5], wanted = [each for each in figures if each.k == 5], truth & counted
        rows, best = wanted.any(axis=1), scores > 0
        assert at_5.ndcg == pytest.approx(ndcg_score(wanted[rows], scores[rows], k=5))
        assert at_5.precision == pytest.approx((best & wanted).sum() / (best & counted).sum())
        assert at_5.recall == pytest.approx(
            np.mean((best & wanted)[rows].sum(1) / wanted[rows].sum(1))
        )
    assert "With up to 5 training rows" in str(report)
    assert len(str(report).splitlines()) < 60


def test_a_text_gets_all_its_labels_however_few_are_ranked(tagger):
    brief, full = (tagger.classify_many(TAGGED_TEST[0], top_k=k) for k in (1, 64))
    assert [each.labels for each in brief] == [each.labels for each in full]
    assert max(len(each.labels) for each in brief) > 1


def test_descriptions_teach_the_labels_that_have_no_rows(tree):
    described = {catalogue.name(n): " ".join(own) for n, own in enumerate(catalogue.WORDS_OF)}
    taught = textcat.train(*TRAIN, method="label_tree", descriptions=described)
    before, after = (textcat.evaluate(each, *TEST).rare_at_k[0].recall for each in (tree, taught))
    assert after > before + 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"hierarchy": " > ", "target_precision": 0.95},
        {"fields": {"shop": [label[:2] for label in TRAIN[1]]}, "field_weight": 0.3},
        {"costs": {catalogue.name(3): 9}, "validation": catalogue.rows(300, 1)},
        {"max_size": "1MB"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_other_abilities_work_with_a_tree_and_are_stored(options, tmp_path):
    model = textcat.train(*TRAIN, method="label_tree", **options)
    model.save(tmp_path / "model")
    answers = textcat.load(tmp_path / "model").classify_many(TEST[0])
    assert answers[:20] == [model.classify(text) for text in TEST[0][:20]]
    right = [
        f"{label} >".startswith(f"{answer.label} >")
        for answer, label in zip(answers, TEST[1], strict=True)
        if answer.label
    ]
    assert np.mean(right) > options.get("target_precision", 0.55) - 0.02


def test_an_audit_finds_a_wrong_label_and_spares_the_rare_ones():
    texts, labels = [*TRAIN[0], " ".join(catalogue.WORDS_OF[0])], [*TRAIN[1], catalogue.name(21)]
    suspects = textcat.audit(texts, labels, method="label_tree").suspects
    assert (suspects[0].text, suspects[0].suggested_label) == (texts[-1], catalogue.name(0))
    assert min(labels.count(each.label) for each in suspects) > 5


def test_ids_and_too_many_labels_are_refused_before_any_work():
    with pytest.raises(textcat.DataError, match="20,000 distinct labels, nearly each in a single"):
        textcat.train(["a text"] * 20_000, [[f"id{n}"] for n in range(20_000)])
    labels = [list(range(start, start + 50_001)) for start in range(0, 500_000, 50_000)] * 2
    with pytest.raises(
        textcat.DataError, match="500,001 distinct labels, and a model takes 500,000"
    ):
        textcat.train(["a text"] * 20, labels)


@pytest.mark.slow
def test_label_numbers_past_16_bits_are_stored(tmp_path):
    count = 70_000
    texts = [f"a{n // 300}x b{n % 300}x {end}" for end in ("one", "two") for n in range(count)]
    textcat.train(texts, [*range(count)] * 2, subwords=False).save(tmp_path / "model")
    model = textcat.load(tmp_path / "model").with_options(costs={"0": 2})
    assert model.predict(texts[-50:]) == list(range(count - 50, count))
    assert any(label >= 2**16 for guesses in model.report.confusion.values() for label in guesses)

import io
import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import textcat
from tests import tables
from tests.cli.test_commands import run
from tests.evaluation.test_html_report import page_for, table

TRAINING, LATER = (replace(tables.shop(*size), fields=None) for size in [(900, 0), (900, 1)])


@pytest.fixture(scope="module")
def tree():
    return pickle.loads(pickle.dumps(textcat.train(TRAINING, target_precision=0.95)))


def is_under(label, node):
    return f"{label} > ".startswith(f"{node} > ")


def test_a_parents_probability_is_the_sum_of_its_children(tree):
    texts = LATER.texts[:50]
    for answer, row in zip(tree.classify_many(texts), tree.predict_proba(texts), strict=True):
        assert answer.path[-1].label == answer.ranking[0].label
        for step in answer.path:
            below = [is_under(label, step.label) for label in tree.labels]
            assert step.probability == pytest.approx(row[below].sum())
    assert tree.classify(texts[0]) == tree.classify_many(texts)[0]


@pytest.mark.parametrize("threshold", [0.6, 0.9])
def test_the_answer_is_the_deepest_node_that_passes(tree, threshold):
    for answer in tree.classify_many(LATER.texts[:200], min_confidence=threshold):
        safe = [step for step in answer.path if step.probability >= threshold]
        assert answer.labels == [step.label for step in safe[-1:]]
        assert answer.abstained or answer.confidence == safe[-1].probability


def test_falling_back_answers_more_and_the_report_counts_it(tree):
    answers, report = tree.classify_many(LATER.texts), textcat.evaluate(tree, LATER)
    right = [
        is_under(true, a.label) for a, true in zip(answers, LATER.labels, strict=True) if a.label
    ]
    assert (report.coverage, report.precision) == pytest.approx((len(right) / 900, np.mean(right)))
    assert report.precision == pytest.approx(0.95, abs=0.03)
    flat = textcat.train(replace(TRAINING, hierarchy=None), target_precision=0.95)
    assert report.coverage > 0.95 > textcat.evaluate(flat, LATER).coverage + 0.3
    assert "hierarchy=' > '" in flat.warnings[0]

    second = report.per_level[1]
    deep = [(a, true) for a, true in zip(answers, LATER.labels, strict=True) if " > " in true]
    guessed = [len(a.path) > 1 and is_under(true, a.path[1].label) for a, true in deep]
    assert (second.rows, second.accuracy) == (len(deep), pytest.approx(np.mean(guessed)))
    assert second.coverage == pytest.approx(np.mean([" > " in (a.label or "") for a, _ in deep]))
    assert [row[0] for row in table(page_for(tree, LATER), "levels")] == ["1", "2", "3"]


def test_a_leafs_score_has_half_of_each_ancestors():
    options = {"idf": "smooth", "calibrate": False}
    labels = [" > ".join(label.split(" > ")[:2]) for label in TRAINING.labels]
    tops = [label.split(" > ")[0] for label in labels]
    both, leaves, parents = (
        textcat.train(TRAINING.texts, each, hierarchy=mark, **options)
        for each, mark in [(labels, ">"), (labels, None), (tops, None)]
    )
    texts, parent = LATER.texts[:20], [int(label.startswith("Home")) for label in leaves.labels]
    expected = leaves.decision_function(texts) + 0.5 * parents.decision_function(texts)[:, parent]
    assert both.decision_function(texts) == pytest.approx(expected, abs=0.02)


def test_within_limits_a_request(tree, model):
    for answer in tree.classify_many(LATER.texts[:50], within=["Food > Drinks"], top_k=5):
        assert answer.label.startswith("Food > Drinks")
        assert sum(ranked.probability for ranked in answer.ranking) == pytest.approx(1)
    two = ["billing", "refund"]
    assert model.classify("my parcel is late", within=two).label in two
    assert set(model.predict(["late parcel", "my password"], within=two)) <= set(two)
    assert model.classify("my parcel", within="refund").confidence == 1
    with pytest.raises(textcat.OptionError, match="within names 'Fod'"):
        tree.classify("tea", within=["Fod"])


def test_a_label_map_moves_merges_and_drops_branches():
    label_map = {"Food>Drinks": "Drinks", "Food > Drinks > Tea": "Food > Bread", "Home": None}
    model = textcat.train(TRAINING, label_map=label_map, calibrate=False)
    assert (model.labels, model.warnings) == (["Drinks > Coffee", "Food > Bread"], [])


def test_a_text_may_have_several_paths():
    pairs = list(zip(TRAINING.texts, TRAINING.labels, strict=True))
    rows = [(f"{a} {b}", [x, y, x.split(" > ")[0]]) for (a, x), (b, y) in pairwise(pairs)]
    model = textcat.train(*zip(*rows, strict=True), hierarchy=" > ", min_confidence=0.9)
    assert "Food" not in model.labels
    answers = model.classify_many(LATER.texts)
    assert "Food" in {answer.label for answer in answers}
    report = textcat.evaluate(model, LATER.texts, [[label] for label in LATER.labels])
    assert report.coverage == pytest.approx(np.mean([not a.abstained for a in answers]))


def test_an_audit_goes_level_by_level():
    labels = ["Home > Lamps" if at % 40 == 0 else label for at, label in enumerate(TRAINING.labels)]
    audit = textcat.audit(replace(TRAINING, labels=labels))
    assert audit.suspects[0].level == 1
    assert (["Food > Drinks > Coffee", "Food > Drinks > Tea"], 3) in [
        (p.labels, p.level) for p in audit.confused
    ]


def test_columns_are_levels_or_separate_questions():
    def read(**columns):
        return textcat.read(io.BytesIO(tables.shop_csv(tables.shop(200, 0)).encode()), **columns)

    corpus = read(levels=["Department", "Aisle", "Shelf"])
    assert (corpus.labels, corpus.hierarchy) == (tables.shop(200, 0).labels, " > ")
    assert "with the levels setting" in " ".join(read(label=["Department", "Aisle"]).warnings)
    assert "One model for each" in " ".join(read(label=["Department", "store"]).warnings)


def test_the_command_line_remembers_the_columns(tmp_path):
    for name, seed in ("shop.csv", 0), ("later.csv", 1):
        (tmp_path / name).write_text(tables.shop_csv(tables.shop(300, seed)), "utf-8")
    flags = "--levels", "Department,Aisle,Shelf", "--fields", "price"
    run("train", "shop.csv", "-o", "m", *flags, folder=tmp_path)
    run("evaluate", "m", "later.csv", "--min-accuracy", "0.9", folder=tmp_path)
    said = run(
        "classify", "m", "new", "--fields", "price=9,10", "--within", "Food", folder=tmp_path
    )
    assert said.stdout.startswith("Food > Drinks > Coffee")


def test_an_inner_label_is_a_right_answer_for_those_below_it():
    labels = [
        label if at % 3 == 0 else label.split(" > ")[0] for at, label in enumerate(TRAINING.labels)
    ]
    report = textcat.train(replace(TRAINING, labels=labels), target_precision=0.95).report
    assert report.precision >= 0.95 > report.accuracy + 0.1


def test_a_level_that_holds_the_separator_stays_one_level():
    content = b"text,a,b\nbig,TV,> 55 inch\nsmall,TV,55 inch\n"
    corpus = textcat.read(io.BytesIO(content), levels=["a", "b"])
    assert textcat.train(corpus).labels == ["TV > 55 inch", "TV > › 55 inch"]


def test_a_spaced_hyphen_leaves_hyphenated_names_whole():
    labels = ["web - e-commerce", "web -e-mail"] * 5
    model = textcat.train(["shop cart", "inbox spam"] * 5, labels, hierarchy=" - ")
    assert list(model.labels) == ["web - e-commerce", "web - e-mail"]


def test_a_branchs_minimum_recall_judges_its_labels_that_have_rows():
    texts, labels = ["refund me", "my money", "parcel"], ["pay > refund", "pay", "ship > late"]
    model = textcat.train(texts * 5, labels * 5, hierarchy=" > ")

    def passes(text, label):
        return textcat.evaluate(model, [text], [label], min_recall={"pay": 0.5}).gate.passed

    assert passes("refund me", "pay > refund")
    assert not passes("parcel", "pay > refund")
    assert not passes("parcel", "ship > late")

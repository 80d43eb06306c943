import json
import random
from dataclasses import replace

import pytest

import textcat
from tests import tables
from tests.cli.test_commands import run
from tests.evaluation.test_html_report import in_browser, text


@pytest.fixture(scope="module")
def later():
    return tables.lopsided(10_000, 1, share=0.02)


@pytest.fixture(scope="module")
def old():
    return textcat.train(tables.lopsided(6000, 0, share=0.02))


@pytest.fixture(scope="module")
def blind():
    """It was taught that half of the fraud is fine."""
    corpus, chance = tables.lopsided(6000, 0, share=0.02), random.Random(0)
    return textcat.train(
        replace(corpus, labels=[chance.choice([x, "fine"]) for x in corpus.labels])
    )


def test_a_small_labels_loss_fails_it_and_the_texts_are_listed(old, blind, later):
    gate = textcat.evaluate(blind, later, against=old).gate
    assert not gate.passed
    assert "The recall of 'fraud' fell" in gate.failures[-1]
    guesses = zip(later.texts, old.predict(later.texts), blind.predict(later.texts), strict=True)
    changed = {text for text, was, now in guesses if was != now}
    first, comparison = gate.comparison.changed[0], gate.comparison
    assert (comparison.changed_rows, {each.text for each in comparison.changed}) == (
        len(changed),
        changed,
    )
    assert first.old == first.labels != first.new
    assert later.texts[first.id] == first.text


def test_other_seeds_pass(support, unseen):
    old, *others = (textcat.train(support, seed=seed, target_precision=0.9) for seed in range(6))
    assert all(textcat.evaluate(new, unseen, against=old).gate.passed for new in others)


def test_it_judges_by_the_users_costs(old, later):
    costly = old.with_options(costs={"fraud": 20})
    assert textcat.evaluate(costly, later, against=old).gate.passed
    assert "total cost rose" in textcat.evaluate(old, later, against=costly).gate.failures[0]


def test_it_judges_by_the_users_target_precision(model, unseen, support):
    careful, rows = model.with_options(target_precision=0.95), (unseen.texts * 3, unseen.labels * 3)
    assert (
        "under the target of 95.0%"
        in textcat.evaluate(model, *rows, against=careful).gate.failures[0]
    )
    mute = model.with_options(target_precision=0.9999)
    assert "answers nothing" in textcat.evaluate(mute, unseen, against=careful).gate.failures[0]


def test_minimums(model, unseen):
    assert textcat.evaluate(model, unseen).gate is None
    assert textcat.evaluate(model, unseen, min_accuracy=0.7, min_recall={"refund": 0.5}).gate.passed
    gate = textcat.evaluate(
        model, ["late parcel"], ["billing"], min_accuracy=0.5, min_recall={"refund": 0.5}
    ).gate
    assert ["under the minimum" in gate.failures[0], "No row has" in gate.failures[1]] == [True] * 2
    with pytest.raises(textcat.OptionError, match="min_recall names 'refnud'"):
        textcat.evaluate(model, unseen, min_recall={"refnud": 0.5})


def test_the_command_exits_with_3_and_its_page_shows_why(old, blind, later, tmp_path):
    old.save(tmp_path / "old")
    blind.save(tmp_path / "new")
    (tmp_path / "later.csv").write_text(tables.as_csv(later))
    run(
        "evaluate",
        "old",
        "later.csv",
        "--against",
        "new",
        "--min-recall",
        "fine=0.9",
        folder=tmp_path,
    )
    flags = "--against", "old", "--min-recall", "fraud=0.9", "--json", "--html", "page.html"
    result = run("evaluate", "new", "later.csv", *flags, succeeds=False, folder=tmp_path)
    assert result.returncode == 3
    assert "under the minimum of 90.00%" in json.loads(result.stdout)["gate"]["failures"][0]
    page = in_browser(tmp_path / "page.html")
    assert "The gate failed" in text(page.find(".//header"))
    [curve] = page.findall(".//figure[@class='curve']")
    assert len(curve.find(".//polyline").get("points").split()) > 20


def test_a_model_that_answers_nothing_fails(model, unseen):
    gate = textcat.evaluate(model.with_options(min_confidence=1), unseen, against=model).gate
    assert "share answered fell" in gate.failures[0]


def test_copies_of_a_row_are_no_more_evidence(support, model, unseen):
    other = textcat.train(support, ngrams=1)
    for old, new in (model, other), (other, model):
        assert textcat.evaluate(new, unseen.texts * 20, unseen.labels * 20, against=old).gate.passed

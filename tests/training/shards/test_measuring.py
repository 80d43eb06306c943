"""The report of a training in shards means what it does in memory."""

import random
from datetime import date, timedelta
from itertools import pairwise

import pytest

import textcat
from textcat.model.model import stages_of

pytestmark = pytest.mark.usefixtures("small_shards")


def noisy(rows, seed=0):
    """Return texts whose words point to the label, which is right for four in five."""
    chance = random.Random(seed)
    words = [
        ["".join(random.Random(f"{k}{n}").choices("abcdefghij", k=6)) for n in range(60)]
        for k in "ab"
    ]
    kinds = chance.choices([0, 1], k=rows)
    texts = [" ".join(chance.choices(words[kind], k=6)) for kind in kinds]
    return texts, ["ab"[kind ^ (chance.random() < 0.2)] for kind in kinds]


@pytest.mark.parametrize("held_out", [2000, 300], ids=["fitted anew", "fitted on"])
def test_the_report_holds_on_new_rows(monkeypatch, held_out):
    monkeypatch.setattr("textcat.training.shards.bundles._COUNTED_AT_ONCE", 200_000)
    monkeypatch.setattr("textcat.training.shards.holding_out._USUAL_ROWS", held_out)
    monkeypatch.setattr("textcat.training.shards.holding_out._ENOUGH_UNITS", 1)
    texts, labels = noisy(10_000)
    model = textcat.train(texts, labels, l2_penalty=20)
    assert model.report.measured_on.rows == held_out
    fresh = textcat.evaluate(model, *noisy(5000, 1)).accuracy
    assert model.report.accuracy == pytest.approx(fresh, abs=3 * (0.16 / held_out) ** 0.5)


def test_the_model_learns_the_held_out_rows_too(monkeypatch):
    monkeypatch.setattr("textcat.training.shards.train._SLIGHT_SHARE", 1)
    texts, _ = noisy(600)
    labels = random.Random(1).choices("ab", k=600)
    model = textcat.train(texts, labels, l2_penalty=0.01, idf="smooth")
    assert model.report.accuracy < 0.65
    assert textcat.evaluate(model, texts, labels).accuracy > 0.95


def test_copies_are_measured_apart():
    texts, _ = noisy(300)
    labels = random.Random(1).choices("ab", k=300)
    copies = [f"{text} {number}" for number in range(4) for text in texts]
    model = textcat.train(copies, labels * 4)
    assert model.report.accuracy < 0.65
    assert model.report.repeats.share > 0.95
    assert model.report.repeats.accuracy > 0.95
    assert model.classify(f"{texts[0]} 77").confidence > 0.85


def test_near_repeats_are_held_out_together():
    chance = random.Random(0)

    def words(count):
        return " ".join("".join(chance.choices("abcdefghij", k=7)) for _ in range(count))

    shared, families = words(40).split(), [(words(14), chance.choice("ab")) for _ in range(400)]
    texts = [f"{text} {chance.choice(shared)} {words(1)}" for text, _ in families * 3]
    report = textcat.train(texts, [label for _, label in families * 3]).report
    assert report.accuracy < 0.75
    assert report.repeats.share > 0.85


def test_a_text_with_several_labels_in_several_rows():
    texts, labels = noisy(300)
    model = textcat.train(texts * 2, labels + ["c"] * 300)
    assert any("have different labels in different rows" in each for each in model.warnings)


def test_the_latest_rows_are_held_out():
    texts, labels = noisy(1000)
    swapped = [*labels[:800], *("ab"[label == "a"] for label in labels[800:])]
    times = [date(2020, 1, 1) + timedelta(days) for days in range(1000)]
    report = textcat.train(texts[::-1], swapped[::-1], times=times[::-1]).report
    assert (report.measured_on.split, report.measured_on.rows) == ("later_rows", 200)
    assert "2022-03-11" in str(report)
    assert report.accuracy < 0.4


@pytest.mark.parametrize("many_rows", [100, 10**6], ids=["in shards", "in memory"])
def test_a_label_that_only_the_latest_rows_have(monkeypatch, many_rows):
    monkeypatch.setattr("textcat.training.shards.bundles.MANY_ROWS", many_rows)
    texts, labels = noisy(500)
    model = textcat.train(texts, labels[:-20] + ["new"] * 20, times=range(500))
    assert any("Only held-out rows have these labels: 'new'" in each for each in model.warnings)


def test_more_rows_are_held_out_for_a_rare_label_with_a_target(monkeypatch):
    monkeypatch.setattr("textcat.training.shards.holding_out._USUAL_ROWS", 20)
    monkeypatch.setattr("textcat.training.shards.holding_out._ENOUGH_UNITS", 1)
    monkeypatch.setattr("textcat.training.shards.splitting._ROWS_OF_A_NAMED_LABEL", 5)
    texts, labels = noisy(1000)
    model = textcat.train(texts, ["rare"] * 50 + labels[50:], target_recall={"rare": 0.5})
    assert model.report.measured_on.rows == 100


def test_whole_groups_are_held_out():
    groups = [number % 50 for number in range(1000)]
    texts = [
        f"{text} {noisy(1, group)[0][0].replace(' ', '')}"
        for text, group in zip(noisy(1000)[0], groups, strict=True)
    ]
    labels = [random.Random(group).choice("ab") for group in groups]
    report = textcat.train(texts, labels, groups=groups).report
    assert (report.measured_on.split, report.measured_on.rows) == ("other_groups", 200)
    assert report.accuracy < 0.8 < textcat.train(texts, labels).report.accuracy


@pytest.mark.parametrize(
    ("column", "message"),
    [("groups", "has a single group"), ("times", "cannot be split")],
)
def test_a_column_that_cannot_split_the_rows(column, message):
    with pytest.raises(textcat.DataError, match=message):
        textcat.train(*noisy(300), **{column: ["2020-01-01"] * 300})


def test_validation_and_corrections(support, unseen):
    old = support.texts[0]
    fixes = [old, "zebra crossing"], ["new", "new"]
    model = textcat.train(support, validation=unseen, corrections=fixes)
    assert model.report.accuracy == textcat.evaluate(model, unseen).accuracy
    assert model.predict(fixes[0]) == ["new", "new"]
    assert sum(stages_of(model).label_counts) == len(support) + 1
    assert any(
        "training rows" in each for each in textcat.train(support, validation=support).warnings
    )


def test_a_term_that_gives_a_label_away(support):
    pairs = zip(support.texts, support.labels, strict=True)
    texts = [f"{text} zzbill" if label == "billing" else text for text, label in pairs]
    assert any("'zzbill' for 'billing'" in w for w in textcat.train(texts, support.labels).warnings)


def test_progress_only_rises_and_can_cancel(support):
    shares = []
    textcat.train(support, progress=lambda stage, done: shares.append(done))
    assert shares == sorted(shares)
    assert max(b - a for a, b in pairwise(shares)) < 0.15

    def cancel(stage, done):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        textcat.train(support, progress=cancel)

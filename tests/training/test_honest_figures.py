"""The report predicts what a model does on the texts that it will really get."""

import io
import random
from dataclasses import replace

import pytest

import textcat
from tests import tables
from textcat.data.corpus import take


def accuracy(model, corpus):
    return textcat.evaluate(model, corpus).accuracy


@pytest.fixture(scope="module")
def dated():
    return textcat.train(tables.drifting())


def test_the_latest_rows_predict_next_month_and_the_model_learns_from_all(dated):
    report, shuffled = dated.report, textcat.train(replace(tables.drifting(), times=None))
    assert (report.measured_on.split, report.measured_on.rows) == ("later_rows", 120)
    assert report.accuracy == pytest.approx(accuracy(dated, tables.drifting(120, 600)), abs=0.12)
    assert report.shuffled_accuracy == shuffled.report.accuracy > report.accuracy + 0.15
    assert "The gap is the drift to expect" in str(report)
    assert "from 2024-06-09 to 2024-07-18" in report.measured_on.note
    texts = tables.drifting().texts
    assert (dated.decision_function(texts) == shuffled.decision_function(texts)).all()


def test_the_later_rows_are_scored_by_a_model_of_exactly_the_earlier_ones(dated):
    corpus = replace(tables.drifting(), times=None)
    earlier = textcat.train(take(corpus, range(480)), calibrate=False)
    assert dated.report.accuracy == pytest.approx(
        accuracy(earlier, take(corpus, range(480, 600))), abs=0.01
    )


def test_the_order_of_dated_rows_does_not_matter(dated, tmp_path):
    dated.save(tmp_path / "a")
    textcat.train(take(tables.drifting(), random.Random(0).sample(range(600), 600))).save(
        tmp_path / "b"
    )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert textcat.load(tmp_path / "a").report == dated.report


def test_other_groups_predict_new_customers():
    model = textcat.train(tables.by_customer())
    report = model.report
    assert report.measured_on.split == "other_groups"
    assert report.accuracy == pytest.approx(
        accuracy(model, tables.by_customer(range(60, 180))), abs=0.1
    )
    assert report.shuffled_accuracy > 0.95 > report.accuracy + 0.15


def test_times_and_groups_together_keep_both_apart():
    corpus = tables.by_customer()
    report = textcat.train(corpus, times=[tables.day(row % 8) for row in range(480)]).report
    assert (report.measured_on.split, report.measured_on.rows) == ("later_rows", 120)
    assert report.accuracy < 0.85


def test_compare_and_auto_measure_in_the_same_way(dated):
    comparison = textcat.compare(tables.drifting(), methods=["svm"])
    assert (comparison.split, comparison.folds) == ("later_rows", 1)
    assert comparison.methods[0].accuracy == pytest.approx(dated.report.accuracy)
    assert textcat.train(tables.drifting(), method="auto").report.measured_on.split == "later_rows"


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (tables.drifting(60), "only 12 rows are later"),
        (replace(tables.drifting(), times=[tables.day(0)] * 600), "only 0 rows are later"),
        (
            replace(tables.drifting(), times=[tables.day(row % 3) for row in range(600)]),
            "other labels",
        ),
    ],
    ids=["few rows", "one day", "a day for each label"],
)
def test_useless_times_are_an_error_if_named_and_a_warning_if_chosen(corpus, message):
    def read(**options):
        return textcat.read(io.BytesIO(tables.as_csv(corpus).encode()), **options)

    with pytest.raises(textcat.DataError, match=message):
        textcat.train(read(time="created"))
    model = textcat.train(read())
    assert model.report.measured_on.split == "shuffled"
    assert message in " ".join(model.warnings)


def test_useless_groups_are_an_error(support):
    with pytest.raises(textcat.DataError, match="a single group"):
        textcat.train(support, groups=["all"] * len(support))
    with pytest.raises(textcat.DataError, match="every group a label of its own"):
        textcat.train(support, groups=support.labels)


@pytest.mark.parametrize(
    "copy",
    [
        lambda text, turn: text,
        lambda text, turn: f"{text} #{len(text)}0{turn}",
        lambda text, turn: [text, f"Hi, {text}", f"{text} Thanks", f"{text} asap", f"Re: {text}"][
            turn
        ],
    ],
    ids=["as it is", "numbered", "with a word more"],
)
def test_five_copies_of_each_row_flatter_nothing(model, support, unseen, copy):
    texts = [copy(text, turn) for turn in range(5) for text in support.texts]
    fivefold = textcat.train(texts, support.labels * 5, target_precision=0.95)
    report, (low, high) = fivefold.report, model.report.accuracy_interval
    assert low < report.accuracy < high
    assert str(report).startswith(f"Accuracy {report.accuracy:.1%}")
    assert report.accuracy_interval[1] - report.accuracy_interval[0] > 0.8 * (high - low)
    assert report.repeats.share > 0.95 < report.repeats.accuracy
    assert textcat.evaluate(fivefold, unseen).precision > 0.92


@pytest.mark.parametrize("numbers", [False, True])
def test_a_recurring_text_gets_the_confidence_that_it_has_earned(numbers, tmp_path):
    textcat.train(tables.statement(1000, 0, numbers), target_precision=0.95).save(tmp_path / "m")
    model = textcat.load(tmp_path / "m")
    repeats, later = (
        model.report.repeats,
        textcat.evaluate(model, tables.statement(2000, 1, numbers)),
    )
    assert model.report.accuracy < 0.5
    assert repeats.accuracy == pytest.approx(later.accuracy, abs=0.03)
    assert later.precision > 0.95
    assert later.coverage > 0.75
    texts = [f"card {name} 1/04 REF7" for name in (*tables.MERCHANTS[:2], "New Shop")]
    sure, torn, new = answers = model.classify_many(texts)
    assert (sure.label, torn.abstained, new.abstained) == ("food", True, True)
    assert torn.confidence == pytest.approx(0.6, abs=0.1)
    assert answers == list(map(model.classify, texts))
    probabilities = model.predict_proba(texts)
    assert probabilities.max(axis=1) == pytest.approx([each.confidence for each in answers])
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_six_merchants_are_answered():
    shops = {
        "Petro Stop": "Fuel",
        "Gasorama": "Fuel",
        "Corner Grocer": "Food",
        "Bake House": "Food",
    }
    shops |= {"City Water": "Bills", "Volt Power": "Bills"}
    model = textcat.train([*shops] * 10, [*shops.values()] * 10, target_precision=0.9)
    assert model.classify("Petro Stop").label == "Fuel"
    assert (model.report.repeats.share, model.report.repeats.accuracy) == (1, 1)
    assert "Only texts that repeat" in model.warnings[-1]


def test_numbers_that_decide_the_label_are_still_trusted():
    rows = [
        (f"{verb} {code} at {row}", f"team {code}")
        for row in range(20)
        for verb in ("error", "fault", "saw code")
        for code in (404, 500, 503)
    ]
    assert textcat.train(*zip(*rows, strict=True)).classify("error 500 at 77").confidence > 0.8


def test_later_rows_may_repeat_earlier_ones():
    report = textcat.train(tables.statement(1000, 0), times=range(1000)).report
    assert report.accuracy > 0.85
    assert report.repeats.share > 0.9
    assert report.repeats.unseen_accuracy < 0.7


def test_an_audit_lists_near_repeats_and_a_shared_footer_makes_none(support):
    footer = " This message is confidential and meant only for the person to whom it was sent." * 2
    texts = [text + footer for text in support.texts]
    plain = textcat.audit(texts, support.labels)
    assert sum(len(family.rows) for family in plain.near_repeats) < 0.1 * len(texts)
    long = max(range(len(texts)), key=lambda row: len(texts[row]))
    copies = [f"Ticket 1234: {texts[long]}", f"{texts[long]} 99"]
    audit = textcat.audit(texts + copies, support.labels + [support.labels[long]] * 2)
    assert [long, 540, 541] in [family.rows for family in audit.near_repeats]


def test_a_term_that_gives_a_label_away_is_named(model, support):
    pairs = zip(support.texts, support.labels, strict=True)
    texts = [f"{text} [RMA]" if label == "refund" else text for text, label in pairs]
    for result in textcat.train(texts, support.labels), textcat.audit(texts, support.labels):
        assert "'rma' for 'refund'" in " ".join(result.warnings)
    assert model.warnings == []


def test_measuring_on_training_rows_is_noticed(dated, model, support, unseen, recwarn):
    textcat.evaluate(model, unseen)
    assert not recwarn.list
    with pytest.warns(textcat.TextcatWarning, match="100% of these texts are among the model's"):
        textcat.evaluate(dated, [f"{text} #7" for text in tables.drifting(51).texts], ["a"] * 51)
    assert "of the validation texts" in textcat.train(support, validation=support).warnings[0]


def test_a_lopsided_report_leads_with_the_small_label():
    metrics = pytest.importorskip("sklearn.metrics")
    stats = pytest.importorskip("scipy.stats")
    model, test = textcat.train(tables.lopsided(3000, 0)), tables.lopsided(3000, 1)
    report, is_fraud = textcat.evaluate(model, test), [label == "fraud" for label in test.labels]
    assert str(report).startswith("The small label 'fraud' has recall")
    assert report.baseline == pytest.approx(1 - sum(is_fraud) / 3000)
    area = metrics.average_precision_score(is_fraud, model.predict_proba(test.texts)[:, 1])
    assert report.per_label["fraud"].average_precision == pytest.approx(area, abs=1e-4)
    wilson = stats.binomtest(round(3000 * report.accuracy), 3000).proportion_ci(method="wilson")
    assert report.accuracy_interval == pytest.approx(tuple(wilson), abs=1e-4)


@pytest.mark.parametrize("method", ["svm", "knn"])
def test_gibberish_gets_no_label_but_a_typing_error_does(support, method):
    model, chance = textcat.train(support, method=method, subwords=True), random.Random(0)
    letters = "abcdefghijklmnopqrstuvwxyz"
    strings = [
        " ".join("".join(chance.choices(letters, k=n)) for n in (5, 7, 9)) for _ in range(200)
    ]
    assert sum(each.reason == "no_known_terms" for each in model.classify_many(strings)) >= 197
    assert not any(each.abstained for each in model.classify_many(["pasword", "delivry", "invoce"]))


@pytest.mark.parametrize(
    ("known", "asked"),
    [
        ("พัสดุยังไม่มาถึง", "ช่วยตามพัสดุให้หน่อยได้ไหมครับ"),
        ("배송이 늦어요", "배송은언제오나요"),
        ("посылка опаздывает", "посылки"),
    ],
)
def test_other_scripts_are_answered_by_parts_of_words(known, asked):
    assert (
        textcat.train([known, "invoice"], ["shipping", "billing"]).classify(asked).label
        == "shipping"
    )


def test_a_copy_without_a_group_goes_with_its_original():
    corpus = tables.by_customer()
    doubled = textcat.train(
        corpus.texts * 2, corpus.labels * 2, groups=corpus.groups + [None] * 480
    )
    assert doubled.report.accuracy < 0.85

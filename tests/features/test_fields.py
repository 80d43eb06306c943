import io
import pickle
import random
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import textcat
from tests import tables
from textcat.batch.score import score_file
from textcat.data.numbers import decimal_mark_of, read_number
from textcat.options.methods import METHODS

TRAINING, LATER = (replace(tables.shop(*size), hierarchy=None) for size in [(600, 0), (300, 1)])
ROWS = pd.DataFrame(LATER.fields).to_dict("records")


@pytest.fixture(scope="module")
def priced():
    return textcat.train(TRAINING)


@pytest.mark.parametrize(
    ("spelt", "number"),
    [
        *(
            ("1.234,50", 1234.5),
            ("1,234.50", 1234.5),
            ("$12", 12),
            ("(3.10)", -3.1),
            ("4.50-", -4.5),
        ),
        *(("1\u202f200,5 kr", 1200.5), ("1'000", 1000), ("-€3", -3), ("€ −3,5", -3.5), ("15%", 15)),
        *(
            ("1,23,456", 123456),
            ("１２", 12),
            ("1e3", 1000),
            (".5", 0.5),
            ("0,125", 0.125),
            ("USD 7", 7),
        ),
        *(
            ("$(3.10)", -3.1),
            ("9.99 DR", -9.99),
            ("9.99 CR", 9.99),
            ("1.200 €", 1200),
            ("2 GB", None),
        ),
        *(("CWE-79", None), ("n/a", None), ("1.2.3", None), ("2024-03-31", None), ("1e999", None)),
    ],
)
def test_numbers_are_read_as_people_write_them(spelt, number):
    assert read_number(spelt, ".") == read_number(spelt, ",") == number


def test_the_column_settles_a_doubtful_mark():
    assert read_number("1.234", decimal_mark_of(["1.234", "2,50"])) == 1234
    assert read_number("1.234", decimal_mark_of(["1.234", "2.50"])) == 1.234


@pytest.mark.parametrize("method", [name for name in METHODS if name != "auto"])
def test_every_method_gains_and_answers_alike_in_every_way(method):
    model = pickle.loads(pickle.dumps(textcat.train(TRAINING, method=method, field_weight=1)))
    without = textcat.train(replace(TRAINING, fields=None), method=method, calibrate=False)
    assert textcat.evaluate(model, LATER).accuracy > textcat.evaluate(without, LATER).accuracy + 0.1
    many = model.classify_many(LATER.texts[:5], fields=ROWS[:5], explain=True)
    for text, row, expected in zip(LATER.texts, ROWS, many, strict=False):
        assert model.classify(text, fields=row).confidence == pytest.approx(
            expected.confidence, 1e-5
        )
        if (why := expected.explanation).intercept is not None:
            total = why.intercept + sum(each.weight for each in [*why.terms, *why.fields])
            assert total == pytest.approx(expected.ranking[0].raw_score, rel=1e-3, abs=1e-4)


def test_fields_go_with_an_encoder(encoder):
    model = textcat.train(TRAINING, encoder=encoder, encoder_weight=0.3, field_weight=0.6)
    assert textcat.evaluate(model, LATER).accuracy > 0.9


def test_a_frame_columns_and_rows_are_the_same(priced):
    expected = priced.predict_proba(LATER.texts, fields=ROWS)
    frame = pd.DataFrame(LATER.fields | {"text": LATER.texts})
    for fields in LATER.fields, frame, pl.DataFrame(LATER.fields):
        assert (priced.predict_proba(LATER.texts, fields=fields) == expected).all()
    exact, rounded = (priced.classify("", fields={"price": n}) for n in (Decimal("1.250"), 1.25))
    assert exact == rounded
    assert priced.fields == ["price", "store"]


def test_a_missing_or_unseen_value_is_no_evidence(priced):
    bare = priced.classify(LATER.texts[0])
    for value in None, "", float("nan"), pd.NA, "on request", {"odd": 1}:
        assert priced.classify(LATER.texts[0], fields={"price": value}) == bare
    # The average row's scores are those without the field.
    text = [LATER.texts[0]] * len(TRAINING)
    scores = priced.decision_function(text, fields=TRAINING.fields).mean(axis=0)
    assert scores == pytest.approx(priced.decision_function(text[:1])[0], abs=1e-4)


def test_a_misspelt_name_is_an_error(priced, model):
    with pytest.raises(textcat.DataError, match=r"no field 'prise'\. Did you mean 'price'"):
        priced.classify("tea", fields={"prise": 3})
    with pytest.raises(textcat.DataError, match="Did you mean 'price'"):
        priced.predict(["tea"], fields=pd.DataFrame({"prise": [3], "store": ["North"]}))
    with pytest.raises(textcat.DataError, match="trained without any"):
        model.classify("tea", fields={"price": 3})
    with pytest.raises(textcat.DataError, match="2 texts but 1 values"):
        priced.predict(["a", "b"], fields={"price": [1]})


def test_a_row_with_fields_and_no_text_is_a_row(priced):
    assert priced.classify("", fields={"price": 1500.0}).label == "Home > Sofas"
    assert priced.classify("").reason == "no_known_terms"
    content = b"text,label,price\nlamp,a,60\n,b,4\n,b,\n"
    assert textcat.read(io.BytesIO(content), fields=["price"]).fields == {"price": ["60", "4"]}
    blanked = replace(TRAINING, texts=["" if at % 2 else t for at, t in enumerate(TRAINING.texts)])
    assert textcat.train(blanked).report.accuracy > 0.85


def test_explanations_and_top_terms_name_the_fields(priced):
    why = priced.classify("new", fields={"price": "1.500,00"}, explain=True).explanation
    [price] = why.fields
    assert (price.name, price.value, price.weight > 0.5) == ("price", "1.500,00", True)
    assert why.boundary.fields[0].weight > 0
    assert any(term.startswith("price ≥") for term, _ in priced.top_terms("Home > Sofas"))


def test_useless_fields_cost_nothing_and_a_giveaway_is_named(model, support, unseen):
    chance = random.Random(0)
    noise = {f"n{n}": [chance.choice("abcd") for _ in support.texts] for n in range(3)}
    noise |= {"id": support.ids, "amount": [chance.random() for _ in support.texts]}
    noisy = textcat.train(support, fields=noise)
    assert (noisy.decision_function(unseen.texts) == model.decision_function(unseen.texts)).all()
    assert [each[:24] for each in noisy.warnings] == ["These fields do not help"]
    leaky = textcat.train(support, fields={"desk": [label[::-1] for label in support.labels]})
    assert "The field 'desk' all but gives the label away" in leaky.warnings[0]
    sizes = [100 * model.labels.index(label) + chance.random() for label in support.labels]
    assert "The field 'size'" in textcat.train(support, fields={"size": sizes}).warnings[0]


def test_a_short_texts_words_count_in_new_values(support):
    chance = random.Random(0)
    notes = [f"{label} {' '.join(tables.words(2, chance))}" for label in support.labels]
    model = textcat.train(support, fields={"note": notes})
    assert model.classify("", fields={"note": "Quite new REFUND"}).label == "refund"


def test_a_correction_is_for_the_row_with_its_fields():
    rows = textcat.Corpus(["shop"] * 2 + ["a", "b"], [*"abab"], fields={"n": [1, 2, 1, 2]})
    fix = textcat.Corpus(["shop"], ["c"], fields={"n": ["2,00"]})
    assert textcat.train(rows, corrections=fix).labels == ["a", "b", "c"]
    assert textcat.train(replace(rows, labels=[*"adab"]), corrections=fix).labels == ["a", "b", "c"]


def test_a_scored_file_uses_its_columns_and_says_if_it_lacks_one(priced):
    def score(content):
        totals = score_file(
            priced, io.BytesIO(content.encode()), output := io.BytesIO(), extension=".jsonl"
        )
        return pd.read_json(io.BytesIO(output.getvalue()), lines=True), totals.warnings

    scored, _ = score(tables.shop_csv(LATER))
    assert list(scored.predicted_label) == priced.predict(LATER.texts, fields=LATER.fields)
    assert "lack the fields 'price'" in " ".join(score("text,store\ntea,North\n")[1])


def test_a_dask_frame_uses_its_columns(priced):
    frames = pytest.importorskip("dask.dataframe")
    import textcat.dask

    frame = frames.from_pandas(pd.DataFrame(LATER.fields | {"text": LATER.texts}), npartitions=2)
    scored = textcat.dask.classify(priced, frame, text="text").compute(scheduler="sync")
    assert list(scored.predicted_label) == priced.predict(LATER.texts, fields=LATER.fields)


def test_scikit_learn_takes_a_frame(priced):
    from sklearn.base import clone

    from textcat.sklearn import TextClassifier

    known, asked = (pd.DataFrame(c.fields | {"name": c.texts}) for c in (TRAINING, LATER))
    for estimator in TextClassifier(), clone(TextClassifier(text="name")):
        guesses = estimator.fit(known, TRAINING.labels).predict(asked)
        assert np.array_equal(guesses, priced.predict(LATER.texts, fields=LATER.fields))


@pytest.mark.parametrize(
    "spellings",
    [
        [("2024-06-01", "2024-07-01"), (pd.Timestamp("2024-06-01"), pd.Timestamp("2024-07-01"))],
        [(True, False), (1, 0), ("TRUE", "FALSE")],
        [(["b", "a"], ["c"]), (["a", "b"], ["c"])],
        [("1,5", "1.004,50"), (Decimal("1.500"), 1004.5)],
    ],
)
def test_a_value_is_the_same_from_any_kind_of_table(spellings):
    for trained in spellings:
        model = textcat.train(
            ["pay", "pay now"] * 30,
            [*"aabb"] * 15,
            fields={"f": [v for v in trained for _ in "12"] * 15},
            field_weight=1,
        )
        for asked in spellings:
            assert [model.classify("", fields={"f": value}).label for value in asked] == ["a", "b"]


def test_a_column_that_the_model_cannot_read_gets_a_warning(priced):
    vague = replace(LATER, fields=LATER.fields | {"price": ["about five"] * len(LATER)})
    with pytest.warns(textcat.TextcatWarning, match="100% of the values of 'price'"):
        textcat.evaluate(priced, vague)
    content = b"text,price,store\nlamp,about five,\n"
    totals = score_file(priced, io.BytesIO(content), io.BytesIO(), text=["text"])
    assert "such as 'about five'" in " ".join(totals.warnings)

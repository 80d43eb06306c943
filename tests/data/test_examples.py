import enum
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import textcat

TEXTS = ["refund my invoice", "parcel is late", "forgot my password"]


class Topic(enum.StrEnum):
    BILLING = "billing"
    SHIPPING = "shipping"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([10, 9, -1], [10, 9, -1]),
        (["007", "7", "None"], ["007", "7", "None"]),
        ([True, False, True], [True, False, True]),
        (np.array([3, 1, 2]), [3, 1, 2]),
        (np.array(["c", "a", "b"]), ["c", "a", "b"]),
        (pd.Series([3.0, 1.0, 2.0], index=[7, 8, 9]), [3, 1, 2]),
        (pl.Series(["c", "a", "b"]), ["c", "a", "b"]),
        (pl.Series([["c"], ["a"], ["b"]]), [["c"], ["a"], ["b"]]),
        ([{"c"}, ("a", "a"), "b"], [["c"], ["a"], ["b"]]),
        ([Topic.BILLING, Topic.SHIPPING, "\ud83d"], ["billing", "shipping", "\ud83d"]),
    ],
)
def test_labels_come_back_as_given_after_saving(given, expected):
    model = pickle.loads(pickle.dumps(textcat.train(TEXTS, given)))
    assert repr(model.predict(TEXTS)) == repr(expected)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ([], [], "no labelled texts"),
        (TEXTS, None, "Pass texts and their labels"),
        (TEXTS, ["a", "b"], "3 texts but 2 labels"),
        (TEXTS, "abc", "labels is a single string"),
        ("abc", ["a", "b", "c"], "texts is a single string"),
        (TEXTS, ["billing"] * 3, "only the label 'billing'. Two labels are needed"),
        (TEXTS, [[], [], []], "no labels"),
        ([" ", "...", "?!"], ["a", "b", "a"], "only white space or punctuation"),
        (["late parcel", float("nan"), None], ["a", "b", "a"], "text in row 1"),
        (TEXTS, ["a", "b", None], "label in row 2"),
        (TEXTS, ["a", "", "b"], "label in row 1"),
        (TEXTS, [1, 2, float("nan")], "label in row 2"),
        (TEXTS, [1, 2, 2.5], "label in row 2"),
        (TEXTS, ["1", 2, 3], "mix strings and integers"),
        (TEXTS, np.eye(3), "0/1 matrix"),
        (TEXTS, [[1, 0], [0, 1], [1, 1]], "0/1 matrix"),
        (textcat.Corpus(TEXTS, [1, 2, 3]), [1, 2, 3], "has its own labels"),
        (textcat.Corpus(TEXTS, [1, 2, 3], ids=["a"]), None, "3 texts but 1 ids"),
        (textcat.Corpus(TEXTS, [1, 2, 3], ids=["a", None, "c"]), None, "id in row 1"),
    ],
)
def test_data_that_cannot_be_learnt_is_refused(texts, labels, message):
    with pytest.raises(textcat.DataError, match=message):
        textcat.train(texts, labels)


def test_a_corpus_of_filtered_columns_is_read_by_position():
    table = pd.DataFrame({"text": TEXTS, "label": [1, 2, 3], "id": list("abc")}, index=[2, 0, 7])
    model = textcat.train(textcat.Corpus(table.text, table.label, table.id), method="knn", k=1)
    assert model.classify("refund", explain=True).explanation.neighbors[0].id == "a"


def test_a_column_of_ids_chosen_as_the_labels_is_named(tmp_path):
    path = tmp_path / "tickets.csv"
    path.write_text("ticket,text\n" + "".join(f"T{n},refund number {n}\n" for n in range(30)))
    with pytest.warns(textcat.TextcatWarning) as caught:
        textcat.train(textcat.read(path, text="text", label="ticket"))
    assert any("'ticket' has 30 labels for 30 rows" in str(note.message) for note in caught)


def test_too_many_labels_are_refused_naming_the_column():
    corpus = textcat.Corpus(["refund"] * 10_001, range(10_001), label_columns=["ticket"])
    with pytest.raises(textcat.DataError, match="'ticket' has 10,001 distinct labels"):
        textcat.train(corpus)


def test_labels_that_look_alike_are_kept_apart_with_a_warning():
    model = textcat.train(TEXTS, ["Billing", "billing", "shipping"])
    assert len(model.labels) == 3
    assert any("look alike" in text and "'Billing', 'billing'" in text for text in model.warnings)


def test_label_map_merges_and_drops(support):
    model = textcat.train(support, label_map={"refund": "billing", "feedback": None})
    rows = [row for row, label in enumerate(support.labels) if label != "feedback"]
    labels = [support.labels[row].replace("refund", "billing") for row in rows]
    by_hand = textcat.train([support.texts[row] for row in rows], labels)
    assert pickle.dumps(model) == pickle.dumps(by_hand)


def test_label_map_leaves_a_multi_label_row_that_loses_its_labels():
    model = textcat.train(TEXTS, [["a", "b"], ["c"], ["d"]], label_map={"a": "b", "d": None})
    assert model.predict(TEXTS) == [["b"], ["c"], []]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_weight": [1, 1]}, "3 texts but 2 values"),
        ({"sample_weight": [1, -1, 1]}, "-1.0 in row 1"),
        ({"sample_weight": [1, 1, float("nan")]}, "nan in row 2"),
        ({"sample_weight": [1e30, 1, 1]}, "in row 0: use 0 to 1,000,000,000"),
        ({"sample_weight": ["heavy", 1, 1]}, "one number for each text"),
        ({"sample_weight": [0, 0, 0]}, "dropped them all"),
        ({"label_map": {"a": 1.5}}, "turns 'a' into 1.5"),
        ({"label_map": {"a": "b", "c": "b"}}, "only the label 'b'"),
        ({"label_map": [("a", "b")]}, "label_map must be a dict"),
    ],
)
def test_bad_weights_and_maps_are_refused(arguments, message):
    with pytest.raises(textcat.DataError, match=message):
        textcat.train(TEXTS, ["a", "b", "c"], **arguments)


def test_lists_of_labels_may_be_iterators():
    labels = [map(str.strip, row) for row in (["a ", "b"], ["b"])]
    model = textcat.train(["one two", "two three"], labels, label_map={"a": "c"})
    assert model.labels == ["b", "c"]
    assert not [warning for warning in model.warnings if "label_map names" in warning]


def test_a_subclass_of_corpus_trains(support):
    class Tickets(textcat.Corpus):
        def __init__(self):
            super().__init__(support.texts, support.labels)

    assert textcat.train(Tickets(), calibrate=False).labels == sorted(set(support.labels))

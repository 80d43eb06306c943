import pytest

import textcat

VALUES = {
    "serial": ["1", "2", "3", "4"],
    "code": ["T-1", "T-2", "T-3", "T-4"],
    "day": ["2024-01-02", "2024-01-02", "3 Jan 2024", "3 Jan 2024"],
    "year": ["2023", "2023", "2024", "2024"],
    "email": ["a@example.com", "a@example.com", "b@example.com", "b@example.com"],
    "title": ["Late parcel again", "Wrong sum billed", "Box was crushed", "Need my invoice"],
    "body": ["it has not come", "I paid too much", "it came in pieces", "send it by post"],
    "topic": ["shipping", "billing", "shipping", "billing"],
    "level": ["high", "high", "low", "low"],
    "digit": ["0", "1", "0", "1"],
}


def table(columns):
    """CSV from a map of column names to kinds of value."""
    rows = [columns, *zip(*(VALUES[kind] for kind in columns.values()), strict=True)]
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("columns", "texts", "label"),
    [
        ({"Priority": "level", "Category": "topic", "Message": "body"}, ["Message"], "Category"),
        ({"Body": "body", "Subject": "title", "Tag": "topic"}, ["Subject", "Body"], "Tag"),
        ({"reviewText": "body", "Issue Type": "topic"}, ["reviewText"], "Issue Type"),
        ({"text": "body", "subject": "topic"}, ["text"], "subject"),
        ({"text": "body", "label_text": "topic", "label": "digit"}, ["text"], "label"),
        ({"text": "body", "predicted_label": "level", "intent": "topic"}, ["text"], "intent"),
        ({"text": "body", "agent_id": "digit", "outcome": "topic"}, ["text"], "outcome"),
        ({"n": "serial", "a": "title", "b": "body", "c": "digit"}, ["a", "b"], "c"),
        (
            {"a": "code", "b": "day", "c": "year", "d": "email", "e": "body", "f": "topic"},
            ["e"],
            "f",
        ),
    ],
)
def test_columns_are_found_by_name_or_content(read_file, columns, texts, label):
    corpus = read_file(table(columns))
    assert (corpus.text_columns, corpus.label_columns) == (texts, [label])
    assert corpus.labels == VALUES[columns[label]]


def test_text_columns_are_joined_in_the_order_given(read_file):
    corpus = read_file(table({"a": "title", "b": "body", "label": "topic"}), text=["B", "1"])
    assert corpus.texts[0] == "it has not come\nLate parcel again"
    assert corpus.text_columns == ["b", "a"]


@pytest.mark.parametrize("kind", ["serial", "code", "day", "year", "email"])
def test_ids_and_dates_are_never_taken_for_labels(read_file, kind):
    with pytest.raises(textcat.DataError, match="looks like the label"):
        read_file(table({"text": "body", "other": kind}))


@pytest.mark.parametrize(("first", "second"), [("category", "intent"), ("area", "urgency")])
def test_two_possible_labels_are_both_named(read_file, first, second):
    content = table({"text": "body", first: "topic", second: "level"})
    with pytest.raises(textcat.DataError, match=f"'{first}' or '{second}'.*--label"):
        read_file(content)
    assert read_file(content, label=second).labels == VALUES["level"]


def test_passing_over_a_named_label_is_reported(read_file):
    corpus = read_file(table({"text": "body", "category": "level", "label": "topic"}))
    assert "from 'label', not 'category'" in corpus.warnings[0]


def test_an_empty_label_column_is_not_replaced_by_a_guess(read_file):
    with pytest.raises(textcat.DataError, match="a label in 'label'"):
        read_file("text,label,priority\nlate,,high\nlost,,high\nslow,,low\n")


def test_a_missing_column_gets_a_suggestion(read_file):
    with pytest.raises(textcat.DataError, match=r"no column 'lable'.*Did you mean 'label'"):
        read_file(table({"text": "body", "label": "topic"}), label="lable")


def test_one_column_cannot_have_two_roles(read_file):
    with pytest.raises(textcat.DataError, match="both the text and the label"):
        read_file(table({"text": "body", "label": "topic"}), text="text", label="text")


def test_ids_come_from_the_column_that_names_the_row(read_file):
    columns = {"customer_id": "serial", "Ticket ID": "code", "text": "body", "label": "topic"}
    assert read_file(table(columns)).ids == VALUES["code"]
    assert read_file(table(columns), id="customer_id").ids == VALUES["serial"]


def test_ids_that_repeat_give_way_to_row_numbers(read_file):
    corpus = read_file(table({"id": "digit", "text": "body", "label": "topic"}))
    assert corpus.ids == [2, 3, 4, 5]
    assert "'id' does not tell the rows apart" in corpus.warnings[0]


def test_a_file_sorted_by_label_is_judged_as_a_whole(read_file):
    rows = (f"web,message number {number},{'ab'[number // 3000]}\n" for number in range(6000))
    corpus = read_file("".join(rows))
    assert (len(corpus), corpus.label_columns) == (6000, ["column 3"])

import json

import pytest

import textcat

RECORDS = [{"text": "late\u2028parcel", "label": "a"}, {"label": "b", "text": "refund me"}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
TEXTS = [record["text"] for record in RECORDS]

SAME_RECORDS = {
    "lines": "\n".join(LINES),
    "old mac line ends": "\r".join(LINES),
    "commas and a comment": "// exported today\n" + ",\n".join(LINES) + ",\n",
    "trailing commas": "\n".join(line.replace("}", ", }") for line in LINES),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"count": 2, "data": RECORDS}),
    "beside another list": json.dumps({"users": [{"id": 1}], "tickets": RECORDS}),
    "a list per column": json.dumps({"text": TEXTS, "label": ["a", "b"]}),
    "a map per column": json.dumps({"text": dict(enumerate(TEXTS)), "label": {0: "a", 1: "b"}}),
}


@pytest.mark.parametrize("content", SAME_RECORDS.values(), ids=SAME_RECORDS)
def test_the_same_records_read_the_same(read_file, content):
    corpus = read_file(content)
    assert corpus.texts == TEXTS
    assert corpus.labels == ["a", "b"]


def test_labels_keep_their_spelling(read_file):
    labels = ["7", "1.10", "1.1", "true"]
    corpus = read_file("".join(f'{{"text": "t", "label": {label}}}\n' for label in labels))
    assert corpus.labels == labels


def test_missing_values_are_skipped_by_line_number(read_file):
    corpus = read_file(
        '{"text": NaN, "label": "a"}\n\n{"text": null, "label": "a"}\n'
        '{"text": "unlabelled"}\n{"text": "kept", "label": "a"}\n'
    )
    assert (corpus.texts, corpus.rows) == (["kept"], [5])
    assert corpus.warnings == [
        "Skipped 2 rows with no text: rows 1, 3.",
        "Skipped 1 row with no label: row 4.",
    ]


def test_a_key_may_first_appear_late(read_file):
    corpus = read_file('{"text": "t"}\n' * 5000 + '{"text": "last", "label": "a"}\n')
    assert (corpus.texts, corpus.rows) == (["last"], [5001])


def test_a_huge_text_is_read_whole(read_file):
    text = 'é"\n' * 1_000_000
    assert read_file(json.dumps([{"text": text, "label": "a"}, *RECORDS])).texts == [text, *TEXTS]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{LINES[0]}\n{{"text": "cut sho', "line 2: the record is not valid JSON"),
        (f"[{LINES[0]},\n{LINES[1]}", "never closed"),
        (f"[{LINES[0]}]\n[{LINES[1]}]", "line 2: there is more after"),
        ('[["late parcel", "a"]]', "not an object"),
        ('{"text": ' + "[" * 100_000, "nested too deeply"),
        ('{"text": "t", "label": [[0, 1, "a"]]}', "row 1: 'label' holds a nested value"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_json_is_refused_with_its_place(read_file, content, message):
    with pytest.raises(textcat.DataError, match=message):
        read_file(content)


def test_a_text_within_an_object_is_found_and_the_object_is_no_text(read_file):
    content = '{"text": {"en": "late parcel"}, "label": {"name": "a"}}'
    corpus = read_file(content)
    assert (corpus.texts, corpus.labels) == (["late parcel"], ["a"])
    with pytest.raises(textcat.DataError, match=r"holds objects.*'text\.en'"):
        read_file(content, text="text")

import csv
import gzip
import io
import json
from collections import Counter

import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

import textcat
from textcat.batch.score import score_file

ADDED = ["predicted_label", "confidence", "needs_review"]


def read_csv(content, delimiter=","):
    csv.field_size_limit(10**8)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), ""), delimiter=delimiter))


@pytest.fixture
def score(model):
    def score(content, name="in.csv", model=model, **options):
        output = io.BytesIO()
        totals = score_file(model, io.BytesIO(content.encode()), output, name=name, **options)
        return read_csv(output.getvalue()), totals

    return score


@pytest.fixture(scope="module")
def mail_model(support):
    columns = ["Subject", "Details"]
    return textcat.train(textcat.Corpus(support.texts, support.labels, text_columns=columns))


def test_many_batches_get_the_models_answers_in_order(model, unseen, tmp_path):
    texts = [unseen.texts[row * 7 % len(unseen)] for row in range(85_000)]
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    steps = []
    totals = score_file(
        model,
        tmp_path / "in.csv",
        tmp_path / "out.csv",
        min_confidence=0.9,
        progress=lambda stage, done: steps.append(done),
    )
    header, *rows = read_csv((tmp_path / "out.csv").read_bytes())
    predictions = model.classify_many(texts, min_confidence=0.9)
    assert header == ["id", "text", *ADDED]
    assert [row[:2] for row in rows] == [[str(id), text] for id, text in enumerate(texts)]
    assert [row[2] for row in rows] == model.predict(texts)
    assert [float(row[3]) for row in rows] == [round(p.confidence, 6) for p in predictions]
    assert [row[4] == "true" for row in rows] == [p.abstained for p in predictions]
    assert {label: n.rows for label, n in totals.labels.items()} == Counter(model.predict(texts))
    assert 0 < totals.needs_review == sum(p.abstained for p in predictions) < totals.rows
    assert sum(total.needs_review for total in totals.labels.values()) == totals.needs_review
    assert steps == sorted(steps)
    assert steps[0] < steps[-1] == 1


def test_blank_ragged_and_spilling_rows_stay(score, model):
    lines = ["id,text,by", "007, refund ,NA", "2,,x", ",,", "4", "5,hi, my parcel, is late,bo"]
    (header, *rows), totals = score("\n".join(lines))
    assert header == ["id", "text", "by", "column 4", "column 5", *ADDED]
    assert [row[:5] for row in rows] == [(line.split(",") + [""] * 4)[:5] for line in lines[1:]]
    assert [row[-1] for row in rows] == ["false", "true", "true", "true", "false"]
    assert float(rows[-1][-2]) == pytest.approx(
        model.classify("hi, my parcel, is late").confidence, abs=1e-5
    )
    assert "Found no text in 3 rows: rows 3, 4, 5." in totals.warnings


@pytest.mark.parametrize("late", ["9,hi, my parcel, is late", '9,"an open quote', "\n\n9,ünï"])
def test_a_path_gets_what_a_stream_gets_whatever_comes_late(model, tmp_path, late):
    lines = ["id,text", *(f"{row},refund {'please ' * (row % 50)}" for row in range(5000))]
    (source := tmp_path / "in.csv").write_text("\n".join([*lines, late, *lines[1:9]]), "utf-8")
    totals = score_file(model, source, stream := io.BytesIO())
    assert score_file(model, source, tmp_path / "out.csv") == totals
    assert (tmp_path / "out.csv").read_bytes() == stream.getvalue()
    assert totals.warnings
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


def test_a_text_of_two_lines_stays_whole_beside_an_extra_cell(score):
    lines = ["id\ttext\tby", *["1\trefund\tbo"] * 30, '2\t"my parcel\nis late"\tbo\tmore']
    (_, *rows), _ = score("\n".join(lines), name="in.tsv")
    assert (len(rows), rows[-1][:4]) == (31, ["2", "my parcel\nis late", "bo", "more"])


def test_one_wild_row_adds_only_so_many_columns(score):
    spilled = ",".join(f"w{number}" for number in range(500))
    (header, _, row), _ = score(f"id,text\n1,refund\n2,{spilled}")
    assert len(header) == 25
    assert ",".join(row[1:-3]) == spilled


def test_existing_columns_are_never_overwritten(score):
    (header, row), totals = score("text,Confidence,needs_review_2\nrefund,high,no")
    assert header[3:] == totals.added_columns == [f"{name}_3" for name in ADDED]
    assert row[:3] == ["refund", "high", "no"]


@pytest.mark.parametrize(
    "lines",
    [
        ["hello, my parcel is late", "", '"refund" me, now, please', "a\u2028b", ""],
        ["hello, my parcel is late", "thanks, refund me"],
        ["refund", "late"],
        ["Question, where is my parcel now", "thanks"],
        ["it cost 1,000 dollars; why", "where is it", "a | b"],
    ],
)
def test_a_plain_file_has_one_text_a_line(score, lines):
    (header, *rows), _ = score("".join(f"{line}\r\n" for line in lines), "texts.txt")
    assert header == ["text", *ADDED]
    assert [row[0] for row in rows] == lines


@pytest.mark.parametrize("heading", ["text", "Verbatim", "Customer message"])
def test_one_column_keeps_its_name_and_its_last_blank(score, heading):
    rows, _ = score(f'{heading}\n"my parcel,\nis late"\nI want, now, a refund please\n""\n')
    texts = [heading, "my parcel,\nis late", "I want, now, a refund please", ""]
    assert [row[0] for row in rows] == texts


@pytest.mark.parametrize(
    ("header", "asked", "chosen", "warned"),
    [
        ("details,text,SUBJECT", [], ["SUBJECT", "details"], False),
        ("details,text,subject", ["text"], ["text"], False),
        ("id,message,by", [], ["message"], True),
        ("id,details,by", [], ["details"], True),
        ("id,verbatim,by", [], ["verbatim"], True),
    ],
)
def test_which_columns_hold_the_text(score, mail_model, header, asked, chosen, warned):
    content = f"{header}\n1,where is my parcel,ann\n2,please refund my invoice,bo"
    _, totals = score(content, model=mail_model, text=asked)
    assert totals.text_columns == chosen
    assert any("trained on 'Subject'" in warning for warning in totals.warnings) == warned


def test_multi_label_rows_list_their_labels(score, tagger, unseen_tagged):
    texts = [*unseen_tagged.texts[:9], ""]
    content = "\n".join(json.dumps({"text": text}) for text in texts)
    output = io.BytesIO()
    totals = score_file(tagger, io.BytesIO(content.encode()), output, extension=".jsonl")
    labels = [json.loads(line)["predicted_label"] for line in output.getvalue().splitlines()]
    assert labels[:9] == tagger.predict(texts[:9])
    assert len(labels[9]) == 1
    assert sum(total.rows for total in totals.labels.values()) == sum(map(len, labels)) > 10
    assert [row[1].split("; ") for row in score(content, model=tagger)[0][1:]] == labels


READERS = {
    "csv": read_csv,
    "csv.gz": lambda content: read_csv(gzip.decompress(content)),
    "tsv": lambda content: read_csv(content, "\t"),
    "xlsx": lambda content: (
        CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    ),
    "jsonl": lambda content: grid([json.loads(line) for line in content.splitlines()]),
    "json": lambda content: grid(json.loads(content)),
    "parquet": lambda content: grid(pq.read_table(io.BytesIO(content)).to_pylist()),
    "parquet.gz": lambda content: READERS["parquet"](gzip.decompress(content)),
}


def grid(records):
    return [list(records[0]), *(list(record.values()) for record in records)]


@pytest.mark.parametrize("extension", READERS)
def test_every_format_holds_the_same_table(model, tmp_path, extension):
    content = 'id,text\n007,"é 😡 ""refund"",\n\tplease"\n-1.5e3,=1+1\n'
    path = tmp_path / f"out.{extension}"
    score_file(model, io.BytesIO(content.encode()), path)
    header, *rows = READERS[extension](path.read_bytes())
    formula = "'=1+1" if "sv" in extension else "=1+1"
    assert header == ["id", "text", *ADDED]
    assert [row[:2] for row in rows] == [["007", 'é 😡 "refund",\n\tplease'], ["-1.5e3", formula]]
    assert rows[0][2] == model.classify(rows[0][1]).label


def test_json_values_keep_their_types_and_digits(model):
    line = '{"text": "ok \\ud83d", "n": 1.10, "id": 12345678901234567890, "m": {"a": [true, 0.5]}'
    output = io.BytesIO()
    score_file(model, io.BytesIO(f"{line}}}".encode()), output, extension="jsonl")
    assert output.getvalue().decode().startswith(line)


def test_a_text_past_the_limit_is_kept_whole(score):
    text = "refund " * 720_000
    (_, row), totals = score(f"id,text\n1,{text}")
    assert row[1] == text
    assert "only the first 5,000,000 characters of 1 row" in totals.warnings[0]


def test_a_header_alone_gives_a_header(score):
    rows, totals = score("id,text\n")
    assert (rows, totals.rows, totals.review_share) == ([["id", "text", *ADDED]], 0, 0)


def cancel(stage, done):
    raise textcat.DataError("cancelled")


@pytest.mark.parametrize(
    ("content", "output", "options", "message"),
    [
        ('{"text": "a"}\n{"text": "b"}\n{"text": ', "out.csv", {}, "line 3"),
        ("id,text\n1,refund", "out.parquet", {"progress": cancel}, "cancelled"),
        ("id,text\n1," + "x" * 40_000, "out.xlsx", {}, "Row 2 of 'text' is longer"),
        ("id,text\n1,refund", "out.csv", {"text": ["txet"]}, "Did you mean 'text'"),
        ("id,text\n1,refund", "out.csv", {"min_confidence": 7}, "min_confidence"),
        ("id,text\n1,refund", "out.pdf", {}, "End its name in .csv"),
        ("", "out.csv", {}, "is empty"),
    ],
    ids=["damaged", "cancelled", "long cell", "column", "threshold", "format", "empty"],
)
def test_a_failure_leaves_the_earlier_output(model, tmp_path, content, output, options, message):
    (tmp_path / output).write_text("good")
    with pytest.raises(textcat.TextcatError, match=message):
        score_file(model, io.BytesIO(content.encode()), tmp_path / output, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["good"]


def test_semicolons_come_back_with_decimal_commas(model):
    output = io.BytesIO()
    score_file(model, io.BytesIO(b"Version;text\n1.10;my parcel is late\n"), output)
    header, (version, _, label, confidence, _) = read_csv(output.getvalue(), ";")
    assert (header, version, label) == (["Version", "text", *ADDED], "1.10", "shipping")
    assert confidence.startswith("0,9")

"""The exports that the reader's tests have, as uploads."""

import json
import re

import pytest

from tests.batch import originals
from tests.readers.exports import EXPORTS, PHRASES, REFUSED, table
from tests.service.harness import PATIENCE, problem


def preview(server, content, **fields):
    return server.http.post("/preview", data=fields, files={"file": ("export", content)}).json()


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_an_upload_is_read_as_in_python(server, export):
    shown = preview(server, export.data)
    assert (shown["text_columns"], shown["label_columns"]) == (export.text, export.label)
    assert (shown["rows"], shown["multi_label"]) == (export.rows, export.multi_label)
    labels = {each["label"] for each in shown["labels"]}
    assert labels == set(export.labels or PHRASES[export.language])
    assert export.says in " ".join(shown["warnings"])
    assert {*export.text, *export.label} <= {*shown["columns"]}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_an_upload_is_refused_as_in_python(server, content, message):
    reply = server.upload("refused", content)
    assert re.search(message, problem(reply, 422))


def test_a_separator_is_a_field_of_the_form(server):
    shown = preview(server, "text,label\nlate,a~b\nlost,c\n", label_separator="~")
    assert shown["documents"][0]["labels"] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "text", "label"),
    [
        (EXPORTS["folders of e-mails"].data, "my parcel is late", "shipping"),
        ("text,label\nété chaud,summer\nhiver froid,winter\n", "&eacute;t&eacute;", "summer"),
        ("text,label\nışık kırık,lamp\nisim yanlis,name\n", "IŞIK", "lamp"),
    ],
    ids=["e-mail", "entities", "Turkish"],
)
def test_a_served_model_takes_texts_as_they_come(server, content, text, label):
    server.upload("as-they-come", content).raise_for_status()
    assert (
        server.classify(model="as-they-come", text=text).json()["predictions"][0]["label"] == label
    )


def test_a_file_for_a_model_is_read_by_the_models_columns(server):
    columns = {"one": "{title}", "two": "{body}", "area": "{label}", "desk": "{label}s"}
    server.upload("desks", table(columns), text="two", label="desk").raise_for_status()
    reply = server.http.post("/models/desks/evaluate", files={"file": ("new", table(columns))})
    assert reply.json()["accuracy"] == 1


@pytest.mark.usefixtures("support_job")
@pytest.mark.parametrize(
    ("format", "content", "check"),
    [
        ("parquet", originals.parquet(spark=True), originals.check_parquet),
        ("xlsx", originals.xlsx(), originals.check_xlsx),
    ],
    ids=["Parquet", "xlsx"],
)
def test_a_scored_upload_comes_back_whole(server, format, content, check):
    files, params = {"file": (f"new.{format}", content)}, {"wait": PATIENCE}
    job = server.http.post("/models/support/score", params=params, files=files).json()
    check(content, server.http.get(f"/jobs/{job['id']}/file").content)


def test_labels_merged_down_an_ods_column_count_for_each_row(server):
    assert preview(server, originals.ods_with_merged_labels())["rows"] == 4


def test_a_header_that_gives_the_label_away_is_not_learnt(server):
    rows = [
        {"text": f"From: a@example.org\nSubject: Hi\nX-Folder: {label}\n\n{text}", "label": label}
        for label, texts in PHRASES["en"].items()
        for text in texts.split("|")
    ]
    server.upload("folders", json.dumps(rows)).raise_for_status()
    first, *_, last = rows
    misfiled = first["text"].replace(f"X-Folder: {first['label']}", f"X-Folder: {last['label']}")
    answers = server.classify(model="folders", texts=[first["text"], misfiled]).json()
    assert answers["predictions"][0] == answers["predictions"][1]

"""The exports that the reader's tests have, as uploads."""

import re

import pytest

from tests.readers.exports import EXPORTS, PHRASES, REFUSED, table
from tests.service.harness import problem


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

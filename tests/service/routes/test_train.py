import gzip
import json
import random

import pytest

from tests.readers.savers import workbook, zipped
from tests.service.harness import DOCUMENTS, problem

CSV = b"text,label\nrefund my invoice,billing\nparcel is late,shipping\n"


@pytest.fixture
def stores_nothing(server):
    before = server.stored_files()
    yield
    assert server.stored_files() == before
    assert server.http.get("/models/refused").status_code == 404


def test_a_finished_job_has_the_report(server, support_job, support_model):
    job = support_job.json()
    assert (job["kind"], job["status"], job["progress"]) == ("train", "succeeded", 1)
    assert (job["model"], job["version"], job["error"]) == ("support", 1, None)
    report = json.loads(json.dumps(support_model.report.to_dict()))
    assert job["result"] == {"report": report, "activated": True}
    assert server.http.get(support_job.headers["location"]).json() == job


def test_json_carries_every_field(server):
    numbers = {"billing": 7, "shipping": 8}
    documents = [
        {"text": each["text"], "label": numbers[each["label"]], "id": f"T-{row}"}
        for row, each in enumerate(DOCUMENTS)
    ]
    validation = [{"text": "refund", "label": 7}, {"text": "late", "label": 7}]
    options = {"method": "knn", "k": 1}
    reply = server.train("knn", documents, options=options, validation=validation, label_map={8: 9})
    assert reply.json()["result"]["report"]["accuracy"] == 0.5
    [answer] = server.classify(model="knn", text="box is late", explain=True).json()["predictions"]
    assert answer["label"] == 9
    assert answer["explanation"]["neighbors"][0]["id"] == "T-4"


def test_a_large_form_carries_every_field(server):
    rows = f"refund,invoice,a,{'x' * 1000}\nparcel,late,b,{'y' * 1000}\n" * 1100
    reply = server.upload(
        "form",
        gzip.compress(f"subject,body,queue,text\n{rows},,a,z\n".encode()),
        files={"validation": b"subject,body,queue\nrefund,,a\n,late,a\n,parcel,a\n,parcel,a\n"},
        text=["subject", "body"],
        label="queue",
        id="",
        method="rocchio",
        options='{"tf": "augmented"}',
        label_map='{"b": "shipping"}',
    )
    assert "Skipped 1 row" in reply.json()["warnings"][0]
    model = server.http.get("/models/form").json()
    assert (model["method"], model["options"]["tf"]) == ("rocchio", "augmented")
    assert model["labels"] == ["a", "shipping"]
    assert model["report"]["accuracy"] == 0.25


def test_lists_of_labels_make_a_multi_label_model(server):
    both = {"text": "refund the late parcel", "labels": ["billing", "shipping"]}
    server.train("tags", [*DOCUMENTS, both, {"text": "hello", "labels": []}])
    model = server.http.get("/models/tags").json()
    assert (model["multi_label"], model["labels"]) == (True, ["billing", "shipping"])


@pytest.mark.usefixtures("stores_nothing")
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"documents": []}, "no labelled texts"),
        ({"documents": DOCUMENTS[:3]}, "Two labels are needed"),
        ({"documents": [*DOCUMENTS, {"text": "a", "label": 1}]}, "mix strings and integers"),
        ({"documents": [{"text": "a"}]}, "documents[0]: give either label or labels"),
        ({"documents": [{"text": "a", "label": 1.5}]}, "documents[0].label: give a string or"),
        ({"documents": [{"text": None, "label": "a"}]}, "documents[0].text"),
        ({"documents": [*DOCUMENTS, {"text": "a" * 100_001, "label": "a"}]}, "row 6 has 100,001"),
        ({"options": {"method": "rochio"}}, "Did you mean 'rocchio'?"),
        ({"options": {"progress": 1}}, "no option 'progress'"),
        ({"validation": []}, "validation: There are no labelled texts"),
        ({"label_map": {"billing": None}}, "Two labels are needed"),
        ({"method": "knn"}, "method: Extra inputs"),
        ({"name": "../x"}, "name: use 1 to 64"),
        ({"name": "a/b"}, "name: use 1 to 64"),
        ({"name": "a" * 300}, "name: use 1 to 64"),
        ({"name": "a\n"}, "name: use 1 to 64"),
        ({"wait": -1}, "query.wait"),
        ({"wait": "nan"}, "query.wait"),
    ],
)
def test_bad_json_is_refused(server, fields, message):
    assert message in problem(server.train(**{"name": "refused", **fields}), 422)


@pytest.mark.usefixtures("stores_nothing")
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"content": b""}, "tickets.csv is empty"),
        ({"content": b"%PDF-1.7"}, "tickets.csv is a PDF"),
        ({"content": gzip.compress(CSV, mtime=0)[:-9]}, "damaged gzip"),
        ({"content": rb'[{"text":"a","label":"\ud83d"},{"text":"b","label":"c"}]'}, "Unicode"),
        ({"label": "queue"}, "'queue'"),
        ({"ngram": "2"}, "Did you mean 'ngrams'?"),
        ({"options": "{"}, "options: Invalid JSON"),
        ({"name": ""}, "name: Field required"),
        ({"name": ["a", "b"]}, "name: give it only once"),
        ({"validation": "/a/path.csv"}, "validation: attach a file"),
        ({"files": {"options": b"{}"}}, "only 'file', 'validation', "),
    ],
)
def test_a_bad_upload_is_refused(server, fields, message):
    assert message in problem(server.upload(**{"name": "refused", "content": CSV, **fields}), 422)


@pytest.mark.usefixtures("stores_nothing")
def test_a_form_needs_a_file(server):
    assert "attach" in problem(server.http.post("/train", files={"name": (None, "refused")}), 422)


@pytest.mark.usefixtures("stores_nothing")
@pytest.mark.parametrize(
    ("media_type", "status"),
    [("text/csv", 422), ("multipart/form-data", 400), ("multipart/form-data; boundary=x", 400)],
)
def test_a_malformed_body_is_refused(server, media_type, status):
    reply = server.http.post("/train", content=CSV, headers={"content-type": media_type})
    assert problem(reply, status)


@pytest.mark.usefixtures("stores_nothing")
def test_the_upload_limit_holds_however_the_bytes_come(server):
    declared = server.upload("refused", b"a" * 3_000_001)
    chunked = server.http.post("/train", content=(b" " * 100_000 for _ in range(31)))
    compressed = server.upload("refused", gzip.compress(b"a" * 3_000_001))
    archived = server.upload("refused", zipped({"a/1": "a" * 2_000_000, "b/1": "b" * 2_000_000}))
    for reply in (declared, chunked, compressed, archived):
        assert "3,000,000, set by TEXTCAT_MAX_UPLOAD_BYTES" in problem(reply, 413)


def test_a_sheet_of_an_uploaded_workbook_is_chosen(server):
    rows = [("text", "label"), ("refund my invoice", 1), ("parcel is late", 2)]
    content = workbook({"Old": [*rows, ("hello", 3)], "New": rows})
    assert server.upload("sheet", content, sheet="New").status_code == 201
    assert server.http.get("/models/sheet").json()["labels"] == ["1", "2"]


def test_a_fault_found_while_training_fails_the_job(server):
    documents = [{"text": "...", "label": "a"}, {"text": "---", "label": "b"}]
    assert "punctuation" in problem(server.train("refused", documents), 422)
    assert server.http.get("/models/refused").status_code == 404


def test_a_form_takes_stop_words_and_a_stemmer(server):
    server.upload("stems", CSV, stop_words="my, is", stem="english")
    assert server.http.get("/models/stems").json()["options"]["stop_words"] == ["my", "is"]
    answers = server.classify(model="stems", texts=["My refunds", "refund"]).json()["predictions"]
    assert answers[0] == answers[1]


@pytest.mark.slow
def test_a_large_upload_is_trained_on_in_shards(roomy):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(900)]
    rows = [
        f"{' '.join(chance.choices(words[row % 3 :: 3], k=4))},l{row % 3},c{row // 100}\n"
        for row in range(210_000)
    ]
    content = ("text,label,customer\n" + "".join(rows)).encode()
    job = roomy.upload("large", content, group="customer").json()
    measured_on = job["result"]["report"]["measured_on"]
    # In memory, every fold of the groups would be scored.
    assert (measured_on["split"], measured_on["rows"] < 45_000) == ("other_groups", True)
    answer = roomy.classify(model="large", text=words[1])
    assert answer.json()["predictions"][0]["label"] == "l1"

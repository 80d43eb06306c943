import gzip
import io
import json

import pytest

import textcat
from tests.service.harness import DOCUMENTS, PATIENCE, SAMPLE, eventually, problem
from textcat.batch.score import score_file

WAIT = {"wait": PATIENCE}

pytestmark = pytest.mark.usefixtures("support_job")


def post_file(server, path, content, name="new.csv", params=WAIT, **fields):
    return server.http.post(path, params=params, data=fields, files={"file": (name, content)})


def test_a_preview_shows_how_a_file_is_read(server):
    content = b"id,text,label\n1,refund me,billing\n2,,billing\n3,is late,shipping\n4,fee,billing\n"
    shown = post_file(server, "/preview", content).json()
    assert shown["columns"] == ["id", "text", "label"]
    assert shown["first_rows"][1] == ["2", "", "billing"]
    assert (shown["text_columns"], shown["label_columns"], shown["rows"]) == (
        ["text"],
        ["label"],
        3,
    )
    assert shown["labels"] == [{"label": "billing", "rows": 2}, {"label": "shipping", "rows": 1}]
    assert "Skipped 1 row" in shown["warnings"][0]
    assert shown["obstacle"] is None

    stuck = post_file(server, "/preview", content, label="queue").json()
    assert stuck["columns"] == shown["columns"]
    assert "'queue'" in stuck["obstacle"]
    lonely = server.http.post("/preview", json={"documents": DOCUMENTS[:3]}).json()
    assert lonely["documents"][0] == {"id": 0, "text": "refund my invoice", "labels": ["billing"]}
    assert "Two labels" in lonely["obstacle"]


def test_an_evaluation_is_pythons_with_its_warnings(server, support_model):
    documents = [{"text": "my parcel is late", "label": "unheard of"}]
    reply = server.http.post("/models/support/evaluate", json={"documents": documents}).json()
    expected = textcat.evaluate(support_model, ["my parcel is late"], ["unheard of"])
    assert "lacks these labels" in reply.pop("warnings")[0]
    assert reply == json.loads(json.dumps(expected.to_dict())) | {"version": 1}


def test_a_scored_file_is_pythons_even_if_its_version_is_deleted(server, support_model, tmp_path):
    content = "text,note\nmy parcel is late,é\nrefund my fee,b\n".encode()
    exported = server.http.get("/models/support/file").content
    server.put_model("scorer", exported, activate=False)
    params = {"version": 1, "wait": 0}
    reply = post_file(
        server, "/models/scorer/score", content, 'dir/né"w.csv', params, format="jsonl"
    )
    trainer = server.trainer()
    trainer.suspend()
    link = f"{reply.headers['location']}/file"
    assert "status is running" in problem(server.http.get(link), 409)
    assert server.http.delete("/models/scorer/versions/1").status_code == 204
    trainer.resume()

    job = server.finished(reply)
    assert (job["kind"], job["version"], job["result"]["rows"]) == ("score", 1, 2)
    expected = io.BytesIO()
    score_file(support_model, io.BytesIO(content), expected, extension=".jsonl")
    scored = server.http.get(link)
    assert scored.content == expected.getvalue()
    assert job["result"]["file"]["size"] == len(scored.content)
    assert scored.headers["content-disposition"].endswith("''n%C3%A9%2522w-scored.jsonl")


def test_an_audit_finds_a_conflict_in_any_text(server):
    broken = [{"text": "hello \ud83d", "label": label} for label in ("billing", "shipping")]
    job = post_file(server, "/audit", json.dumps(DOCUMENTS + broken), "new.json").json()
    assert (job["kind"], job["model"], job["result"]["rows"]) == ("audit", None, 8)
    [conflict] = job["result"]["conflicts"]
    assert (conflict["text"][:5], conflict["labels"]) == ("hello", ["billing", "shipping"])
    assert "makes no file" in problem(server.http.get(f"/jobs/{job['id']}/file"), 404)


def test_a_comparison_is_pythons(server):
    methods = ["knn", "svm"]
    job = post_file(
        server, "/compare", SAMPLE.read_bytes(), methods=methods, ngrams="1", k="1"
    ).json()
    expected = textcat.compare(textcat.read(SAMPLE), methods=methods, ngrams=1, k=1)
    found = [(row["method"], row["accuracy"]) for row in job["result"]["methods"]]
    assert found == [(row.method, row.accuracy) for row in expected.methods]


@pytest.mark.parametrize(
    ("path", "fields", "status", "message"),
    [
        ("/preview", {"content": b"%PDF-1.7"}, 422, "is a PDF"),
        ("/preview", {"content": gzip.compress(b"a" * 3_000_001)}, 413, "MAX_UPLOAD_BYTES"),
        ("/audit", {"method": "auto"}, 422, "rather than auto"),
        ("/compare", {"methods": "rochio"}, 422, "Did you mean 'rocchio'?"),
        ("/compare", {"methods": ","}, 422, "names none"),
        ("/models/absent/evaluate", {}, 404, "no model"),
        ("/models/support/evaluate", {"params": {"version": 9}}, 404, "no version 9"),
        ("/models/support/score", {"content": b"%PDF-1.7"}, 422, "new.csv is a PDF"),
        ("/models/support/score", {"content": gzip.compress(b"a" * 3_000_001)}, 413, "UPLOAD"),
        ("/models/support/score", {"format": "pdf"}, 422, "format"),
        ("/models/support/score", {"label": "a"}, 422, "label: Extra"),
    ],
)
def test_a_bad_request_stores_nothing(server, path, fields, status, message):
    before = server.stored_files()
    reply = post_file(server, path, **{"content": SAMPLE.read_bytes(), **fields})
    assert message in problem(reply, status)
    assert server.stored_files() == before


@pytest.mark.parametrize("path", ["/train", "/audit", "/compare", "/models/support/score"])
def test_every_kind_of_job_can_be_cancelled(server, path):
    files = {"file": SAMPLE.read_bytes()}
    fields = {"name": "support"} if path == "/train" else {}
    reply = server.http.post(path, params={"wait": 0}, data=fields, files=files)
    child = server.trainer()
    child.suspend()
    for _ in range(2):
        assert server.http.delete(reply.headers["location"]).json()["status"] == "cancelled"
    eventually(lambda: not child.is_running())
    assert server.job(reply)["result"] is None
    assert server.http.get("/models/support").json()["version"] == 1


def test_an_upload_is_read_in_the_encoding_that_is_named(server):
    content = "text,label\nrefund 5 €,billing\nis late,shipping\n".encode("iso8859_15")

    def post(path, encoding="iso8859_15"):
        return post_file(server, path, content, encoding=encoding)

    shown = post("/preview").json()
    assert shown["first_rows"][0][0] == shown["documents"][0]["text"] == "refund 5 €"
    doubts = post("/models/support/uncertain").json()
    assert "refund 5 €" in [each["text"] for each in doubts["texts"]]
    job = post("/models/support/score").json()
    assert "refund 5 €" in server.http.get(f"/jobs/{job['id']}/file").text
    assert "line 2" in problem(post("/models/support/score", "utf-8"), 422)
    assert "klingon" in problem(post("/models/support/evaluate", "klingon"), 422)

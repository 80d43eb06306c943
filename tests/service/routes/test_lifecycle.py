"""Stored examples, retraining, renaming and erasure, on real servers."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

import textcat
from tests.service.harness import DOCUMENTS, PATIENCE, SAMPLE, Server, eventually, problem

SECRET = "Zebulon Quixote wants a refund"


def test_examples_replace_by_id_or_else_by_text(server):
    server.train("desk", [*DOCUMENTS, {"text": "card fee", "label": "shipping", "id": 7}])
    documents = [
        {"id": 7, "text": "card fee", "label": "billing"},
        {"id": 0, "text": "not the upload's row 0", "label": "other"},
        {"text": "van is late", "label": "billing"},
    ]
    first, again = (server.post("desk", *documents).json() for _ in range(2))
    assert (first["added"], first["replaced"], first["ids"]) == (1, 2, [7, 0, "row-5"])
    assert "'other'" in first["warnings"][0]
    assert again["unchanged"] == 3
    stored = server.examples("desk")
    assert len(stored) == 8
    assert stored[7] == ("card fee", "billing", "representative")
    assert stored["row-5"] == ("van is late", "billing", "representative")
    server.post("desk", {"id": "7", "text": "another text", "label": "billing"})
    assert server.examples("desk", role="correction").keys() == {0, "7"}

    listed, after = [], 0
    while after is not None:
        page = server.http.get("/models/desk/examples", params={"limit": 3, "after": after}).json()
        listed, after = listed + [each["id"] for each in page["examples"]], page["next"]
    assert (listed, page["total"]) == (list(server.examples("desk")), 8)

    two_labels = {"text": "b", "labels": ["billing", "shipping"]}
    assert "2 labels" in problem(server.post("desk", DOCUMENTS[0] | {"id": 9}, two_labels), 422)
    problem(server.post("nobody", *DOCUMENTS), 404)

    # A second upload replaces the first, and overrules only the corrections that it repeats.
    job = server.train("desk", [*DOCUMENTS[:5], {"text": "another text", "label": "shipping"}])
    assert "not trained on: 2" in job.json()["warnings"][-1]
    assert sorted(server.examples("desk", role="correction").values()) == [
        ("not the upload's row 0", "other", "correction"),
        ("van is late", "billing", "correction"),
    ]
    server.http.delete("/models/desk")
    server.train("desk")
    assert len(server.examples("desk")) == len(DOCUMENTS)


def test_an_imported_model_needs_examples_and_exports_them_as_text(server, small_file, tmp_path):
    server.put_model("imported", small_file("billing"))
    assert "no stored examples" in problem(server.retrain("imported"), 409)
    awkward = {"id": "a/b", "text": '=1+1, "refund"\nmy fee', "label": "billing"}
    server.post("imported", awkward, *DOCUMENTS)
    for format in ("xlsx", "jsonl"):
        export = server.http.get("/models/imported/examples", params={"format": format})
        (path := tmp_path / f"export.{format}").write_bytes(export.content)
        corpus = textcat.read(path)
        assert (corpus.ids[0], corpus.texts[0], corpus.labels[0]) == tuple(awkward.values())
    assert b"'=1+1" in server.http.get("/models/imported/examples?format=csv").content
    assert server.http.delete("/models/imported/examples/a%2Fb").status_code == 204
    problem(server.http.delete("/models/imported/examples/a%2Fb"), 404)
    job = server.http.post("/models/imported/retrain", params={"wait": PATIENCE}).json()
    assert job["result"]["activated"]
    assert "only posted examples" in job["warnings"][-1]


def test_a_model_over_time(server):
    def model():
        return server.http.get("/models/month").json()

    corpus = textcat.read(SAMPLE)
    rows = [
        {"text": t, "label": label} for t, label in zip(corpus.texts, corpus.labels, strict=True)
    ]
    server.train("month", rows[:400], validation=rows[400:560], options={"min_confidence": 0.2})
    server.http.patch("/models/month", json={"target_precision": 0.9})
    assert "no option" in problem(server.retrain("month", options={"C": 1}), 422)

    server.post(
        "month",
        {"text": "my lawyer will write", "label": "legal"},
        {**rows[400], "label": "billing"},
    )
    job = server.retrain("month", label_map={"refund": "billing", "feedback": None}).json()
    assert job["result"]["activated"], job["result"]["reason"]
    assert "repeat a validation text: 1" in " ".join(job["warnings"])
    merged = model()
    assert (merged["options"]["target_precision"], merged["options"]["min_confidence"]) == (0.9, 0)
    assert merged["report"]["measured_on"]["source"] == "validation"
    assert not merged["report"]["per_label"]["legal"]["measured"]
    assert not {"refund", "feedback"} & set(merged["labels"])
    server.post("month", {"id": "late", "text": "money back please", "label": "refund"})
    assert server.examples("month")["late"][1] == "billing"

    server.post("month", *({**row, "label": "shipping"} for row in rows[560:]))
    result = server.retrain("month", label_map={"legal": "law"}).json()["result"]
    assert not result["activated"]
    assert result["reason"].startswith("Worse than version 3")
    assert result["comparison"]["lost"]
    assert model()["version"] == 3
    assert "law" not in {label for _, label, _ in server.examples("month").values()}
    server.activate("month", 2)
    assert server.examples("month")["late"][1] == "refund"


def test_integer_labels_survive_corrections_from_a_file(server):
    numbered = [{**each, "label": int(each["label"] == "billing")} for each in DOCUMENTS]
    server.train("numbers", numbered)
    file = {"file": ("fixes.csv", io.BytesIO(b"text,label\nrefund my card,1\nbike is late,0\n"))}
    assert server.http.post("/models/numbers/examples", files=file).json()["added"] == 2
    form = {"method": (None, "rocchio"), "activate": (None, "true")}
    job = server.http.post("/models/numbers/retrain", params={"wait": PATIENCE}, files=form)
    assert job.json()["result"]["activated"]
    model = server.http.get("/models/numbers").json()
    assert (model["labels"], model["method"]) == ([0, 1], "rocchio")


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lifecycle"), lease_seconds=2) as running:
        yield running


def test_drift_sums_the_traffic_of_every_process(own_server, tmp_path):
    def drift():
        return own_server.http.get("/models/watched").json()["drift"]

    own_server.train("watched")
    assert drift()["recent"] is None
    assert drift()["training"]["labels"] == {"billing": 0.5, "shipping": 0.5}
    own_server.classify(model="watched", texts=["refund my fee", "refund my bill", "box is late"])
    with Server(tmp_path, "--data", own_server.data, **own_server.backend) as other:
        other.classify(model="watched", text="zzqq")
    eventually(lambda: drift()["recent"]["texts"] == 4)
    shares = {"billing": 0.5, "shipping": 0.25}
    assert drift()["recent"] == {
        "texts": 4,
        "abstained": 0.25,
        "unknown_words": 0.25,
        "labels": shares,
    }


def test_an_erased_text_is_in_no_file(own_server, tmp_path):
    def unknown_words(**params):
        path = tmp_path / f"{len(params)}.textcat"
        path.write_bytes(server.http.get("/models/private/file", params=params).content)
        return textcat.load(path).classify("Zebulon Quixote").unknown_words

    def holders():
        return [place for place, content in server.contents() if SECRET.encode() in content]

    server, secret = own_server, {"id": "T-1", "text": SECRET, "label": "billing"}
    documents = [secret, {**secret, "id": "T-2", "label": "shipping"}, *DOCUMENTS]
    server.train("private", documents)
    audit = server.http.post("/audit", params={"wait": PATIENCE}, json={"documents": documents})
    assert SECRET in audit.text
    file = {"file": ("new.csv", f"text\n{SECRET}\nbox is late\n")}
    scoring = server.http.post("/models/private/score", params={"wait": PATIENCE}, files=file)
    running = server.retrain("private", wait=0, activate=True)
    queued = server.train("private", documents[1:], wait=0)
    assert len(holders()) >= 5

    assert server.http.delete("/models/private/examples/T-1").status_code == 204
    assert server.finished(running)["status"] == "succeeded"
    assert holders() == []
    assert len(server.examples("private")) == len(DOCUMENTS)
    assert "erased" in server.job(queued)["error"]["detail"]
    assert server.job(audit)["result"]["conflicts"][0]["text"] == "[erased]"
    problem(server.http.get(f"/jobs/{scoring.json()['id']}/file"), 410)
    assert (unknown_words(version=1), unknown_words()) == (0, 1)


def test_acknowledged_corrections_outlive_a_kill(own_server):
    server = own_server
    server.train("busy")
    job = server.retrain("busy", wait=0, activate=True)
    eventually(lambda: server.job(job)["status"] != "queued")
    documents = [{"id": n, "text": f"ticket {n}", "label": "other"} for n in range(40)]
    with ThreadPoolExecutor(8) as clients:
        assert all(clients.map(lambda each: server.post("busy", each).is_success, documents))
    server.stop(kill=True)
    server.start()
    assert server.examples("busy", role="correction").keys() == set(range(40))
    assert server.finished(job)["status"] == "succeeded"

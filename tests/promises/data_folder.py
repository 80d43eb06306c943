"""A data folder with a history, written through real requests, and what it then replies."""

import hashlib
import shutil

from tests.promises import corpus
from tests.promises.model_files import comparable
from tests.promises.releases import ROOT, write_json
from tests.service.harness import PATIENCE, Server, eventually

_MIGRATIONS = ROOT / "service" / "textcat_service" / "database" / "migrations" / "versions"
_SCRATCH = "reserve", "staging"
_SMALL = {"subwords": False, "min_df": 2, "max_terms": 200}
_CORRECTIONS = [
    {"id": "T-0-0", "text": "my security key broke in half", "label": "shipping"},
    {"id": 7, "text": "счёт пришёл дважды", "label": "billing"},
    {"text": "=包裹 never came 📦", "label": "shipping"},
    {"id": "erased", "text": "please forget this", "label": "billing"},
]
_DATED = {"text": "fee", "label": "billing", "time": "2024-03-31T10:00+02:00", "group": "Zoë"}
_DESCRIPTIONS = {"billing": "счёт, invoice", "late_parcel": None}
_POOL = [
    "wrong invoice",
    "the invoice again",
    {"id": "P-1", "text": "parcel is late 📦"},
    "late van",
]
_TO_SCORE = {"file": ("new.csv", "text,n\nwhere is my package,1\nсчёт,2\nzzz,3\n".encode())}


def keep(folder, models, scratch):
    """`models` is the folder of this release's model files."""
    with Server(scratch, embedded=True) as server:
        _live_through_history(server, models)
    with Server(scratch, "--no-jobs", embedded=True) as server:
        _queue_jobs(server)
    shutil.copytree(server.data, folder / "data", ignore=shutil.ignore_patterns(*_SCRATCH))
    # Only after the copy, since classifying adds to the folder's drift figures.
    with Server(scratch, "--no-jobs", embedded=True) as server:
        replies = {request: reply_to(server, request) for request in _requests(server)}
    write_json(folder / "replies.json", replies)
    write_json(folder / "migrations.json", migrations())


def migrations():
    return {
        path.name: hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()
        for path in sorted(_MIGRATIONS.glob("r*.py"))
    }


def reply_to(server, request):
    """`request` is a path to get, or "classify MODEL VERSION TEXT"."""
    if request.startswith("classify "):
        _, model, version, text = request.split(" ", 3)
        chosen = {} if version == "active" else {"version": int(version)}
        reply = server.classify(model=model, text=text, explain=True, **chosen)
    else:
        reply = server.http.get(request)
    if not reply.is_success:
        return {"status": reply.status_code}
    if reply.headers["content-type"] == "application/json":
        return comparable(reply.json())
    return {"sha256": hashlib.sha256(reply.content).hexdigest()}


def _live_through_history(server, models):
    http, patiently = server.http, {"wait": PATIENCE}
    imported = (models / "linear-multi-label.textcat").read_bytes()
    documents, validation = _documents(corpus.tickets()), _documents(corpus.tickets(12, 8))
    options = _SMALL | {"target_precision": 0.8}
    once = {"idempotency-key": "the renaming"}
    renaming = {"label_map": {"shipping": "livraison é"}, "activate": True}
    replies = [
        server.train("support", documents, validation=validation, options=options),
        http.post("/models/support/examples", json={"documents": _CORRECTIONS}),
        http.delete("/models/support/examples/erased"),
        server.post("support", {"id": "T-0-1", "text": "reworded", "label": "account_access"}),
        http.post(
            "/models/support/examples", json={"documents": [_DATED], "role": "representative"}
        ),
        http.post("/models/support/retrain", params=patiently, json=renaming, headers=once),
        http.patch("/models/support", json={"target_precision": 0.95}),
        http.patch("/models/support", json={"target_precision": 0.5}),
        server.activate("support", 2),
        http.delete("/models/support/versions/4"),
        server.train("started", [], descriptions=_DESCRIPTIONS, unlabelled=_POOL, options=_SMALL),
        http.post("/models/support/score", params=patiently, files=_TO_SCORE),
        http.post("/models/support/audit", params=patiently),
        server.train(
            "fields", [each | {"fields": {"n": 1.5}} for each in documents], options=_SMALL
        ),
        server.post("fields", documents[0] | {"id": "new", "fields": {"n": 2}}),
        server.put_model("imported", imported),
        server.put_model("deleted", imported),
        http.delete("/models/deleted"),
        server.classify(model="support", texts=corpus.QUESTIONS),
    ]
    for reply in replies:
        reply.raise_for_status()
    eventually(lambda: http.get("/models/support").json()["drift"]["recent"])


def _queue_jobs(server):
    replies = [
        server.train("queued", _documents(corpus.tickets()), options=_SMALL, wait=0),
        server.http.post("/models/support/score", params={"wait": 0}, files=_TO_SCORE),
        server.http.post("/models/support/retrain", params={"wait": 0}, json={"activate": False}),
    ]
    assert [reply.status_code for reply in replies] == [202] * 3


def _requests(server):
    """Classifying comes last, since it adds to the drift figures."""
    jobs = server.http.get("/jobs").json()["jobs"]
    yield from ("/models", "/models/support", "/models/imported", "/models/deleted", "/jobs")
    yield from ("/models/support/examples", "/models/imported/file", "/models/fields/examples")
    yield from ("/models/started", "/models/started/unlabelled")
    yield "/models/support/confusion?label=billing&guess=billing"
    for version in range(1, 5):
        yield f"/models/support/versions/{version}"
        yield f"/models/support/file?version={version}"
    for job in jobs:
        yield f"/jobs/{job['id']}"
        if (job["kind"], job["status"]) == ("score", "succeeded"):
            yield f"/jobs/{job['id']}/file"
    for model in ("support active", "support 1", "support 3", "imported active"):
        yield from (f"classify {model} {text}" for text in corpus.QUESTIONS[2:6])


def _documents(rows):
    columns = zip(rows.ids, rows.texts, rows.labels, strict=True)
    return [
        {"id": id, "text": text, "label": label, "group": id[-1]} for id, text, label in columns
    ]

"""Versions come from imported files here, which take no training."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import textcat
from tests.service.harness import DOCUMENTS, PATIENCE, Server, eventually, problem


def answer(server, name, **fields):
    reply = server.classify(model=name, text="refund my fee", **fields).json()
    return reply["version"], reply["predictions"][0]["label"]


def test_promote_roll_back_and_delete(server, small_file):
    first = server.put_model("cycle", small_file("one"))
    assert (first.status_code, first.json()["version"], first.json()["active"]) == (201, 1, True)
    assert server.http.get("/models/cycle/versions/1").json() == first.json()
    assert not server.put_model("cycle", small_file("two"), activate=False).json()["active"]
    assert answer(server, "cycle") == (1, "one")

    for version, label in [(2, "two"), (1, "one")]:
        assert server.activate("cycle", version).json()["active"]
        assert answer(server, "cycle") == (version, label)
    assert answer(server, "cycle", version=2) == (2, "two")

    assert "active one" in problem(server.http.delete("/models/cycle/versions/1"), 409)
    assert server.http.delete("/models/cycle/versions/2").status_code == 204
    for reply in (
        server.classify(model="cycle", version=2, text="a"),
        server.activate("cycle", 2),
        server.http.get("/models/cycle/versions/2"),
        server.http.delete("/models/cycle/versions/2"),
        server.http.get("/models/cycle/file?version=2"),
    ):
        assert "no version 2" in problem(reply, 404)
    assert answer(server, "cycle") == (1, "one")
    assert server.put_model("cycle", small_file("two")).json()["version"] == 3


def test_with_none_active_the_newest_remaining_version_is_shown(server, small_file):
    for _ in range(2):
        server.put_model("idle", small_file("one"), activate=False)
    server.http.delete("/models/idle/versions/2")
    assert server.http.get("/models/idle").json()["version"] == 1
    assert "idle" in [model["name"] for model in server.http.get("/models").json()["models"]]
    server.http.delete("/models/idle/versions/1")
    assert problem(server.http.get("/models/idle"), 404)


@pytest.mark.usefixtures("support_job")
def test_export_import_and_a_change_of_threshold(server, support_model, tmp_path):
    exported = server.http.get("/models/support/file")
    assert exported.headers["content-disposition"] == 'attachment; filename="support.textcat"'
    imported = server.http.put("/models/tuned/file", files={"file": exported.content}).json()
    assert imported["digest"] == hashlib.sha256(exported.content).hexdigest()
    assert imported["report"] == server.http.get("/models/support").json()["report"]

    changed = server.http.patch("/models/tuned", json={"target_precision": 0.99}).json()
    expected = support_model.with_options(target_precision=0.99)
    assert (changed["version"], changed["active"]) == (2, True)
    assert changed["report"]["coverage"] == expected.report.coverage < 1
    (tmp_path / "tuned").write_bytes(server.http.get("/models/tuned/file").content)
    assert textcat.load(tmp_path / "tuned").options == expected.options
    assert server.http.get("/models/tuned/file?version=1").content == exported.content


@pytest.mark.usefixtures("support_job")
@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"{}", "one or more of target_precision"),
        (b'{"method": "knn"}', "take a new training"),
        (b'{"target_precision": 2}', "target_precision"),
        (b'{"min_confidence": NaN}', "min_confidence"),
        (b'{"max_labels": 2}', "lists of labels"),
        (b"[]", "object"),
    ],
)
def test_a_bad_change_makes_no_version(server, body, message):
    assert message in problem(server.http.patch("/models/support", content=body), 422)
    assert server.http.get("/models/support").json()["version"] == 1


@pytest.mark.usefixtures("support_job")
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file[: len(file) // 2], "cut short"),
        (lambda file: file[:-1] + bytes([file[-1] ^ 1]), "checksum"),
        (lambda file: file.replace(b'"format_version":"1"', b'"format_version":999'), "999"),
        (lambda file: b"", "not a textcat model"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(server, small_file, damage, cause):
    before = server.stored_files()
    detail = problem(server.put_model("support", damage(small_file("one"))), 422)
    assert detail.startswith("The upload")
    assert cause in detail
    assert server.stored_files() == before
    assert answer(server, "support")[0] == 1


def test_a_version_that_cannot_be_loaded_is_not_promoted(server, small_file):
    digest = server.put_model("rotten", small_file("rot")).json()["digest"]
    server.put_model("rotten", small_file("two"))
    server.damage(digest)
    detail = problem(server.activate("rotten", 1), 503)
    assert ("is damaged" if server.backend else "cannot be loaded") in detail
    assert str(server.data) not in detail
    assert answer(server, "rotten") == (2, "two")


@pytest.mark.parametrize("name", ["..%2Fx", "a/b", "a" * 300, "%2E%2E", "%00"])
def test_a_bad_name_touches_nothing(server, small_file, name):
    before = set(server.folder.rglob("*"))
    assert server.put_model(name, small_file("one")).status_code in (404, 422)
    assert server.http.get(f"/models/{name}/file").status_code == 404
    assert set(server.folder.rglob("*")) == before


def test_two_workers_answer_throughout_twenty_swaps(tmp_path, small_file):
    """Version n answers `v<n>`. The `faults` benchmark does this at length, and watches memory."""
    done, seen = threading.Event(), set()

    def classify():
        # A new connection each time, so that both workers are asked.
        once = {"connection": "close"}
        with httpx.Client(base_url=server.http.base_url, headers=once, trust_env=False) as http:
            while not done.wait(0.01):
                body = {"model": "live", "text": "refund my fee"}
                reply = http.post("/classify", json=body, timeout=PATIENCE)
                assert reply.status_code == 200, reply.text
                assert reply.json()["predictions"][0]["label"] == f"v{reply.json()['version']}"
                seen.add(reply.json()["version"])

    settings = {"keep_versions": 2, "keep_unused_seconds": 2}
    with Server(tmp_path, "--workers", 2, **settings) as server, ThreadPoolExecutor() as pool:
        server.put_model("live", small_file("v1"))
        client = pool.submit(classify)
        try:
            for version in range(2, 22):
                if version % 7 == 0:
                    reply = server.train("live", DOCUMENTS, label_map={"billing": f"v{version}"})
                else:
                    reply = server.put_model("live", small_file(f"v{version}"))
                assert reply.json()["version"] == version
            server.activate("live", 20)
            eventually(lambda: 20 in seen or client.done())
        finally:
            done.set()
        client.result()
        assert len(seen) > 2
        eventually(lambda: len(server.stored_files()) == 4)  # with the dataset and its index
        assert answer(server, "live", version=21) == (21, "v21")

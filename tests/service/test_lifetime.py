"""A server's cache, its readiness and its stop."""

import http.client
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil
import pytest

import textcat
from tests.service.harness import DOCUMENTS, PATIENCE, Server, eventually, problem
from tests.service.platforms import needs_signals
from textcat_service.settings import Settings


@pytest.mark.parametrize("bound", [{"max_loaded_models": 1}, {"max_loaded_bytes": 1}])
def test_a_full_cache_drops_the_model_that_was_used_longest_ago(tmp_path, support_model, bound):
    support_model.save(tmp_path / "a.textcat")
    support_model.with_options(min_confidence=0.5).save(tmp_path / "b.textcat")
    with Server(tmp_path, "a.textcat", "b.textcat", **bound) as server:
        for name in "aabba":
            assert server.classify(model=name, text="refund").json()["model"] == name
        loads = [line["message"] for line in server.log() if line["message"].startswith("Loaded")]
    assert loads == [f"Loaded version 1 of {name}" for name in "aba"]


def test_a_job_over_the_memory_limit_fails_and_a_broken_database_fails_readiness(tmp_path):
    # A shared database's outage leaves a replica ready.
    with Server(tmp_path, embedded=True, max_job_memory="2GB") as server:
        documents = [{"text": f"w{n} x{n} y{n}", "label": n // 2} for n in range(1000)]
        options = {"method": "gaussian", "covariance": "full", "svd": 400, "calibrate": False}
        refusal = problem(server.train("big", documents, options=options), 422)
        assert "2,000,000,000, set by TEXTCAT_MAX_JOB_MEMORY" in refusal
        with closing(sqlite3.connect(server.data / "registry.sqlite")) as database:
            database.execute("ALTER TABLE jobs RENAME TO away")
            assert "database" in problem(server.http.get("/health/ready"), 503)
            assert server.http.get("/health/live").is_success
            assert "textcat_requests_total" in server.http.get("/metrics").text
            database.execute("ALTER TABLE away RENAME TO jobs")
        assert server.http.get("/health/ready").is_success
        server.excuse_failures()


@needs_signals
def test_a_stop_fails_readiness_first_and_finishes_what_it_began(tmp_path):
    body = json.dumps({"model": "kept", "text": "refund my fee"}).encode()
    with Server(tmp_path, stop_delay_seconds=1, drain_seconds=PATIENCE) as server:
        server.train("kept")
        slow = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
        slow.request("POST", "/classify", body[:5], {"content-length": str(len(body))})
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(server.train, "late", DOCUMENTS)
            eventually(lambda: any("started" in x["message"] for x in server.log()[-1:]))
            server.terminate()
            eventually(lambda: server.http.get("/health/ready").status_code == 503)
            assert waiting.result().status_code == 202

        def port_is_closed():
            try:
                assert server.classify(model="kept", text="refund").is_success
            except httpx.TransportError:
                return True

        eventually(port_is_closed)
        with closing(slow):
            slow.send(body[5:])
            assert json.load(slow.getresponse())["predictions"][0]["label"] == "billing"


def test_the_processes_of_a_killed_server_stop_too(tmp_path, model_file):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    with Server(tmp_path, model_file, "--workers", 2) as server:
        parent = psutil.Process(server.pid)
        children = parent.children(recursive=True)
        assert len(children) >= 2
        parent.kill()
        eventually(lambda: all(map(has_ended, children)))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_served_file_can_be_overwritten(tmp_path, small_file, workers):
    texts = [" ".join(f"w{label}x{word}" for word in range(2000)) for label in range(20)]
    model = textcat.train(texts, range(20), method="rocchio", subwords=True, calibrate=False)
    model.save(path := tmp_path / "large.textcat")
    assert path.stat().st_size > 4 << 20
    with Server(tmp_path, path, "--workers", workers) as server:
        for content in (bytes(path.stat().st_size), small_file("other"), b""):
            path.write_bytes(content)
            predictions = server.classify(texts=texts).json()["predictions"]
            assert [each["label"] for each in predictions] == list(range(20))


def test_an_idle_connection_stays_open_for_as_long_as_is_set(tmp_path, model_file):
    assert Settings().keep_alive_seconds > 60
    with (
        Server(tmp_path, model_file, keep_alive_seconds=7) as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as client,
    ):
        started = time.monotonic()
        client.request("GET", "/health/live")
        client.getresponse().read()
        assert client.sock.recv(1) == b""
        assert time.monotonic() - started > 6  # uvicorn's own default is 5.

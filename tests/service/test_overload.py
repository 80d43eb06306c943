"""Reads and probes go on, and the excess waits or is told to come back, on a busy server."""

import asyncio
import http.client
import json
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest
from sqlalchemy import event

from tests.service.harness import DOCUMENTS, PATIENCE, Server, eventually, open_store
from tests.service.platforms import needs_signals
from textcat.runtime import cgroups
from textcat_service import budget
from textcat_service.child import run_in_child
from textcat_service.datasets.dataset import Extras
from textcat_service.datasets.naming import Naming
from textcat_service.models.posting import post_example
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings

# More than the threads that requests have in common.
CROWD = 50


def test_reads_and_probes_do_not_queue_behind_writers(roomy, small_file):
    roomy.train("written")
    roomy.put_model("unloaded", small_file("one"), activate=False)
    with open_store(roomy.data) as store, ThreadPoolExecutor(CROWD) as pool:
        with store.database.writing():
            documents = [{"text": f"fee {n}", "label": "billing"} for n in range(CROWD)]
            writers = [pool.submit(roomy.post, "written", each) for each in documents]
            eventually(lambda: len(list(roomy.data.glob("staging/*/dataset"))) == CROWD)
            for path in ("/health/ready", "/models", "/jobs", "/models/written/examples"):
                roomy.http.get(path).raise_for_status()
            roomy.classify(model="unloaded", version=1, text="refund").raise_for_status()
            assert not any(writer.done() for writer in writers)
        assert [writer.result().json()["added"] for writer in writers] == [1] * CROWD


def test_an_upload_is_read_outside_the_lock_and_stored_once(roomy):
    rows = [{"text": f"a bulky text {n}", "label": n % 2} for n in range(60_000)]
    with open_store(roomy.data) as store, ThreadPoolExecutor() as pool:
        with store.database.writing():
            training = pool.submit(roomy.train, "bulky", rows)
            eventually(lambda: any(roomy.data.glob("staging/*/dataset.*")))
        training.result().raise_for_status()
    [digest] = {place.split("/")[-1] for place in roomy.places_with("a bulky text 59999")}
    assert len(digest) == 64
    assert roomy.http.get("/models/bulky/examples").json()["total"] == 60_000


def test_a_correction_costs_no_more_for_having_many_twins(roomy):
    roomy.train("twins")
    statements = []

    def count(*_):
        statements[-1] += 1

    with (
        open_store(roomy.data) as store,
        store.examples("twins").open(Naming(), writing=True) as stored,
    ):
        event.listen(stored.connection, "before_cursor_execute", count)
        for id in range(300):
            statements.append(0)
            post_example(
                stored, id, "thanks", ["billing", "shipping"][id % 2], Extras(), "correction"
            )
        assert {each.label for each in stored.read("correction")} == {"shipping"}
    assert statements[298] == statements[2]


@needs_signals
def test_a_stop_ends_the_requests_that_wait_for_a_child(tmp_path):
    with Server(tmp_path, drain_seconds=1) as server, ThreadPoolExecutor(CROWD) as pool:
        server.train("m")
        evaluate = partial(server.http.post, "/models/m/evaluate", json={"documents": DOCUMENTS})
        requests = [pool.submit(evaluate) for _ in range(CROWD)]
        eventually(lambda: len(list(server.data.glob("staging/*/dataset"))) > CROWD / 2)
        server.trainer().suspend()
        server.http.get("/health/ready").raise_for_status()
        assert not all(request.done() for request in requests)
        server.terminate()
        replies = [request.result() for request in requests if not request.exception()]
        eventually(lambda: psutil.Process(server.pid).status() == psutil.STATUS_ZOMBIE)
        assert {reply.status_code for reply in replies} - {200} == {503}
        assert all("retry-after" in reply.headers for reply in replies if reply.is_error)


def test_a_large_request_waits_for_room_and_a_small_one_does_not(tmp_path, model_file):
    body = json.dumps({"texts": ["my parcel is late"] * 10_000}).encode()

    def connect():
        return closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE))

    with (
        Server(tmp_path, model_file, max_bytes_in_flight=len(body)) as server,
        connect() as first,
        connect() as second,
        ThreadPoolExecutor() as pool,
    ):
        # The server asks for the body once it has room for it.
        headers = {"content-length": str(len(body)), "expect": "100-continue"}
        first.request("POST", "/classify", headers=headers)
        assert select.select([first.sock], [], [], PATIENCE)[0]
        second.request("POST", "/classify", headers=headers)
        server.classify(text="refund").raise_for_status()
        assert not select.select([second.sock], [], [], 0.5)[0]
        for client in (first, second):
            pool.submit(client.send, body)
            assert len(json.load(client.getresponse())["predictions"]) == 10_000


def test_a_client_that_stalls_loses_its_room(roomy):
    with closing(http.client.HTTPConnection("127.0.0.1", roomy.port, timeout=PATIENCE)) as client:
        client.request("POST", "/classify", b"{", {"content-length": "1000000"})
        assert client.getresponse().status == 408


def test_a_request_that_gets_no_room_is_told_to_come_back(monkeypatch):
    async def take_twice():
        room = budget.Budget(10)
        await room.take({}, 50)
        await room.take({}, 1)

    monkeypatch.setattr(budget, "_WAIT_SECONDS", 0.01)
    with pytest.raises(ServiceError) as caught:
        asyncio.run(take_twice())
    assert caught.value.problem.status == 429


def _never_end(_progress):
    select.select([], [], [], PATIENCE)


def test_a_child_is_stopped_before_its_container_runs_out(tmp_path, monkeypatch):
    files = {
        "proc/self/cgroup": "0::/",
        "proc/self/mountinfo": "1 0 0:1 / /cgroup rw - cgroup2 cgroup2 rw",
        "cgroup/memory.max": "1000000000",
        "cgroup/memory.stat": "anon 950000000",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    with pytest.raises(ServiceError, match="container had no more"):
        run_in_child(_never_end, Settings(), tmp_path)

"""Many processes on one registry. Suspending a job's process holds the job where a test needs."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tests.service import backends
from tests.service.harness import TEXTCAT, Server, Worker, environment, eventually, problem
from tests.service.platforms import needs_signals

shared = pytest.mark.skipif(not backends.ARE_RUNNING, reason=backends.ABSENT)

# More than the threads that requests have in common.
CROWD = 45


@pytest.fixture
def start(tmp_path_factory):
    """Starts replicas and workers all at once, each in an empty folder."""

    def make(kind, settings):
        arguments = ["--no-jobs"] if kind is Server else []
        return stack.enter_context(kind(tmp_path_factory.mktemp("node"), *arguments, **settings))

    def together(*kinds, **settings):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(make, kinds, [settings] * len(kinds)))

    tmp_path_factory.getbasetemp()  # which threads would race to make
    with ExitStack() as stack:
        yield together


@pytest.fixture(scope="module")
def database():
    with backends.Postgres() as running:
        yield running


@pytest.fixture(scope="module")
def store():
    with backends.Seaweed() as running:
        yield running


@pytest.fixture
def fragile(database, store, monkeypatch):
    """Settings for a database and a store that a test may stop."""
    for name, value in store.environment.items():
        monkeypatch.setenv(name, value)
    return backends.fresh_settings(database.url)


def served(replica, name, **fields):
    """The version that answers. An explanation takes a thread, as a long text does."""
    reply = replica.classify(model=name, text="refund", explain=True, **fields)
    return None if reply.status_code == 404 else reply.raise_for_status().json()["version"]


def versions(replica, name):
    return [each["version"] for each in replica.http.get(f"/models/{name}").json()["versions"]]


@needs_signals
def test_a_worker_beside_an_embedded_server_hands_its_job_back_when_stopped(tmp_path):
    with Server(tmp_path, "--no-jobs", embedded=True) as server:
        reply = server.train("tickets", wait=0.5)
        assert reply.json()["status"] == "queued"
        with Worker(tmp_path, host="0.0.0.0") as worker:
            worker.trainer().suspend()
            process = psutil.Process(worker.pid)
            process.send_signal(signal.SIGINT)
            eventually(lambda: worker.said("is now queued"))
        with Worker(tmp_path):
            job = server.finished(reply)
        assert (job["status"], job["interruptions"]) == ("succeeded", 0)
        assert served(server, "tickets") == 1


@shared
def test_replicas_start_together_and_serve_each_others_changes(start, small_file):
    one, other, _ = start(Server, Server, Worker, **backends.fresh_settings())
    assert one.train("tickets").status_code == 201
    assert served(other, "tickets") == 1
    one.put_model("tickets", small_file("new"))
    eventually(lambda: served(other, "tickets") == 2)
    assert served(one, "tickets") == 2
    other.activate("tickets", 1)
    eventually(lambda: served(one, "tickets") == 1)
    assert served(one, "tickets", version=2) == 2
    other.http.delete("/models/tickets/versions/2")
    eventually(lambda: served(one, "tickets", version=2) is None)
    other.http.delete("/models/tickets")
    eventually(lambda: served(one, "tickets") is None)


@shared
def test_a_job_passes_from_a_dead_worker_and_a_sleeper_cannot_commit(start):
    settings = backends.fresh_settings() | {"lease_seconds": 2}
    replica, doomed = start(Server, Worker, **settings)
    reply = replica.train("tickets", wait=0)
    doomed.trainer()
    psutil.Process(doomed.pid).kill()

    [sleeper] = start(Worker, **settings)
    sleeper.trainer()
    process = psutil.Process(sleeper.pid)
    process.suspend()
    try:
        # Its child trains on, so it wakes to a finished model.
        start(Worker, **settings)
        job = replica.finished(reply)
    finally:
        process.resume()
    eventually(lambda: sleeper.said("is now succeeded"))
    assert (job["status"], job["interruptions"]) == ("succeeded", 2)
    assert replica.job(reply) == job
    assert versions(replica, "tickets") == [1]


@shared
def test_models_answer_while_the_database_hangs(database, fragile, start, small_file):
    [replica] = start(Server, **fragile)
    for name in "kept", "deleted":
        replica.put_model(name, small_file("one"))
        assert served(replica, name) == 1
    assert served(replica, "kept") == 1

    with database.paused(), ThreadPoolExecutor(CROWD) as pool:
        writes = [pool.submit(replica.train, "refused") for _ in range(CROWD)]
        eventually(lambda: replica.said("answer as they are") or served(replica, "kept") != 1)
        assert served(replica, "kept") == served(replica, "kept", version=1) == 1
        assert replica.http.get("/health/ready").is_success
        assert "textcat_requests_total" in replica.http.get("/metrics").text
        assert all("database is unavailable" in problem(each.result(), 503) for each in writes)

    [other] = start(Server, **fragile)
    other.put_model("kept", small_file("two"))
    other.http.delete("/models/deleted")
    eventually(lambda: (served(replica, "kept"), served(replica, "deleted")) == (2, None))


@shared
def test_a_version_answers_until_its_successor_can_be_had(store, fragile, start, small_file):
    one, other = start(Server, Server, **fragile)
    for name in "kept", "replaced":
        one.put_model(name, small_file("one"))
        one.put_model(name, small_file("two"), activate=False)
        assert served(other, name) == 1

    # Promoting through a replica needs the store, so this is the moment just after that.
    process = psutil.Process(other.pid)
    process.suspend()
    try:
        one.activate("kept", 2)
        one.activate("replaced", 2)
        one.http.delete("/models/replaced/versions/1")
        outage = ExitStack()
        outage.enter_context(store.paused())
    finally:
        process.resume()
    with outage:
        assert "store is unavailable" in problem(one.put_model("kept", small_file("three")), 503)
        eventually(lambda: other.said("of kept goes on answering"))
        assert served(other, "kept") == 1
        assert other.http.get("/health/ready").is_success
        eventually(lambda: other.classify(model="replaced", text="refund").status_code == 503)
    eventually(lambda: served(other, "kept") == 2)
    assert served(other, "replaced") == 2


@shared
def test_a_job_and_the_wait_for_it_outlive_outages(database, store, fragile, start):
    settings = fragile | {"lease_seconds": 3}
    replica, worker = start(Server, Worker, **settings)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(replica.train, "tickets")
        trainer = worker.trainer()
        trainer.suspend()
        with database.stopped():
            alive = worker.data / "alive"
            alive.unlink()
            eventually(alive.exists)
            late = subprocess.run(
                [TEXTCAT, "worker"],
                cwd=worker.folder,
                env=environment(settings),
                capture_output=True,
            )
        assert late.returncode
        assert b"Cannot use the database" in late.stderr

        start(Worker, **settings)  # which takes the job if the upload outlasts its lease
        with store.paused():
            trainer.resume()
            eventually(lambda: worker.said("The job waits. The store is unavailable"))
        job = waiting.result().json()
    assert (job["status"], job["interruptions"]) == ("succeeded", 0)
    assert worker.said("started") == 1
    assert versions(replica, "tickets") == [1]

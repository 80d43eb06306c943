"""Suspending the training process holds a job at `running` for as long as a test needs."""

import psutil
import pytest

from tests.service.harness import SAMPLE, Server, eventually, problem
from tests.service.platforms import needs_signals


def test_an_unknown_job_is_not_found(server):
    assert "no job 'absent'" in problem(server.http.get("/jobs/absent"), 404)


@pytest.mark.usefixtures("support_job")
def test_a_busy_server_classifies_queues_and_cancels(server):
    running = server.train("busy", wait=0)
    trainer = server.trainer()
    trainer.suspend()
    assert running.status_code == 202
    assert server.http.get(running.headers["location"]).json()["status"] == "running"
    assert server.classify(model="support", text="my parcel is late").status_code == 200

    queued = server.upload("next", b"text,label\nrefund,billing\nlate,shipping\n", wait=0)
    assert (queued.status_code, queued.json()["status"]) == (202, "queued")
    assert "TEXTCAT_MAX_QUEUED_JOBS" in problem(server.train("surplus"), 429)

    assert server.http.delete("/models/busy").status_code == 204
    assert server.job(running)["status"] == "cancelled"
    assert server.finished(queued)["status"] == "succeeded"
    assert not trainer.is_running()
    assert server.http.get("/models/next").json()["labels"] == ["billing", "shipping"]
    assert server.http.get("/models/busy").status_code == 404


def test_a_job_that_keeps_dying_fails(server):
    reply = server.train("doomed", wait=0)
    for _ in range(4):
        trainer = server.trainer()
        trainer.kill()
        eventually(lambda trainer=trainer: not trainer.is_running())
    job = server.finished(reply)
    assert job["status"] == "failed"
    assert "interrupted 4 times" in job["error"]["detail"]


@needs_signals
def test_a_job_outlives_a_stop_and_a_kill_of_the_server(tmp_path):
    with Server(tmp_path, lease_seconds=1) as server:
        reply = server.train("durable", wait=0)
        trainer = server.trainer()
        trainer.suspend()
        server.stop()
        assert not trainer.is_running()

        server.start()
        server.trainer()
        server.stop(kill=True)

        server.start()
        assert server.finished(reply)["status"] == "succeeded"
        assert len(server.http.get("/models/durable").json()["versions"]) == 1


def test_a_job_is_stopped_at_its_time_limit(tmp_path):
    with Server(tmp_path, max_job_seconds=0.001) as server:
        reply = server.train("slow", wait=0)
        assert "TEXTCAT_MAX_JOB_SECONDS" in server.finished(reply)["error"]["detail"]
        assert server.http.get("/models").json() == {"models": []}


def test_a_job_is_stopped_at_its_memory_limit(tmp_path):
    with Server(tmp_path, max_job_memory="1MB") as server:
        assert "TEXTCAT_MAX_JOB_MEMORY" in problem(server.train("greedy"), 507)


def test_jobs_are_listed_and_a_finished_one_is_not_cancelled(server, support_job):
    job = support_job.json()
    wanted = {"model": "support", "status": "succeeded", "kind": "train"}
    [listed] = server.http.get("/jobs", params=wanted).json()["jobs"]
    assert listed == {key: job[key] for key in job.keys() - {"result", "warnings"}}
    assert "already succeeded" in problem(server.http.delete(f"/jobs/{job['id']}"), 409)
    assert "no job" in problem(server.http.delete("/jobs/absent"), 404)
    assert "query.status" in problem(server.http.get("/jobs?status=lost"), 422)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux")
def test_a_failed_write_is_explained_and_passes(tmp_path, small_file):
    with Server(tmp_path) as server:
        server.put_model("kept", small_file("one"))
        process = psutil.Process(server.pid)
        before = process.rlimit(psutil.RLIMIT_FSIZE)
        # The sample's documents fit in this, and its model does not.
        process.rlimit(psutil.RLIMIT_FSIZE, (400_000, before[1]))
        assert "disk is full" in problem(server.put_model("kept", b"a" * 500_000), 507)
        assert "disk is full" in problem(server.upload("kept", SAMPLE.read_bytes()), 507)
        assert server.classify(model="kept", text="refund").json()["version"] == 1
        process.rlimit(psutil.RLIMIT_FSIZE, before)
        assert server.put_model("kept", small_file("two")).json()["version"] == 2

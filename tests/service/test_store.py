"""Races and ageing, which a running server cannot be made to show on demand."""

import os

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.service import backends
from tests.service.harness import eventually, open_store, submit
from textcat import TextcatError
from textcat_service.database.schema import metadata
from textcat_service.jobs.queue import JobResult
from textcat_service.jobs.shapes import JobFilter
from textcat_service.models.catalog import Facts
from textcat_service.retries import Attempt

FACTS = Facts(
    fields=[],
    size=1,
    method="svm",
    labels=["a", "b"],
    multi_label=False,
    options={},
    report=None,
    warnings=[],
)


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path, lease_seconds=1) as opened:
        yield opened


def put(store, content):
    with store.blobs.staging() as staging:
        (staging / "file").write_bytes(content)
        return store.blobs.put(staging / "file")


def commit(store, claim, digest="digest"):
    def record(connection):
        version = store.registry.add(connection, claim.model, digest, FACTS, activate=True)
        return JobResult({}, version)

    store.jobs.succeed(claim, record)


def test_the_migrations_build_the_schema(store):
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_schema_is_refused(store, tmp_path):
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(TextcatError, match="A newer textcat"):
        open_store(tmp_path)


def test_a_worker_that_lost_its_lease_cannot_commit(store):
    job = submit(store, "train", "m", {}, "input")
    stale = store.jobs.claim()
    current = eventually(store.jobs.claim)
    assert not store.jobs.renew(stale, "fitting", 0.5)
    commit(store, stale, "stale")
    commit(store, current, "current")
    assert [version.digest for version in store.registry.details("m").versions] == ["current"]
    assert store.jobs.get(job).version == 1


def test_a_deleted_model_is_not_revived_by_its_job(store):
    job = submit(store, "train", "m", {}, "input")
    claim = store.jobs.claim()
    store.delete_model("m")
    commit(store, claim)
    assert store.jobs.get(job).status == "cancelled"
    assert store.registry.summaries() == []


def test_a_version_and_its_job_commit_together(store):
    def record(connection):
        store.registry.add(connection, "m", "digest", FACTS, activate=True)
        raise OSError("the power failed")

    job = submit(store, "train", "m", {}, "input")
    with pytest.raises(OSError, match="power"):
        store.jobs.succeed(store.jobs.claim(), record)
    assert store.jobs.get(job).status == "running"
    assert store.registry.summaries() == []


def test_one_job_runs_per_model(tmp_path):
    with open_store(tmp_path) as store:
        for name in ("a", "a", "b"):
            submit(store, "train", name, {}, "input")
        assert {store.jobs.claim().model, store.jobs.claim().model} == {"a", "b"}
        assert store.jobs.claim() is None


@pytest.mark.skipif(backends.ARE_RUNNING, reason="ages blobs by their files' times")
def test_pruning_spares_blobs_that_are_needed_or_new(store):
    old = {name: put(store, name.encode()) for name in ("model", "used", "waiting", "orphan")}
    for digest in old.values():
        os.utime(store.blobs.fetch(digest), (0, 0))
    blobs = old | {"new": put(store, b"new")}
    submit(store, "train", "m", {}, blobs["used"])
    commit(store, store.jobs.claim(), blobs["model"])
    submit(store, "train", "m", {}, blobs["waiting"])
    store.prune()
    left = {name for name, digest in blobs.items() if store.blobs.fetch(digest).exists()}
    assert left == {"model", "waiting", "new"}


def test_pruning_keeps_the_newest_versions_and_the_active_one(tmp_path):
    with open_store(tmp_path, keep_versions=2) as store:
        for name, activate in [("a", True), *[("a", False)] * 4, *[("b", False)] * 3]:
            with store.blobs.staging() as staging:
                (staging / "file").touch()
                store.add_version(Attempt(), name, staging / "file", FACTS, activate=activate)
        store.prune()
        left = {name: store.registry.details(name).versions for name in "ab"}
    assert [each.version for each in left["a"]] == [1, 4, 5]
    assert [each.version for each in left["b"]] == [2, 3]


@pytest.mark.skipif(backends.ARE_RUNNING, reason="ages blobs by their files' times")
def test_a_scored_file_is_kept_as_long_as_its_job(store, tmp_path):
    output = store.blobs.fetch(put(store, b"scored"))
    os.utime(output, (0, 0))
    submit(store, "score", "m", {}, "input")
    store.jobs.succeed(store.jobs.claim(), lambda _: JobResult({}, output_digest=output.name))
    waiting = submit(store, "audit", None, {}, "input")
    store.prune()
    assert output.exists()
    with store.database.writing() as connection:
        connection.exec_driver_sql(
            "UPDATE jobs SET created_at = 0, finished_at = finished_at - 1e6"
        )
    store.prune()
    assert not output.exists()
    assert [job.id for job in store.jobs.recent(JobFilter())] == [waiting]


def test_pages_of_jobs_miss_none(store):
    made = [submit(store, "audit", None, {}, "input") for _ in range(7)]
    listed = store.jobs.recent(JobFilter(limit=3))
    while page := store.jobs.recent(JobFilter(limit=3, before=listed[-1].id)):
        listed += page
    assert sorted(job.id for job in listed) == sorted(made)
    assert listed == sorted(listed, key=lambda job: job.created_at, reverse=True)


@pytest.mark.skipif(backends.ARE_RUNNING, reason="measures SQLite's files")
def test_a_long_job_does_not_make_the_database_take_more_room(store, tmp_path):
    submit(store, "train", "m", {}, "input")
    claim = store.jobs.claim()

    def room_after_renewals():
        for step in range(100):
            assert store.jobs.renew(claim, "fitting", step / 100)
        return sum(path.stat().st_size for path in tmp_path.glob("registry.*"))

    assert room_after_renewals() == room_after_renewals()

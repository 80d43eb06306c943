"""What can go wrong only with a database in another process."""

import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote, urlsplit

import psutil
import pytest
from sqlalchemy import insert, select

from tests.service import backends
from tests.service.harness import eventually, open_store, submit
from textcat import TextcatError
from textcat_service.database.connection import NOW
from textcat_service.database.opening import open_database
from textcat_service.database.schema import jobs, models
from textcat_service.jobs.queue import JobResult
from textcat_service.problems import OutageError, ServiceError
from textcat_service.settings import Settings

pytestmark = pytest.mark.skipif(not backends.ARE_RUNNING, reason=backends.ABSENT)

POSTGRES = "textcat_service.database.postgres"
PASSWORD = backends.Postgres.password
WAITERS = """
    SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE NOT granted AND datname = current_database()
"""


def connect(url):
    return closing(open_database(Settings(database_url=url)))


def add(database, name):
    with database.writing() as connection:
        connection.execute(insert(models).values(name=name, last_version=0))


def names(database):
    with database.reading() as connection:
        return set(connection.scalars(select(models.c.name)))


@contextmanager
def refused(status, message):
    with pytest.raises(OutageError if status == 503 else ServiceError, match=message) as caught:
        yield
    assert caught.value.problem.status == status
    assert "127.0.0.1" not in caught.value.problem.detail


@pytest.fixture
def url():
    return backends.fresh_settings()["database_url"]


@pytest.fixture
def database(url):
    with connect(url) as opened:
        yield opened


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("postgresql:", "mysql:", "must look like postgresql://"),
        ("postgresql://", "", "must look like postgresql://"),
        ("/test_", "x/test_", "must look like postgresql://"),
        ("/test_", ",127.0.0.1:x/test_", "must look like postgresql://"),
        (PASSWORD, f"@{PASSWORD}", "Percent-encode"),
        (PASSWORD, f"{PASSWORD}2", "password authentication failed"),
        ("/test_", "/absent_", 'database "absent_.*" does not exist'),
        ("/test_", "/postgres?colour=", 'invalid connection option "colour"'),
    ],
)
def test_a_bad_url_is_one_message_without_the_password(url, old, new, message):
    with pytest.raises(TextcatError, match=message) as caught:
        connect(url.replace(old, new))
    assert "TEXTCAT_DATABASE_URL" in str(caught.value)
    assert PASSWORD not in str(caught.value)


@pytest.mark.parametrize(
    "form",
    [
        "127.0.0.1:{closed},127.0.0.1:{port}{name}",
        "127.0.0.1:{port},127.0.0.1:{closed}{name}?target_session_attrs=read-write",
        "[::1]:{closed},localhost:{port}{name}",
        "{no_socket}:{closed},127.0.0.1:{port}{name}",
        "{no_socket},127.0.0.1{name}?port={port}",
        "127%2E0.0.1:{port}{name}",
        "{name}?host={no_socket},127.0.0.1&port={port}",
    ],
)
def test_hosts_are_listed_as_for_libpq(url, database, tmp_path, form):
    import psycopg

    parts = urlsplit(url)
    add(database, "here")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        places = {"closed": unheard.getsockname()[1], "no_socket": quote(str(tmp_path), safe="")}
        address = form.format(port=parts.port, name=parts.path, **places)
        listed = f"{url.partition('@')[0]}@{address}"
        with psycopg.connect(listed) as oracle, connect(listed) as ours:
            assert oracle.execute("SELECT name FROM models").fetchall() == [("here",)]
            assert names(ours) == {"here"}


def test_the_next_host_takes_over_from_one_that_stops():
    with backends.Postgres() as one, backends.Postgres() as other:
        with connect(other.url) as database:
            add(database, "other")
        with connect(one.url.replace("/postgres", f",127.0.0.1:{other.port}/postgres")) as database:
            assert names(database) == set()
            one.stop()
            assert names(database) == {"other"}
            other.stop()
            with refused(503, "Connection refused"):
                names(database)


def test_a_missing_driver_names_the_extra(url, monkeypatch):
    monkeypatch.delitem(sys.modules, POSTGRES, raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(TextcatError, match=r"pip install 'textcat-engine\[replicas\]'"):
        connect(url)


def test_replicas_that_start_together_migrate_once(url):
    schemes = ["postgres", "postgresql", "postgresql+psycopg"]
    start = threading.Barrier(len(schemes))

    def join(scheme):
        start.wait()
        with connect(url.replace("postgresql", scheme)) as database:
            add(database, scheme)
            return names(database)

    with ThreadPoolExecutor(len(schemes)) as pool:
        assert set(schemes) in list(pool.map(join, schemes))


def test_a_long_write_costs_no_worker_its_lease(tmp_path):
    with open_store(tmp_path, lease_seconds=2) as store, ThreadPoolExecutor() as pool:
        job = submit(store, "train", "m", {}, "input")
        claim = store.jobs.claim()
        submit(store, "audit", None, {}, "input")
        with store.database.writing() as long:
            assert store.jobs.renew(claim, "fitting", 0.5)
            rival = pool.submit(store.jobs.claim)
            eventually(lambda: long.exec_driver_sql(WAITERS).scalar() == 1)
            pool.submit(store.jobs.succeed, claim, lambda _: JobResult({}))
            eventually(lambda: long.scalar(select(jobs.c.id).where(jobs.c.lease_expires_at < NOW)))
        assert rival.result().kind == "audit"
        eventually(lambda: store.jobs.get(job).status != "running")
        assert store.jobs.get(job).status == "succeeded"


@pytest.mark.parametrize("in_a_batch", [False, True])
def test_a_frozen_writer_loses_its_turn_and_its_changes(database, monkeypatch, in_a_batch):
    def is_written():
        try:
            add(database, "living")
        except ServiceError:
            return False
        return True

    def freeze():
        with database.writing() as frozen:
            frozen.execute(insert(models).values(name="frozen", last_version=0))
            if in_a_batch:
                driver = frozen.connection.driver_connection.pgconn
                driver.enter_pipeline_mode()
                driver.send_query_params(b"SELECT 1", [])
                driver.send_flush_request()
                driver.flush()
            eventually(is_written)

    monkeypatch.setattr(f"{POSTGRES}._SILENCE_SECONDS", 1)
    monkeypatch.setattr(f"{POSTGRES}._TURN_SECONDS", 2)
    with refused(503, "The database is unavailable"):
        freeze()
    assert names(database) == {"living"}


def test_a_busy_or_full_database_says_so(url, monkeypatch):
    monkeypatch.setattr(f"{POSTGRES}._TURN_SECONDS", 0.1)
    monkeypatch.setattr(f"{POSTGRES}._POOL_SECONDS", 0.1)
    with connect(url) as database:
        with database.writing(), refused(503, "another write has held it"):
            add(database, "late")
        with ExitStack() as stack, refused(503, "all connections to it are busy"):
            [stack.enter_context(database.reading()) for _ in range(50)]
        with refused(507, "The database's disk is full"), database.writing() as connection:
            connection.exec_driver_sql("DO $$ BEGIN RAISE disk_full; END $$")


def test_an_outage_is_a_503_and_a_restart_fails_nothing():
    def write_across_a_stop():
        with database.writing() as connection:
            connection.execute(insert(models).values(name="cut short", last_version=0))
            server.stop()

    with backends.Postgres() as server, connect(server.url) as database:
        assert names(database) == set()
        server.stop()
        server.start()
        add(database, "kept")
        assert names(database) == {"kept"}

        processes = [server.process, *psutil.Process(server.process.pid).children()]
        with ExitStack() as thaw, refused(503, "timeout"):
            for process in processes:
                process.send_signal(signal.SIGSTOP)
                thaw.callback(process.send_signal, signal.SIGCONT)
            names(database)

        with refused(503, "The database is unavailable"):
            write_across_a_stop()
        with refused(503, "Connection refused"):
            names(database)
        server.start()
        assert names(database) == {"kept"}

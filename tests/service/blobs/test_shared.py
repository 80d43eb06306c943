"""Blobs in a real S3 server."""

import os
import socket
import socketserver
import sys
import threading
import time
import uuid
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest

import textcat
from tests.service import backends
from tests.service.harness import eventually, submit
from textcat import TextcatError
from textcat_service.blobs import DamagedBlobError, open_blobs
from textcat_service.lifecycle.revisions import change_decision, import_file
from textcat_service.problems import OutageError
from textcat_service.retries import Attempt
from textcat_service.settings import Settings
from textcat_service.store import Store

pytestmark = pytest.mark.skipif(not backends.ARE_RUNNING, reason=backends.ABSENT)


@pytest.fixture
def url():
    return f"{os.environ[backends.STORE_VARIABLE]}/{uuid.uuid4().hex}"


@pytest.fixture
def blobs(tmp_path, url):
    return open_blobs(Settings(data=tmp_path, store_url=url))


@pytest.fixture
def raw(url):
    from obstore.store import S3Store

    return S3Store.from_url(url)


def put(blobs, content):
    with blobs.staging() as staging:
        (staging / "file").write_bytes(content)
        return blobs.put(staging / "file")


def keys(raw):
    return {each["path"] for each in raw.list().collect()}


class Link(socketserver.BaseRequestHandler):
    """One connection through a relay to the store, which can be slowed or frozen.

    A server takes requests in the form meant for a proxy too, so this also serves as one.
    """

    def handle(self):
        with socket.create_connection(self.server.store) as store:
            threading.Thread(target=self.carry, args=[store, self.request], daemon=True).start()
            self.carry(self.request, store)

    def carry(self, source, destination):
        with suppress(OSError):
            while block := source.recv(1 << 16):
                self.server.carried.append(block[:2000])
                self.server.flowing.wait()
                time.sleep(len(block) / self.server.bytes_a_second)
                destination.sendall(block)
            destination.shutdown(socket.SHUT_WR)


@pytest.fixture
def link(monkeypatch):
    store = urlsplit(os.environ["AWS_ENDPOINT_URL"])
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Link) as relay:
        relay.store, relay.daemon_threads = (store.hostname, store.port), True
        relay.flowing, relay.bytes_a_second = threading.Event(), float("inf")
        relay.carried = []
        relay.flowing.set()
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{relay.server_address[1]}")
        yield relay
        relay.flowing.set()
        relay.shutdown()


def test_a_blob_of_several_parts_is_whole_for_all_who_fetch_it_at_once(blobs):
    content = os.urandom(20 << 20)
    with ThreadPoolExecutor(4) as pool:
        (digest,) = set(pool.map(put, [blobs] * 2, [content] * 2))
        assert all(pool.map(lambda _: blobs.fetch(digest).read_bytes() == content, range(4)))
    assert not blobs.fetch("0" * 64).exists()


def test_a_damaged_blob_is_not_cached_and_is_mended_by_another_put(blobs, raw):
    digest = put(blobs, b"model")
    raw.put(f"blobs/{digest}", b"other")
    with pytest.raises(DamagedBlobError, match=digest):
        blobs.fetch(digest)
    put(blobs, b"model")
    assert blobs.fetch(digest).read_bytes() == b"model"


def test_replicas_prune_only_their_own_old_unused_blobs(blobs, raw, monkeypatch):
    foreign = {"readme", "blobs/readme", f"blobs/{'a' * 64}.bak", f"other/blobs/{'a' * 64}"}
    for key in foreign:
        raw.put(key, b"")
    used, unused = put(blobs, b"used"), put(blobs, b"unused")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 1e12)  # this machine's clock is of no account
        blobs.prune([used], 600)
    assert f"blobs/{unused}" in keys(raw)

    with ThreadPoolExecutor(3) as pool:

        def pruned():
            list(pool.map(lambda _: blobs.prune([used], 1), range(3)))
            return f"blobs/{unused}" not in keys(raw)

        eventually(pruned)
    assert {key for key in keys(raw) if used not in key} == foreign
    assert blobs.fetch(used).exists()


@pytest.mark.parametrize("moment", ["touch", "delete"])
def test_a_blob_that_is_put_while_it_is_being_pruned_survives(tmp_path, url, blobs, moment):
    """The put comes just before the pruner announces the deletion, or just before it deletes."""
    from textcat_service.blobs.bucket import Bucket
    from textcat_service.blobs.shared import SharedBlobs

    digest, bucket, puts = put(blobs, b"again"), Bucket(url), []
    step = getattr(bucket, moment)

    def overtaken(key):
        if digest in str(key) and not puts:
            puts.append(pool.submit(put, blobs, b"again"))
            with suppress(TimeoutError):
                puts[0].result(None if moment == "touch" else 1)
        step(key)

    setattr(bucket, moment, overtaken)
    pruner = SharedBlobs(bucket, tmp_path)
    with ThreadPoolExecutor() as pool:
        eventually(lambda: pruner.prune([], 0) or puts)
    assert puts[0].result() == digest
    assert blobs.fetch(digest).read_bytes() == b"again"


def test_the_cache_keeps_what_is_used_or_was_just_fetched(blobs):
    ages = {"used": 600, "idle": 9000, "unused": 600, "just fetched": 600}
    files = {name: blobs.fetch(put(blobs, name.encode())) for name in ages}
    for name, file in files.items():
        os.utime(file, (time.time() - ages[name],) * 2)
    blobs.fetch(files["just fetched"].name)
    blobs.prune_cache([files["used"].name, files["idle"].name], idle_seconds=3600)
    assert {name for name, file in files.items() if file.exists()} == {"used", "just fetched"}
    assert blobs.fetch(files["idle"].name).read_bytes() == b"idle"


def test_a_spent_input_leaves_the_store_at_once_and_every_cache_soon(tmp_path):
    backend = backends.fresh_settings()
    with (
        closing(Store(Settings(data=tmp_path / "one", **backend))) as one,
        closing(Store(Settings(data=tmp_path / "two", **backend))) as two,
    ):
        digest = put(one.blobs, b"private")
        job = submit(one, "audit", None, {}, digest)
        here, there = one.blobs.fetch(digest), two.blobs.fetch(digest)
        os.utime(there, (time.time() - 61,) * 2)
        two.prune_scratch()
        assert there.exists()
        one.jobs.cancel(job)
        one.discard([digest])
        assert not here.exists()
        two.prune_scratch()
        assert not two.blobs.fetch(digest).exists()


def test_a_blank_database_does_not_empty_the_store(tmp_path, url, blobs, raw):
    digest, witness = put(blobs, b"another database's"), put(blobs, b"as old")
    eventually(lambda: blobs.prune([digest], 1) or f"blobs/{witness}" not in keys(raw))
    settings = backends.fresh_settings() | {"store_url": url, "keep_unused_seconds": 1}
    with closing(Store(Settings(data=tmp_path, **settings))) as store:
        store.prune()
    assert blobs.fetch(digest).exists()


def test_a_slow_link_is_not_an_outage(link, blobs):
    content = os.urandom(1 << 20)
    link.bytes_a_second = len(content) / 5  # longer than the store may be silent
    assert blobs.fetch(put(blobs, content)).read_bytes() == content


@pytest.mark.parametrize("excludes", ["", "127.0.0.1"])
def test_a_proxy_carries_every_request_unless_the_store_is_excluded(
    tmp_path, url, link, monkeypatch, excludes
):
    store = "http://{}:{}".format(*link.store)
    monkeypatch.setenv("AWS_ENDPOINT_URL", store)
    monkeypatch.setenv("AWS_PROXY_URL", "http://name:hush@{}:{}".format(*link.server_address))
    monkeypatch.setenv("AWS_PROXY_EXCLUDES", excludes)
    monkeypatch.setenv("AWS_USER_AGENT", "our-agent")
    blobs = open_blobs(Settings(data=tmp_path, store_url=url))
    digest = put(blobs, b"model")
    assert blobs.fetch(digest).read_bytes() == b"model"
    carried, blob = b"".join(link.carried), f"{store}/{url.removeprefix('s3://')}/blobs/{digest}"
    for sign in f"PUT {blob} ", f"GET {blob} ", "our-agent", b64encode(b"name:hush").decode():
        assert (sign.encode() in carried) == (not excludes)


def test_a_frozen_store_fails_every_change_and_leaves_none_half_done(tmp_path, link, small_file):
    with closing(Store(Settings(data=tmp_path, **backends.fresh_settings()))) as store:
        for label in ("one", "two"):
            (tmp_path / "file").write_bytes(small_file(label))
            version = import_file(store, Attempt(), "m", tmp_path / "file", activate=True)
            store.registry.load(version)
        before = store.registry.details("m")

        link.bytes_a_second = 100_000
        with ThreadPoolExecutor() as pool:
            midway = pool.submit(put, store.blobs, os.urandom(4 << 20))
            eventually(lambda: any(each.name == "upload" for each in threading.enumerate()))
            link.flowing.clear()
            for attempt in [
                midway,
                pool.submit(store.activate, "m", 1),
                pool.submit(
                    change_decision, store, Attempt(), "m", {"min_confidence": 0}, None, True
                ),
                pool.submit(store.blobs.fetch, "0" * 64),
            ]:
                with pytest.raises(OutageError, match="The store is unavailable: it does not ans"):
                    attempt.result()
        assert store.registry.details("m") == before
        assert isinstance(store.registry.load(version), textcat.Model)

        link.bytes_a_second = float("inf")
        link.flowing.set()
        assert store.activate("m", 1).active


@pytest.mark.parametrize(
    ("given", "variables", "advice"),
    [
        ("s3://name:hush@bucket/prefix", {}, "must look like s3://bucket/prefix"),
        ("s3://bucket/../prefix", {}, "must look like s3://bucket/prefix"),
        ("/a/folder", {}, "must look like s3://bucket/prefix"),
        (None, {"AWS_SECRET_ACCESS_KEY": "hush"}, "refuses the keys"),
        (None, {"AWS_ACCESS_KEY_ID": "hush\n"}, "AWS_ACCESS_KEY_ID must be visible ASCII"),
        (None, {"AWS_ALLOW_HTTP": "false"}, "Set AWS_ALLOW_HTTP=true"),
        (None, {"AWS_ENDPOINT_URL": "127.0.0.1:1"}, "AWS_ENDPOINT_URL must look like"),
        (None, {"AWS_PROXY_URL": "http://name:hush@127.0.0.1:port"}, "AWS_PROXY_URL as http://"),
        (None, {"AWS_PROXY_URL": "http://name:hush@127.0.0.1:1"}, "no connection can be made"),
        (None, {"AWS_USER_AGENT": "hush\n"}, "variables do not suit"),
        ("s3://no-such-bucket", {}, "bucket does not exist"),
    ],
)
def test_a_mistake_is_explained_at_the_start(tmp_path, url, monkeypatch, given, variables, advice):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(TextcatError, match=advice) as failure:
        open_blobs(Settings(data=tmp_path, store_url=given or url))
    assert "hush" not in str(failure.value)


def test_without_the_extra_the_error_names_it(tmp_path, url, monkeypatch):
    for module in "obstore", "obstore.exceptions", "obstore.store":
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "textcat_service.blobs.bucket", raising=False)
    with pytest.raises(TextcatError, match=r"pip install 'textcat-engine\[replicas\]'"):
        open_blobs(Settings(data=tmp_path, store_url=url))


def test_a_prefix_serves_one_database_until_its_owner_is_deleted(tmp_path, url, raw):
    first, second = (
        Settings(data=tmp_path, **backends.fresh_settings() | {"store_url": url}) for _ in range(2)
    )
    Store(first).close()
    (owner,) = keys(raw)
    with pytest.raises(TextcatError, match=f"belongs to another database.* {owner} "):
        Store(second)
    Store(first).close()

    raw.delete(owner)
    Store(second).close()
    with pytest.raises(TextcatError, match="belongs to another database"):
        Store(first)

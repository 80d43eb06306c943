"""Real `textcat serve` and `textcat worker` processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil

from tests.service import backends

TEXTCAT = shutil.which("textcat", path=sysconfig.get_path("scripts"))
SAMPLE = Path(__file__).parents[2] / "corpora" / "support.csv"
DOCUMENTS = [
    *({"text": f"refund my {thing}", "label": "billing"} for thing in ("invoice", "fee", "bill")),
    *({"text": f"{thing} is late", "label": "shipping"} for thing in ("parcel", "box", "van")),
]

API_KEY, CLASSIFY_KEY = "s3cret", "only-s0rting"
AS_MANAGER = {"authorization": f"Bearer {API_KEY}"}
AS_CLASSIFIER = {"authorization": f"Bearer {CLASSIFY_KEY}"}

# Long enough for the kernels to compile on a slow machine.
PATIENCE = 300


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def environment(settings):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TEXTCAT_")}
    return inherited | {f"TEXTCAT_{name.upper()}": str(value) for name, value in settings.items()}


@cache
def backend_of(data):
    """The settings that keep a data folder's content in PostgreSQL and S3, if those are running."""
    return backends.fresh_settings() if backends.ARE_RUNNING else {}


def open_store(data, **settings):
    """In this process, what a server with this data folder keeps."""
    from textcat_service.settings import Settings
    from textcat_service.store import Store

    return closing(Store(Settings(data=data, **backend_of(data) | settings)))


def submit(store, *job):
    with store.database.writing() as connection:
        return store.jobs.submit(connection, *job)


def problem(reply, status):
    """Check that a reply is a problem detail with this status, and return its message."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json().keys() == {"type", "title", "status", "detail"}
    assert reply.json()["status"] == status
    return reply.json()["detail"]


class _Process:
    """A command that runs in `folder`, with `_settings`, for the length of a `with` block."""

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self, *, kill=False):
        self._process.kill() if kill else self._process.terminate()
        self._process.wait(PATIENCE)
        with self._log:
            assert "Traceback" not in self._read_log(), self._read_log()

    @property
    def pid(self):
        return self._process.pid

    def terminate(self):
        """Ask the server to stop, without waiting."""
        self._process.terminate()

    def excuse_failures(self):
        """Empty the log, in which a stack would otherwise fail the test."""
        self._log.truncate(0)

    def log(self):
        """Every line so far, each of which must be JSON."""
        return [json.loads(line) for line in self._read_log().split("\n")[:-1]]

    def said(self, words):
        """How many lines of the log hold these words."""
        return sum(words in line["message"] for line in self.log())

    def trainer(self):
        """The process that a running job has, unless this is a server of several."""

        def spawned():
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(self._process.pid).children():
                    if "--multiprocessing-fork" in child.cmdline():
                        return child
                    if "forkserver" in " ".join(child.cmdline()) and (forks := child.children()):
                        return forks[0]
            return None

        return eventually(spawned)

    def _read_log(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def _launch(self, *arguments):
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._process = subprocess.Popen(
            [TEXTCAT, *map(str, arguments)],
            cwd=self.folder,
            env=environment(self._settings),
            stdout=self._log,
            stderr=self._log,
        )


class Worker(_Process):
    def __init__(self, folder, **settings):
        self.folder = folder
        self.data = folder / "textcat-data"
        self._settings = settings

    def start(self):
        self._launch("worker")
        eventually(self._is_ready)

    def _is_ready(self):
        assert self._process.poll() is None, self._read_log()
        return self.said("Waiting for jobs")


class Server(_Process):
    """It keeps its data in `backend_of` its folder, unless it is `embedded` or is given URLs."""

    def __init__(self, folder, *arguments, embedded=False, **settings):
        self.folder = folder
        self.data = folder / "textcat-data"
        self._arguments = arguments
        serves_files = any(str(argument).endswith(".textcat") for argument in arguments)
        if not (embedded or serves_files or settings.keys() & {"database_url", "store_url"}):
            settings |= backend_of(self.data)
        self.backend = {name: settings[name] for name in settings if name.endswith("_url")}
        self._settings = settings

    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._launch("serve", "--port", self.port, *self._arguments)
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}", timeout=PATIENCE, trust_env=False
        )
        eventually(self._is_ready)

    def stop(self, *, kill=False):
        self.http.close()
        super().stop(kill=kill)

    def train(self, name, documents=DOCUMENTS, *, wait=PATIENCE, **fields):
        body = {"name": name, "documents": documents, **fields}
        return self.http.post("/train", params={"wait": wait}, json=body)

    def upload(self, name, content, *, wait=PATIENCE, files=None, **fields):
        return self.http.post(
            "/train",
            params={"wait": wait},
            data={"name": name, **fields},
            files={"file": ("tickets.csv", content), **(files or {})},
        )

    def post(self, name, *documents):
        return self.http.post(f"/models/{name}/examples", json={"documents": documents})

    def examples(self, name, **params):
        page = self.http.get(f"/models/{name}/examples", params={"limit": 1000, **params}).json()
        return {
            each["id"]: (each["text"], each["label"], each["role"]) for each in page["examples"]
        }

    def retrain(self, name, wait=PATIENCE, **fields):
        return self.http.post(f"/models/{name}/retrain", params={"wait": wait}, json=fields)

    def erase(self, name, id):
        return self.http.delete(f"/models/{name}/examples/{quote(str(id), safe='')}")

    def score(self, name, content, *, wait=PATIENCE, **fields):
        files = {"file": ("new.csv", content)}
        return self.http.post(
            f"/models/{name}/score", params={"wait": wait}, data=fields, files=files
        )

    def put_model(self, name, content, **params):
        return self.http.put(f"/models/{name}/file", params=params, content=content)

    def activate(self, name, version):
        return self.http.put(f"/models/{name}/active", json={"version": version})

    def classify(self, **fields):
        return self.http.post("/classify", json=fields)

    def job(self, reply):
        return self.http.get(f"/jobs/{reply.json()['id']}").json()

    def finished(self, reply):
        eventually(lambda: self.job(reply)["finished_at"])
        return self.job(reply)

    def stored_files(self):
        """Blobs and staged files. Copies in the cache do not count."""
        files = {path for path in self.data.glob("*/**/*") if path.is_file()}
        if self.backend:
            files -= set(self.data.glob("cache/*"))
            files |= self._bucket().times("blobs").keys()
        return files

    def contents(self):
        """Each place that holds data, and its bytes. Of PostgreSQL, only what a query can see."""
        for path in self.data.rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    yield path.name, path.read_bytes()
        if not self.backend:
            return
        import psycopg

        with psycopg.connect(self.backend["database_url"]) as database:
            for table in ("corrections", "datasets", "jobs", "versions", "erasures"):
                yield table, repr(database.execute(f"TABLE {table}").fetchall()).encode()
        with tempfile.TemporaryDirectory() as folder:
            for key in (bucket := self._bucket()).times("blobs"):
                bucket.download(key, copy := Path(folder, Path(key).name))
                yield key, copy.read_bytes()

    def places_with(self, text):
        return [place for place, content in self.contents() if text.encode() in content]

    def damage(self, digest):
        """Overwrite a blob where it is kept."""
        if not self.backend:
            (self.data / "blobs" / digest).write_bytes(b"overwritten")
            return
        self._bucket().touch(f"blobs/{digest}")
        (self.data / "cache" / digest).unlink(missing_ok=True)

    def _bucket(self):
        from textcat_service.blobs.bucket import Bucket

        return Bucket(self.backend["store_url"])

    def _is_ready(self):
        assert self._process.poll() is None, self._read_log()
        with suppress(httpx.ConnectError):
            return self.http.get("/health/ready").status_code == 200
        return False

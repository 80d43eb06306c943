"""A `textcat serve` on loopback that the fault run may kill and start again."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import psutil

import textcat
from benchmarks.servers import TEXTCAT

Value = TypeVar("Value")

PATIENCE = 300
QUESTION = "my parcel is late"

_HOST = "127.0.0.1"
_SAMPLE = Path(__file__).parents[1] / "corpora" / "support.csv"


class Reply(NamedTuple):
    status: int
    content: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.content)


@cache
def _corpus() -> textcat.Corpus:
    return textcat.read(_SAMPLE)


def training(name: str, mark: int = 0) -> dict[str, Any]:
    """A request to train on the sample. Every label ends in `mark`, to tell versions apart."""
    rows = zip(_corpus().texts, _corpus().labels, strict=True)
    documents = [{"text": text, "label": f"{label}-{mark}"} for text, label in rows]
    return {"name": name, "documents": documents}


def send(connection: HTTPConnection, method: str, path: str, body: object = None) -> Reply:
    content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    connection.request(method, path, content)
    reply = connection.getresponse()
    return Reply(reply.status, reply.read())


def until(condition: Callable[[], Value | None], pause: float = 0.05) -> Value:
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing happened for {PATIENCE} seconds.")
        time.sleep(pause)
    return value


class Server:
    def __init__(self, data: Path, log: Path, **settings: object) -> None:
        self.data = data
        self.log = log
        # The caller's settings could name a real database, another address or a key.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TEXTCAT_")}
        ours = {"data": data, "host": _HOST, **settings}
        self._environment = inherited | {f"TEXTCAT_{k.upper()}": str(v) for k, v in ours.items()}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)

    def launch(self) -> None:
        with socket.create_server((_HOST, 0)) as probe:
            self._port = probe.getsockname()[1]
        with self.log.open("a") as log:
            command = [TEXTCAT, "serve", "--port", str(self._port)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self._environment)

    def start(self) -> float:
        """Returns the seconds until it answers."""
        started = time.monotonic()
        self.launch()
        until(self._answers)
        return time.monotonic() - started

    def kill(self) -> None:
        self._require_running()
        self.process.kill()
        self.process.wait()

    def connect(self) -> HTTPConnection:
        return HTTPConnection(_HOST, self._port, timeout=PATIENCE)

    def send(self, method: str, path: str, body: object = None) -> Reply:
        with closing(self.connect()) as connection:
            return send(connection, method, path, body)

    def expect(self, method: str, path: str, body: object = None) -> Reply:
        reply = self.send(method, path, body)
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path} answered {reply.status}: {reply.content!r}")
        return reply

    def job(self, job_id: str) -> Any:
        return self.expect("GET", f"/jobs/{job_id}").json

    def finished(self, job_id: str) -> Any:
        return until(lambda: (job := self.job(job_id))["finished_at"] and job, 0.1)

    def children(self) -> list[psutil.Process]:
        """Its web workers, if it has several, and the process of any running job."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if "--multiprocessing-fork" in child.cmdline():
                    found.append(child)
        return found

    def _answers(self) -> bool:
        self._require_running()
        with suppress(ConnectionError):
            return self.send("GET", "/health/live").status == 200
        return False

    def _require_running(self) -> None:
        if self.process.poll() is not None:
            raise RuntimeError(f"The server stopped by itself.\n{self.log.read_text()[-3000:]}")

"""A server on loopback, which a benchmark may ask, load with wrk, kill and start again."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import psutil

Value = TypeVar("Value")

TEXTCAT = str(Path(sys.executable).with_name("textcat"))
CONNECTIONS = 16
PATIENCE = 300

_HOST = "127.0.0.1"
_SCRIPT = Path(__file__).with_name("requests.lua")


@dataclass(frozen=True)
class Load:
    rate: float
    median: float
    p99: float


class Reply(NamedTuple):
    status: int
    content: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.content)


def send(connection: HTTPConnection, method: str, path: str, body: object = None) -> Reply:
    content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    connection.request(method, path, content, {"Content-Type": "application/json"})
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
    """Runs a command that takes `--port` for the length of a `with` block."""

    def __init__(self, *command: str | Path, **settings: Any) -> None:
        self._command = command
        self._workers = settings.get("workers", 1)
        # The caller's settings could name a real database, another address or a key.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TEXTCAT_")}
        ours = {f"TEXTCAT_{name.upper()}": str(value) for name, value in settings.items()}
        self._environment = inherited | ours

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
            self.launch()
            stack.callback(self._stop)
            self.wait_until(lambda: self._said().count("startup complete") >= self._workers)
            self.wait_until(lambda: self._answers("/health/ready"))
            self._ending = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ending.close()

    def launch(self) -> None:
        with socket.create_server((_HOST, 0)) as probe:
            self._port = probe.getsockname()[1]
        with self._log.open("a") as log:
            command = [*self._command, "--port", str(self._port)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self._environment)

    def start(self) -> float:
        """Returns the seconds until it answers."""
        started = time.monotonic()
        self.launch()
        self.wait_until(lambda: self._answers("/health/live"))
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

    def ask(self, path: str, body: object = None) -> Any:
        return self.expect("GET" if body is None else "POST", path, body).json

    def job(self, job_id: str) -> Any:
        return self.ask(f"/jobs/{job_id}")

    def finished(self, job_id: str) -> Any:
        return until(lambda: (job := self.job(job_id))["finished_at"] and job, 0.1)

    def children(self) -> list[psutil.Process]:
        """Its web workers, if it has several, and the process of any running job."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                parent = child.parent()
                if "--multiprocessing-fork" in child.cmdline() or (parent and _forks_jobs(parent)):
                    found.append(child)
        return found

    def load(self, path: str, bodies: Sequence[object], seconds: int) -> Load:
        if not shutil.which("wrk"):
            sys.exit("This table needs wrk. Install it, as in: apt-get install wrk")
        lines = self._log.with_name("bodies.jsonl")
        lines.write_text("".join(json.dumps(body) + "\n" for body in bodies))
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", _SCRIPT]
        command += [f"http://{_HOST}:{self._port}{path}", "--", lines]
        output = subprocess.check_output(command, timeout=seconds + 30)
        figures = json.loads(output.splitlines()[-1])
        if failures := figures.pop("failures"):
            raise RuntimeError(f"{failures} requests to {path} failed.\n{self._said()}")
        return Load(**figures)

    def wait_until(self, condition: Callable[[], object]) -> None:
        def holds() -> object:
            self._require_running()
            return condition()

        until(holds, 0.1)

    def _answers(self, path: str) -> bool:
        with suppress(ConnectionError):
            return self.send("GET", path).status == 200
        return False

    def _said(self) -> str:
        return self._log.read_text(encoding="utf-8")

    def _require_running(self) -> None:
        if self.process.poll() is not None:
            raise RuntimeError(f"The server stopped by itself.\n{self._said()[-3000:]}")

    def _stop(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)


def serve(*files: Path, **settings: Any) -> Server:
    return Server(TEXTCAT, "serve", *files, **settings)


def _forks_jobs(process: psutil.Process) -> bool:
    return any("multiprocessing.forkserver" in word for word in process.cmdline())

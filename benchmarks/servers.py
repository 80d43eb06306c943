"""Start a server on loopback, and put it under load with wrk."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

TEXTCAT = str(Path(sys.executable).with_name("textcat"))
CONNECTIONS = 16

_HOST = "127.0.0.1"
_SCRIPT = Path(__file__).with_name("requests.lua")


@dataclass(frozen=True)
class Load:
    rate: float
    median: float
    p99: float


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    log: Path

    def ask(self, path: str, body: object = None) -> Any:
        with closing(HTTPConnection(_HOST, self.port, timeout=300)) as connection:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            connection.request(method, path, content, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            if reply.status >= 300:
                raise ConnectionError(f"{path} answered {reply.status}: {reply.read()!r}")
            return json.load(reply)

    def load(self, path: str, bodies: Sequence[object], seconds: int) -> Load:
        if not shutil.which("wrk"):
            sys.exit("This table needs wrk. Install it, as in: apt-get install wrk")
        lines = self.log.with_name("bodies.jsonl")
        lines.write_text("".join(json.dumps(body) + "\n" for body in bodies))
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", _SCRIPT]
        command += [f"http://{_HOST}:{self.port}{path}", "--", lines]
        output = subprocess.check_output(command, timeout=seconds + 30)
        figures = json.loads(output.splitlines()[-1])
        if failures := figures.pop("failures"):
            raise RuntimeError(f"{failures} requests to {path} failed.\n{self.log.read_text()}")
        return Load(**figures)

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server stopped or stalled.\n{self.log.read_text()}")
            time.sleep(0.1)

    def is_ready(self) -> bool:
        try:
            self.ask("/health/ready")
        except ConnectionError:
            return False
        return True


@contextmanager
def running(*command: str | Path, workers: int = 1) -> Iterator[Server]:
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    # The caller's settings could name a real database, another address or a key.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TEXTCAT_")}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        arguments = [*command, "--port", str(port)]
        process = subprocess.Popen(arguments, stdout=log, stderr=log, env=environment)
        try:
            server = Server(process, port, Path(log.name))
            server.wait_until(lambda: server.log.read_text().count("startup complete") >= workers)
            server.wait_until(server.is_ready)
            yield server
        finally:
            process.terminate()
            process.wait(30)

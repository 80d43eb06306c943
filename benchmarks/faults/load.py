"""Steady traffic on two workers, while the model is retrained and rolled back."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPException
from itertools import count
from pathlib import Path

import psutil

from benchmarks.faults.requests import QUESTION, training
from benchmarks.servers import PATIENCE, Server, send, serve

PERIODS = 10

_WORKERS = 2
_CLIENTS = 4
_RATE = 300
# Connections are renewed, so that neither worker is left without any.
_REQUESTS_PER_CONNECTION = 100
_SECONDS_BETWEEN_CHANGES = 3


@dataclass
class Period:
    requests: int = 0
    failures: int = 0
    trainings: int = 0
    rollbacks: int = 0
    memory: int = 0
    """Resident bytes of the server and its web workers, at the period's end."""
    disk: int = 0


def load(folder: Path, seconds: float) -> list[Period]:
    settings = {"workers": _WORKERS, "keep_versions": 5, "keep_unused_seconds": 30}
    with serve(data=folder, **settings) as server:
        # Taken now, so that a worker that dies and is replaced stops the run.
        processes = [psutil.Process(server.process.pid), *server.children()]
        server.expect("POST", f"/train?wait={PATIENCE}", training("live", 1))
        traffic = _Traffic(server)
        with ThreadPoolExecutor(_CLIENTS + 1) as pool:
            tasks = [pool.submit(task) for task in [*[traffic.classify] * _CLIENTS, traffic.manage]]
            try:
                for number in range(PERIODS):
                    if number:
                        traffic.periods.append(Period())
                    time.sleep(seconds / PERIODS)
                    period = traffic.periods[-1]
                    period.memory = sum(process.memory_info().rss for process in processes)
                    period.disk = _size(folder)
            finally:
                traffic.over.set()
            for task in tasks:
                task.result()
        return traffic.periods


class _Traffic:
    def __init__(self, server: Server) -> None:
        self.periods = [Period()]
        self.over = threading.Event()
        self._server = server
        self._counting = threading.Lock()

    def classify(self) -> None:
        """Version n's labels end in n, so a reply shows whether it names the one that answered."""
        due, question = time.monotonic(), {"model": "live", "text": QUESTION}
        with closing(self._server.connect()) as connection:
            for number in count(1):
                due += _CLIENTS / _RATE
                if self.over.wait(due - time.monotonic()):
                    return
                right = False
                with suppress(OSError, HTTPException):
                    reply = send(connection, "POST", "/classify", question)
                    if reply.status == 200:
                        answer = reply.json
                        right = answer["predictions"][0]["label"].endswith(f"-{answer['version']}")
                self._count(right)
                if not right or number % _REQUESTS_PER_CONNECTION == 0:
                    connection.close()

    def manage(self) -> None:
        for version in count(2):
            reply = self._server.send("POST", f"/train?wait={PATIENCE}", training("live", version))
            self._count(reply.status == 201)
            self.periods[-1].trainings += 1
            if self.over.wait(_SECONDS_BETWEEN_CHANGES):
                return
            reply = self._server.send("PUT", "/models/live/active", {"version": version - 1})
            self._count(reply.status == 200)
            self.periods[-1].rollbacks += 1
            if self.over.wait(_SECONDS_BETWEEN_CHANGES):
                return

    def _count(self, succeeded: bool) -> None:
        with self._counting:
            self.periods[-1].requests += 1
            self.periods[-1].failures += not succeeded


def _size(folder: Path) -> int:
    total = 0
    for path in [*folder.glob("blobs/*"), *folder.glob("registry.*")]:
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total

"""What other clients notice while a server takes, trains on and commits a very large upload."""

import csv
import json
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.effort import Effort
from benchmarks.faults.requests import training
from benchmarks.footprint import MB
from benchmarks.servers import PATIENCE, Server, send, serve
from benchmarks.synthetic import resampled
from benchmarks.tables import checked, print_table

_ROWS, _WORDS = 800_000, 28
_CLIENTS = 20
_IDLE_SECONDS, _PROBE_SECONDS = 10, 0.1
_SLOWEST_SECONDS, _MOST_GROWTH = 1, 100 * MB
_BOUNDARY = "d0e1f4a7b3c2"


@dataclass
class _Noticed:
    corrections: list[float] = field(default_factory=list)
    probes: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    memory: list[int] = field(default_factory=list)

    @property
    def p99(self) -> float:
        return float(np.quantile(self.corrections, 0.99))


def upload(effort: Effort) -> None:
    rows = effort.sample or _ROWS
    with tempfile.TemporaryDirectory() as scratch:
        _write_form(form := Path(scratch, "form"), effort, rows)
        with serve(data=Path(scratch, "data")) as server:
            server.expect("POST", f"/train?wait={PATIENCE}", training("other"))
            before = psutil.Process(server.process.pid).memory_info().rss
            idle = _watch(server, "idle", lambda: time.sleep(_IDLE_SECONDS))
            started = time.monotonic()
            busy = _watch(server, "busy", lambda: _train(server, form))
            seconds = time.monotonic() - started
            stored = server.ask("/models/large/examples?limit=1")["total"]
        title = f"{stored:,} rows ({form.stat().st_size / MB:.0f} MB) in {seconds:.0f} seconds"
    print_table(title, ["Figure", "Idle", "During the upload"], _rows(idle, busy, before))


def _rows(idle: _Noticed, busy: _Noticed, memory_before: int) -> list[tuple[str, str, str]]:
    def row(name: str, show: Callable[[_Noticed], str]) -> tuple[str, str, str]:
        return name, show(idle), show(busy)

    def wait(seconds: float) -> str:
        return checked(f"{1000 * seconds:.0f}", seconds < _SLOWEST_SECONDS)

    def growth(each: _Noticed) -> str:
        grown = max(each.memory) - memory_before
        return checked(f"{grown / MB:.0f}", grown < _MOST_GROWTH)

    return [
        row("Corrections", lambda each: f"{len(each.corrections):,}"),
        row("Failed requests", lambda each: checked(len(each.failures), not each.failures)),
        row("A correction's 99th percentile, ms", lambda each: wait(each.p99)),
        row("The same, times the idle server's", lambda each: f"{each.p99 / idle.p99:.1f}"),
        row("The slowest probe, ms", lambda each: wait(max(each.probes))),
        row("The serving process's growth at its peak, MB", growth),
    ]


def _write_form(path: Path, effort: Effort, rows: int) -> None:
    corpus, part = resampled(effort, rows, _WORDS), "Content-Disposition: form-data; name="
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f'--{_BOUNDARY}\r\n{part}"name"\r\n\r\nlarge\r\n')
        file.write(f'--{_BOUNDARY}\r\n{part}"file"; filename="large.csv"\r\n\r\ntext,label\r\n')
        csv.writer(file).writerows(zip(corpus.texts, corpus.labels, strict=True))
        file.write(f"\r\n--{_BOUNDARY}--\r\n")


def _train(server: Server, form: Path) -> None:
    headers = {
        "Content-Type": f"multipart/form-data; boundary={_BOUNDARY}",
        "Content-Length": str(form.stat().st_size),
    }
    with closing(server.connect()) as connection, form.open("rb") as body:
        connection.blocksize = 1 << 20
        connection.request("POST", "/train?wait=0", body, headers)
        job = json.load(connection.getresponse())
    while job["status"] in ("queued", "running"):
        time.sleep(1)
        job = server.job(job["id"])
    if job["status"] != "succeeded":
        raise RuntimeError(f"The training failed: {job}")


def _watch(server: Server, name: str, work: Callable[[], None]) -> _Noticed:
    """Post corrections and probe for as long as `work` takes."""
    noticed, done, numbers = _Noticed(), threading.Event(), count()
    process = psutil.Process(server.process.pid)

    def repeat(
        request: Callable[[], tuple[str, str, Any]], times: list[float], pause: float
    ) -> None:
        with closing(server.connect()) as connection:
            while not done.wait(pause):
                started = time.monotonic()
                try:
                    if (reply := send(connection, *request())).status != 200:
                        noticed.failures.append(repr(reply))
                except (OSError, HTTPException) as error:
                    noticed.failures.append(repr(error))
                    connection.close()
                times.append(time.monotonic() - started)

    def correction() -> tuple[str, str, Any]:
        id = f"{name}-{next(numbers)}"
        document = {"id": id, "text": f"I was charged twice for order {id}", "label": "billing-0"}
        return "POST", "/models/other/examples", {"documents": [document]}

    def probe() -> tuple[str, str, Any]:
        noticed.memory.append(process.memory_info().rss)
        return "GET", "/health/ready", None

    with ThreadPoolExecutor(_CLIENTS + 1) as pool:
        clients = [pool.submit(repeat, correction, noticed.corrections, 0) for _ in range(_CLIENTS)]
        clients.append(pool.submit(repeat, probe, noticed.probes, _PROBE_SECONDS))
        try:
            work()
        finally:
            done.set()
    for client in clients:
        client.result()
    return noticed

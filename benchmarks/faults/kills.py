"""SIGKILL a server and its trainer again and again, then look for all that was acknowledged."""

import hashlib
import random
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import count, cycle
from pathlib import Path
from typing import Any

import psutil

from benchmarks.faults.requests import QUESTION, training
from benchmarks.servers import Server, serve, until

_STAGED_MODELS = "staging/*/model.textcat"


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)
    """By the moment that was aimed at."""
    interruptions: int = 0
    """The kills that the service found to have cut a job short."""
    acknowledged: int = 0
    lost: int = 0
    jobs: int = 0
    sound_jobs: int = 0
    """Those that succeeded, and made exactly one version."""
    database_is_sound: bool = False


def kill_repeatedly(folder: Path, kills: int, seed: int) -> Tally:
    with serve(data=folder, lease_seconds=1) as server:
        run = _Run(server, folder, random.Random(seed))
        # A kill can come just too late for its job. It then counts towards the other half.
        endings = cycle([run.kill_in_training, run.kill_in_commit, run.kill_before_the_row])
        while (wanted := min(kills // 2 - run.tally.interruptions, kills - run.done, 2)) > 0:
            run.interrupt_a_job([run.kill_the_trainer, next(endings)][-wanted:])
            if run.jobs > kills:
                raise RuntimeError("Jobs end before a kill can reach them. Make them slower.")
        while run.done < kills:
            run.kill_among_writes(again=kills - run.done > 1)
        run.verify()
    with closing(sqlite3.connect(folder / "registry.sqlite")) as database:
        verdicts = database.execute("PRAGMA integrity_check").fetchall()
    run.tally.database_is_sound = verdicts == [("ok",)]
    return run.tally


class _Run:
    def __init__(self, server: Server, data: Path, chance: random.Random) -> None:
        self.tally = Tally()
        self._server = server
        self._data = data
        self._chance = chance
        self._digests: dict[tuple[str, int], str] = {}
        self._jobs: list[str] = []
        self._start_seconds = 1.0
        self._left_by_kills: set[Path] = set()

    @property
    def done(self) -> int:
        return self.tally.kills.total()

    @property
    def jobs(self) -> int:
        return len(self._jobs)

    def interrupt_a_job(self, kills: list[Callable[[], None]]) -> None:
        request = training(f"job-{len(self._jobs)}", len(self._jobs), slow=True)
        self._jobs.append(self._server.expect("POST", "/train?wait=0", request).json["id"])
        for earlier, kill in enumerate(kills):
            if until(lambda n=earlier: self._attempt(n))["finished_at"]:
                break
            kill()
        job = self._server.finished(self._jobs[-1])
        self.tally.interruptions += job["interruptions"]
        if job["status"] == "succeeded":
            path = f"/models/{job['model']}/versions/{job['version']}"
            self._acknowledge(self._server.expect("GET", path).json)

    def kill_the_trainer(self) -> None:
        self._await_training()
        for trainer in self._server.children():
            with suppress(psutil.NoSuchProcess):
                trainer.kill()
                self.tally.kills["The trainer, while it trains"] += 1

    def kill_in_training(self) -> None:
        self._await_training()
        self._restart("The server, while its job trains")

    def kill_in_commit(self) -> None:
        self._await_model_file()
        time.sleep(self._chance.uniform(0, 0.02))
        self._restart("The server, once the model is written")

    def kill_before_the_row(self) -> None:
        if staged := self._await_model_file():
            until(lambda: not staged.exists(), 0.0002)
        self._restart("The server, as the model is stored and committed")

    def kill_among_writes(self, *, again: bool) -> None:
        model = self._server.expect("GET", "/models/job-0/file").content
        before = len(self._digests)
        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(self._write_until_cut_off, model)
            until(lambda: len(self._digests) > before or writer.done(), 0.01)
            time.sleep(self._chance.uniform(0, 0.3))
            self._kill("The server, among imports and changes of threshold")
            writer.result()
        if again:
            self._server.launch()
            # The first half of a start is spent on imports, when a kill could do no harm.
            time.sleep(self._start_seconds * self._chance.uniform(0.5, 1))
            self._kill("The server, while it starts after a kill")
        self._start_seconds = self._server.start()

    def verify(self) -> None:
        server, tally = self._server, self.tally
        tally.acknowledged, tally.jobs = len(self._digests), len(self._jobs)
        for (name, version), digest in self._digests.items():
            file = server.send("GET", f"/models/{name}/file?version={version}").content
            answer = server.send(
                "POST", "/classify", {"model": name, "version": version, "text": QUESTION}
            )
            tally.lost += hashlib.sha256(file).hexdigest() != digest or answer.status != 200
        for job in map(server.job, self._jobs):
            made = server.send("GET", f"/models/{job['model']}").json.get("versions", [])
            numbers = [each["version"] for each in made]
            tally.sound_jobs += job["status"] == "succeeded" and numbers == [job["version"]]

    def _attempt(self, interruptions: int) -> Any:
        """The job, once it runs after so many interruptions, or has ended."""
        job = self._server.job(self._jobs[-1])
        running = job["status"] == "running" and job["interruptions"] >= interruptions
        return job if running or job["finished_at"] else None

    def _await_training(self) -> None:
        until(lambda: (job := self._server.job(self._jobs[-1]))["stage"] or job["finished_at"])

    def _await_model_file(self) -> Path | None:
        """Watches the folder, since a commit is over sooner than a request could tell of it."""
        self._await_training()
        for turn in count():
            for staged in set(self._data.glob(_STAGED_MODELS)) - self._left_by_kills:
                return staged
            if turn % 200 == 0 and self._server.job(self._jobs[-1])["finished_at"]:
                break
            time.sleep(0.002)
        return None

    def _write_until_cut_off(self, model: bytes) -> None:
        with suppress(ConnectionError, HTTPException):
            while True:
                self._acknowledge(self._server.expect("PUT", "/models/edited/file", model).json)
                change = {"min_confidence": self._chance.random()}
                self._acknowledge(self._server.expect("PATCH", "/models/edited", change).json)

    def _acknowledge(self, version: Any) -> None:
        key = version["name"], version["version"]
        # A number that is given twice means that its first version was lost.
        self.tally.lost += key in self._digests
        self._digests[key] = version["digest"]

    def _restart(self, moment: str) -> None:
        self._kill(moment)
        self._left_by_kills = set(self._data.glob(_STAGED_MODELS))
        self._start_seconds = self._server.start()

    def _kill(self, moment: str) -> None:
        self._server.kill()
        self.tally.kills[moment] += 1

"""Steady classifying, training and editing on replicas, and a record of all that they promised."""

import hashlib
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import httpx

from benchmarks.faults.requests import QUESTION, training
from benchmarks.servers import PATIENCE, until
from tests.service.harness import Server, Worker

_RATE_PER_REPLICA = 50
_WRITE_SECONDS = 0.5


@dataclass
class Event:
    """A request counts towards the event in which it was sent."""

    name: str
    seconds: float = 0.0
    latencies: list[float] = field(default_factory=list)
    failures: int = 0
    writes: Counter[str] = field(default_factory=Counter)


class Run:
    def __init__(self, replicas: list[Server]) -> None:
        self.versions: list[tuple[str, int, str]] = []
        """The name, number and digest of each that was acknowledged."""
        self.promotions: list[float] = []
        self._replicas = replicas
        self._event = self._calm = Event("In between")
        self.events = [self._calm]
        self._jobs: list[str] = []
        # Held while a replica is dead, and while a request to classify is under way on it.
        self._turns = {replica: threading.Lock() for replica in replicas}
        self._dead: Server | None = None
        # Not a replica's own client, which is closed before the kill.
        self._writer = httpx.Client(timeout=PATIENCE, trust_env=False)
        self._counting = threading.Lock()
        self._over = threading.Event()

    @contextmanager
    def under_load(self) -> Iterator[None]:
        for name in "live", "edited":
            self._replicas[0].train(**training(name)).raise_for_status()
        for replica in self._replicas:
            replica.classify(model="live", text=QUESTION).raise_for_status()
        started = time.monotonic()
        with self._writer, ThreadPoolExecutor() as pool:
            tasks = [pool.submit(self._classify, replica) for replica in self._replicas]
            tasks += [pool.submit(self._train), pool.submit(self._edit)]
            try:
                yield
            finally:
                self._over.set()
            self._calm.seconds = time.monotonic() - started - sum(e.seconds for e in self.events)
            for task in tasks:
                task.result()

    def endure(self, name: str, fault: Callable[[], None]) -> None:
        """Cause a fault, and then see a promotion and a rollback through."""
        self._event, started = Event(name), time.monotonic()
        self.events.append(self._event)
        fault()
        self._event.seconds, self._event = time.monotonic() - started, self._calm
        one, other = self._replicas
        # This makes a file that the other replica has yet to fetch.
        change = {"min_confidence": len(self.events) / 100}
        version = self._acknowledge(one.http.patch("/models/live", json=change).raise_for_status())
        self._time_arrival(other, version)
        other.activate("live", 1).raise_for_status()
        self._time_arrival(one, 1)

    def kill_replica(self, replica: Server) -> None:
        with self._turns[replica]:
            self._dead = replica
            _kill_and_replace(replica)
            self._dead = None

    def kill_worker(self, worker: Worker) -> None:
        def holds_a_job() -> bool:
            if worker.said("started") > worker.said("is now"):
                return True
            self._submit(self._replicas[0], f"extra-{len(self._jobs)}")
            return False

        until(holds_a_job, pause=1)
        worker.trainer()
        _kill_and_replace(worker)

    def finished_jobs(self, witness: Server) -> list[Any]:
        def all_finished() -> list[Any] | None:
            jobs = witness.http.get("/jobs?limit=1000").json()["jobs"]
            return jobs if all(job["finished_at"] for job in jobs) else None

        jobs = until(all_finished, pause=0.5)
        for job in jobs:
            made = witness.http.get(f"/models/{job['model']}/versions/{job['version']}")
            if made.is_success:
                self._acknowledge(made)
        return jobs

    def lost_versions(self, witness: Server) -> int:
        lost = 0
        for name, version, digest in self.versions:
            file = witness.http.get(f"/models/{name}/file?version={version}").content
            answer = witness.classify(model=name, version=version, text=QUESTION)
            lost += hashlib.sha256(file).hexdigest() != digest or not answer.is_success
        return lost

    def unsound_jobs(self, witness: Server, jobs: list[Any]) -> int:
        """Each job under load trained a name of its own. One that has vanished counts too."""
        unsound = len(set(self._jobs) - {job["id"] for job in jobs})
        for job in jobs:
            if job["model"] not in ("live", "edited"):
                made = witness.http.get(f"/models/{job['model']}").json().get("versions", [])
                unsound += [each["version"] for each in made] != [job["version"]]
        return unsound

    def _classify(self, replica: Server) -> None:
        while not self._over.wait(1 / _RATE_PER_REPLICA):
            with self._turns[replica]:
                event, started, answered = self._event, time.monotonic(), False
                with suppress(httpx.TransportError):
                    answered = replica.classify(model="live", text=QUESTION).is_success
                seconds = time.monotonic() - started
            with self._counting:
                event.latencies.append(seconds)
                event.failures += not answered

    def _train(self) -> None:
        for number, replica in enumerate(self._living()):
            self._submit(replica, f"job-{number}", wait=3)

    def _edit(self) -> None:
        for number, replica in enumerate(self._living()):
            change = {"min_confidence": number / 1e6}
            if reply := self._write(replica, "PATCH", "/models/edited", change):
                self._acknowledge(reply)

    def _living(self) -> Iterator[Server]:
        """The replicas in turn and at a steady pace, until the run is over."""
        for replica in cycle(self._replicas):
            if replica is not self._dead:
                if self._over.wait(_WRITE_SECONDS):
                    return
                yield replica

    def _submit(self, replica: Server, name: str, wait: float = 0) -> None:
        request = training(name, slow=True)
        if reply := self._write(replica, "POST", f"/train?wait={wait}", request):
            self._jobs.append(reply.json()["id"])

    def _write(self, replica: Server, method: str, path: str, body: Any) -> httpx.Response | None:
        """The reply, if it is a success."""
        event, reply = self._event, None
        with suppress(httpx.TransportError):
            reply = self._writer.request(method, replica.http.base_url.join(path), json=body)
        with self._counting:
            event.writes[str(reply.status_code) if reply else "cut off"] += 1
        return reply if reply and reply.is_success else None

    def _acknowledge(self, reply: httpx.Response) -> int:
        made = reply.json()
        self.versions.append((made["name"], made["version"], made["digest"]))
        return int(made["version"])

    def _time_arrival(self, replica: Server, version: int) -> None:
        started = time.monotonic()
        until(lambda: replica.classify(model="live", text=QUESTION).json()["version"] == version)
        self.promotions.append(time.monotonic() - started)


def _kill_and_replace(process: Server | Worker) -> None:
    """Its successor starts with an empty folder, as in a new container."""
    process.stop(kill=True)
    shutil.rmtree(process.data, ignore_errors=True)
    process.start()

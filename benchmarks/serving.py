"""`/classify` under load, beside scikit-learn behind FastAPI and an empty route."""

import pickle
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import peers
from benchmarks.effort import Effort
from benchmarks.races import duration, spread
from benchmarks.servers import CONNECTIONS, Load, Server, serve
from benchmarks.tables import print_table
from textcat import Corpus

PEER = "scikit-learn behind FastAPI"


@dataclass(frozen=True)
class _Servers:
    ours: Server
    theirs: Server
    bodies: list[dict[str, str]]

    def race(self, repeats: int, seconds: int) -> list[list[Load]]:
        """Each round's load on textcat, on the peer, and on the empty route."""
        routes = (self.ours, "/classify"), (self.theirs, "/classify"), (self.theirs, "/empty")
        rounds = [
            [server.load(path, self.bodies, seconds) for server, path in routes]
            for _ in range(repeats)
        ]
        return [list(loads) for loads in zip(*rounds, strict=True)]


def http(effort: Effort) -> None:
    with _serving(effort) as servers:
        ours, theirs, empty = servers.race(effort.repeats(3), effort.seconds(5))
        busy, throughout = _while_training(servers, effort)

    def row(name: str, loads: list[Load]) -> list[object]:
        ratios = [load.rate / peer.rate for load, peer in zip(loads, theirs, strict=False)]
        return [
            name,
            spread([load.rate for load in loads], ",.0f"),
            "" if loads is theirs else spread(ratios, ".1f"),
            duration(median(load.median for load in loads)),
            duration(median(load.p99 for load in loads)),
        ]

    training = "textcat, while a job trains" + ("" if throughout else " (it ended early)")
    rows = map(row, ["textcat", training, PEER, "An empty route"], [ours, [busy], theirs, empty])
    headings = ["Server", "Requests a second", "Times the peer", "Median", "99th percentile"]
    print_table(f"`/classify`, one worker, {CONNECTIONS} connections", headings, rows)


def _while_training(servers: _Servers, effort: Effort) -> tuple[Load, bool]:
    # `auto` keeps every core busy for longer than the load lasts.
    request = _training("news", effort.load("20ng", "train")) | {"options": {"method": "auto"}}
    server = servers.ours
    job = f"/jobs/{server.ask('/train?wait=0', request)['id']}"
    server.wait_until(lambda: server.ask(job)["status"] != "queued")
    time.sleep(effort.seconds(3))  # until then the job only starts Python and reads its rows
    load = server.load("/classify", servers.bodies, effort.seconds(5))
    return load, server.ask(job)["status"] == "running"


@contextmanager
def _serving(effort: Effort) -> Iterator[_Servers]:
    train, test = effort.load("banking77", "train"), effort.load("banking77", "test")
    with tempfile.TemporaryDirectory() as folder:
        pipeline = Path(folder, "pipeline.pickle")
        pipeline.write_bytes(pickle.dumps(peers.on_words().fit(train.texts, train.labels)))
        with (
            serve(data=Path(folder, "data")) as ours,
            Server(sys.executable, "-m", "benchmarks.peer_server", pipeline) as theirs,
        ):
            job = f"/jobs/{ours.ask('/train', _training('banking', train))['id']}"
            ours.wait_until(lambda: ours.ask(job)["status"] not in ("queued", "running"))
            bodies = [{"model": "banking", "text": text} for text in test.texts]
            ours.ask("/classify", bodies[0])
            yield _Servers(ours, theirs, bodies)


def _training(name: str, corpus: Corpus) -> dict[str, object]:
    rows = zip(corpus.texts, corpus.labels, strict=True)
    return {"name": name, "documents": [{"text": text, "label": label} for text, label in rows]}

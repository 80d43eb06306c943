"""What two replicas and two workers lose to kills, and to outages of their database and store."""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.faults.replicas_run import Event, Run
from benchmarks.tables import print_table, verdict
from tests.service.backends import STORE_VARIABLE, Postgres, Seaweed, fresh_settings
from tests.service.harness import Server, Worker

_LEASE_SECONDS = 5
_PROMOTION_SECONDS = 2
_OUTAGE_SECONDS = 6


def replicas() -> None:
    with ExitStack() as stack:
        database, store = stack.enter_context(Postgres()), stack.enter_context(Seaweed())
        # The caller's own AWS_* variables could name a real store.
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
        ours = store.environment | {STORE_VARIABLE: store.url}
        stack.enter_context(patch.dict(os.environ, inherited | ours, clear=True))
        settings = fresh_settings(database.url) | {"lease_seconds": _LEASE_SECONDS}

        def folder() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory()))

        servers = [Server(folder(), "--no-jobs", **settings) for _ in range(2)]
        workers = [Worker(folder(), **settings) for _ in range(2)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(stack.enter_context, [*servers, *workers]))

        def outage(state: AbstractContextManager[None]) -> None:
            with state:
                time.sleep(_OUTAGE_SECONDS)

        run = Run(servers)
        with run.under_load():
            for number, server in enumerate(servers, 1):
                run.endure(f"Replica {number} is killed", partial(run.kill_replica, server))
            for number, worker in enumerate(workers, 1):
                run.endure(f"Worker {number} is killed in a job", partial(run.kill_worker, worker))
            for name, backend in ("PostgreSQL", database), ("The store", store):
                run.endure(f"{name} is stopped", partial(outage, backend.stopped()))
                run.endure(f"{name} hangs", partial(outage, backend.paused()))
        # A new replica has nothing cached, so all that it shows is in the database and the store.
        with Server(folder(), "--no-jobs", **settings) as witness:
            _print_events(run.events)
            _print_totals(run, witness)


def _print_events(events: list[Event]) -> None:
    print_table(
        "Under load",
        ["Event", "Seconds", "`/classify`", "Failed", "Slowest, ms", "Writes, by status"],
        (
            (
                event.name,
                event.seconds,
                f"{len(event.latencies):,}",
                event.failures,
                f"{max(event.latencies) * 1000:,.0f}",
                ", ".join(f"{status}: {count}" for status, count in sorted(event.writes.items())),
            )
            for event in events
        ),
    )


def _print_totals(run: Run, witness: Server) -> None:
    def none(what: str, count: int) -> tuple[str, int, str]:
        return what, count, verdict(0, not count)

    jobs = run.finished_jobs(witness)
    interruptions = sum(job["interruptions"] for job in jobs)
    slowest = max(run.promotions)
    print_table(
        "In all",
        ["", "Result", "Target"],
        [
            none("Failed `/classify` on a living replica", sum(e.failures for e in run.events)),
            ("Versions acknowledged", len(run.versions), ""),
            none("Of those, lost, changed or not answering", run.lost_versions(witness)),
            ("Jobs", len(jobs), ""),
            (
                "Times that one was taken over",
                interruptions,
                verdict("2 or more", interruptions > 1),
            ),
            none("Jobs that made other than one version", run.unsound_jobs(witness, jobs)),
            ("Promotions and rollbacks", len(run.promotions), ""),
            ("Median seconds to reach the other replica", statistics.median(run.promotions), ""),
            ("Most seconds", slowest, verdict(_PROMOTION_SECONDS, slowest <= _PROMOTION_SECONDS)),
        ],
    )

"""What two replicas and two workers lose to kills, and to outages of their database and store."""

import os
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.faults.replicas_run import Run
from benchmarks.tables import checked, print_list
from tests.service.backends import STORE_VARIABLE, Postgres, Seaweed, fresh_settings
from tests.service.harness import Server, Worker

_LEASE_SECONDS = 5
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
            print_list("Kills and outages", _results(run, witness))


def _results(run: Run, witness: Server) -> Iterator[str]:
    def none(count: int) -> str:
        return checked(count, not count)

    latencies = [seconds for event in run.events for seconds in event.latencies]
    yield (
        f"{none(sum(event.failures for event in run.events))} of {len(latencies):,} `/classify` "
        f"requests to a living replica failed. The slowest took {max(latencies) * 1000:,.0f} ms."
    )
    writes = sum((event.writes for event in run.events), Counter[str]())
    statuses = ", ".join(f"{status} ({count})" for status, count in sorted(writes.items()))
    yield f"Writes by status: {statuses}."
    yield (
        f"{none(run.lost_versions(witness))} of {len(run.versions)} acknowledged versions were "
        "lost, changed or unable to classify."
    )
    jobs = run.finished_jobs(witness)
    takeovers = sum(job["interruptions"] for job in jobs)
    yield (
        f"{none(run.unsound_jobs(witness, jobs))} of {len(jobs)} jobs made other than one version, "
        f"with {checked(takeovers, takeovers > 1)} takeovers."
    )
    yield (
        f"{len(run.promotions)} promotions and rollbacks reached the other replica in a median of "
        f"{statistics.median(run.promotions):.1f} s, and at most {max(run.promotions):.1f} s."
    )

"""Claims jobs one at a time, sees each through in a child process, and prunes the store."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from sqlalchemy import Connection

from textcat.hosting import Progress
from textcat_service.analysis.tasks import ScoringTask, StudyTask
from textcat_service.child import Child, ChildDiedError
from textcat_service.holdings import DiscardedError
from textcat_service.jobs.lease import Lease
from textcat_service.jobs.queue import Claim, JobResult
from textcat_service.jobs.shapes import Kind
from textcat_service.lifecycle.erasure import finish_erasures
from textcat_service.limits import within_memory
from textcat_service.problems import OutageError, ServiceError
from textcat_service.store import Store
from textcat_service.training.tasks import RetrainingTask, TrainingTask

Result = TypeVar("Result")

_POLL_SECONDS = 0.25
_RECOVERY_SECONDS = 2
_PRUNE_SECONDS = 60

_log = logging.getLogger(__name__)


class Task(Protocol[Result]):
    """One kind of job."""

    def work(self) -> Callable[[Progress], Result]:
        """What the child process runs. It may write files to the staging folder."""

    def keep(self, result: Result) -> Callable[[Connection], JobResult]:
        """Store those files, and return what to write in the transaction of the job's success."""


def _training(store: Store, claim: Claim, staging: Path) -> Task[Any]:
    task = RetrainingTask if claim.parameters.get("retrain") else TrainingTask
    return task(store, claim, staging)


_TASKS: dict[Kind, Callable[[Store, Claim, Path], Task[Any]]] = {
    "train": _training,
    "score": ScoringTask,
    "audit": StudyTask,
    "compare": StudyTask,
}


class _AbandonedError(Exception):
    """The worker is stopping, or the job is no longer its own."""


class Worker:
    """Works in background threads for the length of a `with` block."""

    def __init__(self, store: Store, *, runs_jobs: bool = True) -> None:
        """Prepare the threads. Without `runs_jobs`, it only prunes this machine's scratch files."""
        self._store = store
        self._jobs = store.jobs
        self._settings = store.settings
        self._stopping = threading.Event()
        # Pruning has a thread of its own, so that a long job does not let the disk fill.
        steps = [self._work, self._prune] if runs_jobs else [self._prune_scratch]
        self._threads = [
            threading.Thread(target=self._repeat, args=[step], name=step.__name__, daemon=True)
            for step in steps
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, step: Callable[[], float]) -> None:
        """Call `step` until the worker stops, resting for the seconds that it returns."""
        rest = 0.0
        while not self._stopping.wait(rest):
            try:
                rest = step()
            except Exception as error:
                # Any job that it held comes round again when its lease expires.
                _log.warning("The worker will try again. %s", ServiceError.of(error).problem.detail)
                rest = _RECOVERY_SECONDS

    def _prune(self) -> float:
        try:
            self._store.prune()
        finally:
            finish_erasures(self._store)
        return min(_PRUNE_SECONDS, self._settings.keep_unused_seconds)

    def _prune_scratch(self) -> float:
        self._store.prune_scratch()
        return _PRUNE_SECONDS

    def _work(self) -> float:
        if claim := self._jobs.claim():
            self._run(claim)
            return 0
        return _POLL_SECONDS

    def _run(self, claim: Claim) -> None:
        _log.info("Job %s started", claim.id)
        with Lease(self._jobs, claim) as lease:
            try:
                self._perform(claim, lease)
            except Exception as error:
                self._patiently(self._ending(claim, error), lease)
        _log.info("Job %s is now %s", claim.id, self._jobs.get(claim.id).status)

    def _ending(self, claim: Claim, error: Exception) -> Callable[[], None]:
        """Return the call that retries, releases or fails a job that did not succeed.

        Without the lease, that call does nothing.
        """
        match error:
            case ChildDiedError() if not self._stopping.is_set():
                return partial(self._jobs.retry, claim)
            case ChildDiedError() | _AbandonedError() | OutageError() | DiscardedError():
                return partial(self._jobs.release, claim)
        return partial(self._jobs.fail, claim, ServiceError.of(error).problem)

    def _perform(self, claim: Claim, lease: Lease) -> None:
        with self._store.blobs.staging(claim.id) as staging:
            task = self._patiently(partial(_TASKS[claim.kind], self._store, claim, staging), lease)
            work = self._patiently(task.work, lease)
            bounded = partial(within_memory, self._settings.max_job_memory, work)
            with Child(bounded, self._settings, staging) as child:
                while not child.wait():
                    if lease.lost or self._stopping.is_set():
                        raise _AbandonedError
                    lease.stage, lease.progress = child.stage, child.progress
                result = child.result()
            record = self._patiently(partial(task.keep, result), lease)
            self._patiently(partial(self._jobs.succeed, claim, record), lease)

    def _patiently(self, step: Callable[[], Result], lease: Lease) -> Result:
        """Try a step again through an outage, so that the work before it is not lost."""
        # Much later, a blob that awaits its commit could have been pruned.
        deadline = time.monotonic() + self._settings.keep_unused_seconds / 2
        while True:
            try:
                return step()
            except OutageError as error:
                _log.warning("The job waits. %s", error.problem.detail)
                stopping = self._stopping.wait(_RECOVERY_SECONDS)
                if stopping or lease.lost or time.monotonic() > deadline:
                    raise

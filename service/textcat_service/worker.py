"""Claims jobs one at a time, and sees each through in a child process."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from sqlalchemy import Connection

from textcat_service.ceilings import within_memory
from textcat_service.child import Child, ChildDiedError, Progress
from textcat_service.jobs import Claim, Kind, Outcome
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings
from textcat_service.store import Store
from textcat_service.training.task import TrainingTask

Result = TypeVar("Result")

_POLL_SECONDS = 0.25
_RECOVERY_SECONDS = 5
_PRUNE_SECONDS = 60

_log = logging.getLogger(__name__)


class Task(Protocol[Result]):
    """One kind of job."""

    def work(self) -> Callable[[Progress], Result]:
        """What the child process runs. It may write files to the staging folder."""

    def keep(self, result: Result) -> Callable[[Connection], Outcome]:
        """Store those files, and return what to write in the transaction of the job's success."""


_TASKS: dict[Kind, Callable[[Store, Claim, Path], Task[Any]]] = {"train": TrainingTask}


class Worker:
    """Works in a background thread for the length of a `with` block."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._jobs = store.jobs
        self._settings = settings
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="worker", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _loop(self) -> None:
        next_pruning = 0.0
        while not self._stopping.is_set():
            try:
                if time.monotonic() >= next_pruning:
                    next_pruning = time.monotonic() + _PRUNE_SECONDS
                    self._store.prune()
                if claim := self._jobs.claim():
                    self._run(claim)
                else:
                    self._stopping.wait(_POLL_SECONDS)
            except Exception:
                # Any job that it held comes round again when its lease expires.
                _log.exception("The worker failed, and will carry on")
                self._stopping.wait(_RECOVERY_SECONDS)

    def _run(self, claim: Claim) -> None:
        _log.info("Job %s started", claim.id)
        try:
            self._perform(claim)
        except ChildDiedError:
            self._jobs.retry(claim)
        except Exception as error:
            self._jobs.fail(claim, ServiceError.of(error).problem)
        _log.info("Job %s is now %s", claim.id, self._jobs.get(claim.id).status)

    def _perform(self, claim: Claim) -> None:
        with self._store.blobs.staging() as staging:
            task = _TASKS[claim.kind](self._store, claim, staging)
            work = partial(within_memory, self._settings.max_training_memory, task.work())
            with Child(work) as child:
                if not self._supervise(claim, child):
                    return
                result = child.result()
            self._jobs.succeed(claim, task.keep(result))

    def _supervise(self, claim: Claim, child: Child[Any]) -> bool:
        """Renew the lease until the child is done. False if the job is no longer ours."""
        deadline = time.monotonic() + self._settings.max_job_seconds
        while not child.wait(_POLL_SECONDS):
            if self._stopping.is_set():
                self._jobs.release(claim)
                return False
            if time.monotonic() > deadline:
                raise ServiceError.over_limit(
                    422, "The job took too many seconds", self._settings, "max_job_seconds"
                )
            if not self._jobs.renew(claim, child.stage, child.progress):
                return False
        return True

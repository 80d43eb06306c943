"""Renewing a worker's lease on a job, whatever that worker is waiting for."""

import threading
from contextlib import suppress
from typing import Self

from textcat_service.jobs.queue import Claim, JobQueue
from textcat_service.problems import ServiceError

_RENEWAL_SECONDS = 0.25


class Lease:
    """A lease on a job, which a thread renews for the length of a `with` block.

    Each renewal publishes the progress.
    """

    stage: str | None = None
    progress = 0.0
    lost = False
    """The job was cancelled, or taken over."""

    def __init__(self, jobs: JobQueue, claim: Claim) -> None:
        self._jobs = jobs
        self._claim = claim
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="lease", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._thread.join()

    def _keep(self) -> None:
        while not (self.lost or self._over.wait(_RENEWAL_SECONDS)):
            # The work goes on through an outage, after which the job may well be ours still.
            with suppress(ServiceError):
                self.lost = not self._jobs.renew(self._claim, self.stage, self.progress)

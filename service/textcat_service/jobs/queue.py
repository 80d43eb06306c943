"""A durable queue in one table.

    queued ──claim──▶ running ──▶ succeeded, failed or cancelled
       ▲──interrupted────┘

A claim takes a lease, and every later write is conditional on still holding it. So a worker that
was presumed dead, or whose job was cancelled, can change nothing. The queue is not a library's
because a job's success must commit in the same transaction as the version that it made.
"""

import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, get_args

from sqlalchemy import (
    ColumnElement,
    Connection,
    Update,
    delete,
    exists,
    func,
    insert,
    select,
    tuple_,
    update,
)

from textcat_service.database.connection import NOW, Database
from textcat_service.database.schema import jobs
from textcat_service.jobs.shapes import UNFINISHED, Job, JobFilter, JobSummary, Kind, Status
from textcat_service.models.catalog import Version
from textcat_service.problems import Problem, ServiceError
from textcat_service.settings import Settings
from textcat_service.unicode import sendable

_MAX_RETRIES = 3
_NO_LEASE = {"lease": None, "lease_expires_at": None}
_GAVE_UP = ServiceError(
    500,
    f"The job was interrupted {_MAX_RETRIES + 1} times. It may need more memory than the server "
    "has: send fewer documents, set max_terms, or give the server more.",
).problem


@dataclass(frozen=True)
class Claim:
    """A job, as the worker that holds its lease sees it."""

    id: str
    lease: str
    kind: Kind
    model: str | None
    version: int | None
    parameters: dict[str, Any]
    input_digest: str
    version_digest: str | None
    created_at: float


@dataclass(frozen=True)
class JobResult:
    result: dict[str, Any]
    version: int | None = None
    warnings: Sequence[str] = ()
    output_digest: str | None = None


class JobQueue:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def check_room(self) -> None:
        """Raise if the queue is full, so that a request is refused before a long upload."""
        with self._database.reading() as connection:
            self._check_room(connection)

    def submit(
        self,
        connection: Connection,
        kind: Kind,
        model: str | None,
        parameters: dict[str, Any],
        input_digest: str,
        uses: Version | None = None,
    ) -> str:
        """Queue a job. The file of the version that it `uses` is kept until it has finished."""
        self._check_room(connection)
        job_id = uuid.uuid4().hex
        new = insert(jobs).values(
            id=job_id,
            kind=kind,
            status="queued",
            model=model,
            parameters=parameters,
            input_digest=input_digest,
            version=uses and uses.version,
            version_digest=uses and uses.digest,
            progress=0,
            warnings=[],
            interruptions=0,
            created_at=NOW,
        )
        connection.execute(new)
        return job_id

    def get(self, job_id: str) -> Job:
        with self._database.reading() as connection:
            return Job(**_row(connection, job_id))

    def recent(self, wanted: JobFilter) -> list[JobSummary]:
        """Return the jobs that match `wanted`, the newest first."""
        equal = wanted.model_dump(include={"status", "kind", "model"}, exclude_none=True)
        query = select(*(jobs.c[name] for name in JobSummary.model_fields)).filter_by(**equal)
        query = query.order_by(jobs.c.created_at.desc(), jobs.c.id.desc()).limit(wanted.limit)
        with self._database.reading() as connection:
            if wanted.before is not None:
                last = _row(connection, wanted.before)["created_at"], wanted.before
                query = query.where(tuple_(jobs.c.created_at, jobs.c.id) < last)
            return [JobSummary(**row) for row in connection.execute(query).mappings()]

    def output(self, job_id: str) -> tuple[str, str]:
        """The digest and the name of the file that a job made."""
        with self._database.reading() as connection:
            job = _row(connection, job_id)
        if job["kind"] != "score":
            raise ServiceError(
                404, f"Job {job_id} makes no file. GET /jobs/{job_id} has its result."
            )
        if job["output_digest"] is None and job["status"] == "succeeded":
            raise ServiceError(410, f"The file of job {job_id} held an erased text, so it is gone.")
        if job["output_digest"] is None:
            raise ServiceError(409, f"Job {job_id} has no file, as its status is {job['status']}.")
        return job["output_digest"], job["result"]["file"]["name"]

    def census(self) -> dict[tuple[str, str], int]:
        """How many jobs there are of each kind and status, zeros included."""
        counts = dict.fromkeys(product(get_args(Kind), get_args(Status)), 0)
        groups = jobs.c.kind, jobs.c.status
        with self._database.reading() as connection:
            rows = connection.execute(select(*groups, func.count()).group_by(*groups))
            return counts | {(kind, status): count for kind, status, count in rows}

    def claim(self) -> Claim | None:
        """Requeue dead workers' jobs, and claim the oldest that is ready, if any.

        Only one training job of a model runs at a time.
        """
        waiting, other = jobs.alias(), jobs.alias()
        busy = exists().where(other.c.model == waiting.c.model, other.c.status == "running")
        busy = busy.where(other.c.kind == "train", waiting.c.kind == "train")
        ready = select(waiting.c.id).where(waiting.c.status == "queued", ~busy)
        oldest = ready.order_by(waiting.c.created_at).limit(1).scalar_subquery()
        take = (
            update(jobs)
            .where(jobs.c.id == oldest, jobs.c.status == "queued")
            .values(status="running", lease=uuid.uuid4().hex, lease_expires_at=self._expiry())
            .returning(*(jobs.c[name] for name in Claim.__dataclass_fields__))
        )
        # Leases are judged before the wait for the lock: a worker that is itself waiting for it,
        # to commit its job, is then ahead in the line or not yet late.
        with self._database.reading() as connection:
            now = connection.scalar(select(NOW))
            expired = (jobs.c.status == "running") & (jobs.c.lease_expires_at < now)
            if not connection.scalar(select(ready.exists() | exists().where(expired))):
                return None
        with self._database.writing() as connection:
            _interrupt(connection, expired)
            row = connection.execute(take).mappings().first()
        return Claim(**row) if row else None

    def renew(self, claim: Claim, stage: str | None, progress: float) -> bool:
        """Extend the lease and publish the progress. False means that the lease is lost."""
        renewal = update(jobs).where(_held(claim))
        renewal = renewal.values(lease_expires_at=self._expiry(), stage=stage, progress=progress)
        with self._database.touching() as connection:
            return connection.execute(renewal).rowcount == 1

    def succeed(self, claim: Claim, record: Callable[[Connection], JobResult]) -> None:
        """Commit the job's success with whatever `record` writes; without the lease, neither."""
        with self._database.writing() as connection:
            if connection.execute(_finish(_held(claim), "succeeded", progress=1)).rowcount:
                outcome = sendable(vars(record(connection)))
                connection.execute(update(jobs).where(jobs.c.id == claim.id).values(outcome))

    def fail(self, claim: Claim, problem: Problem) -> None:
        with self._database.writing() as connection:
            connection.execute(
                _finish(_held(claim), "failed", error=sendable(problem.model_dump()))
            )

    def retry(self, claim: Claim) -> None:
        """Requeue a job whose process died, unless that keeps happening."""
        with self._database.writing() as connection:
            _interrupt(connection, _held(claim))

    def release(self, claim: Claim) -> None:
        """Requeue a job because its worker is stopping, which is not held against the job."""
        with self._database.writing() as connection:
            connection.execute(_requeue(_held(claim)))

    def cancel(self, job_id: str) -> Job:
        """Cancel a job, and return it.

        Its worker finds the lease gone at the next renewal, and ends the work.
        """
        unfinished = (jobs.c.id == job_id) & jobs.c.status.in_(UNFINISHED)
        with self._database.writing() as connection:
            connection.execute(_finish(unfinished, "cancelled"))
            job = Job(**_row(connection, job_id))
        if job.status != "cancelled":
            raise ServiceError(
                409, f"Job {job.id} has already {job.status}. To delete it, add ?purge=true."
            )
        return job

    def delete_for(self, connection: Connection, model: str) -> tuple[int, set[str]]:
        """Cancel a model's unfinished jobs, and delete those whose results hold texts.

        Return how many were cancelled, and the digests of all its jobs' files.
        """
        own = jobs.c.model == model
        files = _files(connection, own)
        connection.execute(
            delete(jobs).where(own, jobs.c.kind != "train", jobs.c.status == "succeeded")
        )
        cancelled = connection.execute(_finish(own & jobs.c.status.in_(UNFINISHED), "cancelled"))
        return cancelled.rowcount, files

    def restart_retraining(self, connection: Connection, model: str) -> None:
        running = select(jobs.c.id, jobs.c.parameters).filter_by(model=model, status="running")
        ids = [job.id for job in connection.execute(running) if job.parameters.get("retrain")]
        connection.execute(_requeue(jobs.c.id.in_(ids)))

    def withdraw(self, connection: Connection, files: Collection[str], why: Problem) -> list[str]:
        """Fail the unfinished jobs that have one of these files, and take the others' outputs.

        Return the ids of those that were running.
        """
        these = jobs.c.input_digest.in_(files)
        running = list(
            connection.scalars(select(jobs.c.id).where(these, jobs.c.status == "running"))
        )
        unfinished = these & jobs.c.status.in_(UNFINISHED)
        connection.execute(_finish(unfinished, "failed", error=why.model_dump()))
        connection.execute(
            update(jobs).where(jobs.c.output_digest.in_(files)).values(output_digest=None)
        )
        return running

    def delete(self, connection: Connection, job_id: str) -> tuple[Job, set[str]]:
        """Delete a job, which also cancels it. Return it as it ended, and its files' digests."""
        this = jobs.c.id == job_id
        connection.execute(_finish(this & jobs.c.status.in_(UNFINISHED), "cancelled"))
        job, files = Job(**_row(connection, job_id)), _files(connection, this)
        connection.execute(delete(jobs).where(this))
        return job, files

    def audited(self, connection: Connection) -> set[str]:
        """The digests of audits' inputs, whose texts their findings quote."""
        return set(connection.scalars(select(jobs.c.input_digest).filter_by(kind="audit")))

    def prune(self, connection: Connection) -> None:
        """Forget the jobs that finished long ago, with their results."""
        old = jobs.c.finished_at < NOW - self._settings.keep_jobs_seconds
        connection.execute(delete(jobs).where(old))

    def digests(self, connection: Connection) -> set[str]:
        inputs = select(jobs.c.input_digest, jobs.c.version_digest)
        inputs = inputs.where(jobs.c.status.in_(UNFINISHED))
        outputs = select(jobs.c.output_digest).where(jobs.c.output_digest.is_not(None))
        rows = [*connection.execute(inputs), *connection.execute(outputs)]
        return {digest for row in rows for digest in row if digest}

    def _expiry(self) -> ColumnElement[float]:
        return NOW + self._settings.lease_seconds

    def _check_room(self, connection: Connection) -> None:
        queued = connection.execute(select(func.count()).where(jobs.c.status == "queued"))
        if queued.scalar_one() >= self._settings.max_queued_jobs:
            raise ServiceError.over_limit(
                429, "Too many jobs are waiting: try again later", self._settings, "max_queued_jobs"
            )


def _row(connection: Connection, job_id: str) -> dict[str, Any]:
    if row := connection.execute(select(jobs).where(jobs.c.id == job_id)).mappings().first():
        return dict(row)
    raise ServiceError(404, f"There is no job {job_id!r:.80}. GET /jobs lists them.")


def _files(connection: Connection, which: ColumnElement[bool]) -> set[str]:
    rows = connection.execute(select(jobs.c.input_digest, jobs.c.output_digest).where(which))
    return {digest for row in rows for digest in row if digest}


def _held(claim: Claim) -> ColumnElement[bool]:
    return (jobs.c.id == claim.id) & (jobs.c.lease == claim.lease)


def _finish(which: ColumnElement[bool], status: str, **values: Any) -> Update:
    change = update(jobs).where(which)
    return change.values(status=status, stage=None, finished_at=NOW, **_NO_LEASE, **values)


def _requeue(which: ColumnElement[bool], **values: Any) -> Update:
    change = update(jobs).where(which)
    return change.values(status="queued", stage=None, progress=0, **_NO_LEASE, **values)


def _interrupt(connection: Connection, which: ColumnElement[bool]) -> None:
    hopeless = which & (jobs.c.interruptions >= _MAX_RETRIES)
    connection.execute(_finish(hopeless, "failed", error=_GAVE_UP.model_dump()))
    connection.execute(_requeue(which, interruptions=jobs.c.interruptions + 1))

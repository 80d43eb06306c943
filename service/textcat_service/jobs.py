"""A durable queue in one table.

    queued ──claim──▶ running ──▶ succeeded, failed or cancelled
       ▲──interrupted────┘

A claim takes a lease, and every later write is conditional on still holding it. So a worker that
was presumed dead, or whose job was cancelled, can change nothing. The queue is not a library's
because a job's success must commit in the same transaction as the version that it made.
"""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Update, exists, func, insert, select, update

from textcat_service.database.connection import NOW, Database
from textcat_service.database.schema import jobs
from textcat_service.problems import Problem, ServiceError
from textcat_service.settings import Settings

Kind = Literal["train"]

_MAX_RETRIES = 3
_UNFINISHED = ("queued", "running")
_NO_LEASE = {"lease": None, "lease_expires_at": None}
_GAVE_UP = ServiceError(
    500,
    f"The job was interrupted {_MAX_RETRIES + 1} times. It may need more memory than the server "
    "has: send fewer documents, or set max_terms.",
).problem


class Job(BaseModel):
    id: str
    kind: Kind
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    model: str | None
    version: int | None = Field(description="The version that the job made.")
    stage: str | None = Field(description="What a running job is doing.")
    progress: float = Field(description="The share done, from 0 to 1.")
    result: dict[str, Any] | None
    warnings: list[str]
    error: Problem | None
    created_at: datetime
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.status not in _UNFINISHED


@dataclass(frozen=True)
class Claim:
    """A job, as the worker that holds its lease sees it."""

    id: str
    lease: str
    kind: Kind
    model: str
    parameters: dict[str, Any]
    input_digest: str


@dataclass(frozen=True)
class Outcome:
    result: dict[str, Any]
    version: int | None = None
    warnings: Sequence[str] = ()


class JobQueue:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def check_room(self) -> None:
        """Refuse early what `submit` would refuse after a long upload."""
        with self._database.reading() as connection:
            self._check_room(connection)

    def submit(self, kind: Kind, model: str, parameters: dict[str, Any], input_digest: str) -> str:
        job_id = uuid.uuid4().hex
        new = insert(jobs).values(
            id=job_id,
            kind=kind,
            status="queued",
            model=model,
            parameters=parameters,
            input_digest=input_digest,
            progress=0,
            warnings=[],
            interruptions=0,
            created_at=NOW,
        )
        with self._database.writing() as connection:
            self._check_room(connection)
            connection.execute(new)
        return job_id

    def get(self, job_id: str) -> Job:
        with self._database.reading() as connection:
            row = connection.execute(select(jobs).where(jobs.c.id == job_id)).mappings().first()
        if row is None:
            raise ServiceError(404, f"There is no job {job_id!r:.80}.")
        return Job(**row)

    def census(self) -> dict[tuple[str, str], int]:
        """How many jobs there are of each kind and status, zeros included."""
        statuses = get_args(Job.model_fields["status"].annotation)
        counts = dict.fromkeys(product(get_args(Kind), statuses), 0)
        groups = jobs.c.kind, jobs.c.status
        with self._database.reading() as connection:
            rows = connection.execute(select(*groups, func.count()).group_by(*groups))
            return counts | {(kind, status): count for kind, status, count in rows}

    def claim(self) -> Claim | None:
        """Take the oldest job whose model is not busy, after requeueing those of dead workers."""
        waiting, other = jobs.alias(), jobs.alias()
        busy = exists().where(other.c.model == waiting.c.model, other.c.status == "running")
        ready = select(waiting.c.id).where(waiting.c.status == "queued", ~busy)
        oldest = ready.order_by(waiting.c.created_at).limit(1).scalar_subquery()
        take = (
            update(jobs)
            .where(jobs.c.id == oldest, jobs.c.status == "queued")
            .values(status="running", lease=uuid.uuid4().hex, lease_expires_at=self._expiry())
            .returning(*(jobs.c[name] for name in Claim.__dataclass_fields__))
        )
        with self._database.writing() as connection:
            _interrupt(connection, (jobs.c.status == "running") & (jobs.c.lease_expires_at < NOW))
            row = connection.execute(take).mappings().first()
        return Claim(**row) if row else None

    def renew(self, claim: Claim, stage: str | None, progress: float) -> bool:
        """Extend the lease and publish the progress. False means that the lease is lost."""
        renewal = update(jobs).where(_held(claim))
        renewal = renewal.values(lease_expires_at=self._expiry(), stage=stage, progress=progress)
        with self._database.writing() as connection:
            return connection.execute(renewal).rowcount == 1

    def succeed(self, claim: Claim, record: Callable[[Connection], Outcome]) -> None:
        """Commit the job's success with whatever `record` writes; without the lease, neither."""
        with self._database.writing() as connection:
            if connection.execute(_finish(_held(claim), "succeeded", progress=1)).rowcount:
                outcome = vars(record(connection))
                connection.execute(update(jobs).where(jobs.c.id == claim.id).values(outcome))

    def fail(self, claim: Claim, problem: Problem) -> None:
        with self._database.writing() as connection:
            connection.execute(_finish(_held(claim), "failed", error=problem.model_dump()))

    def retry(self, claim: Claim) -> None:
        """Requeue a job whose process died, unless that keeps happening."""
        with self._database.writing() as connection:
            _interrupt(connection, _held(claim))

    def release(self, claim: Claim) -> None:
        """Requeue a job because its worker is stopping, which is not held against the job."""
        with self._database.writing() as connection:
            connection.execute(_requeue(_held(claim)))

    def cancel_for(self, connection: Connection, model: str) -> int:
        """Cancel a model's unfinished jobs, and return how many it had."""
        unfinished = (jobs.c.model == model) & jobs.c.status.in_(_UNFINISHED)
        return connection.execute(_finish(unfinished, "cancelled")).rowcount

    def digests(self, connection: Connection) -> set[str]:
        needed = select(jobs.c.input_digest).where(jobs.c.status.in_(_UNFINISHED))
        return set(connection.scalars(needed))

    def _expiry(self) -> ColumnElement[float]:
        return NOW + self._settings.lease_seconds

    def _check_room(self, connection: Connection) -> None:
        queued = connection.execute(select(func.count()).where(jobs.c.status == "queued"))
        if queued.scalar_one() >= self._settings.max_queued_jobs:
            raise ServiceError.over_limit(
                429, "Too many jobs are waiting: try again later", self._settings, "max_queued_jobs"
            )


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

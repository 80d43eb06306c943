"""/jobs: list, follow and cancel; and the wait that every route which makes a job offers."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from textcat_service.jobs.shapes import Job, JobFilter, JobSummary
from textcat_service.problems import OutageError, ServiceError
from textcat_service.retries import Attempt
from textcat_service.routes.downloads import FILE_REPLY, download
from textcat_service.service import Service
from textcat_service.store import Store

_POLL_SECONDS = 0.1

Wait = Annotated[
    float, Query(ge=0, le=3600, description="How many seconds to wait for the job to finish.")
]
UNFINISHED_REPLY: dict[int | str, dict[str, Any]] = {
    202: {"model": Job, "description": "The job goes on. Follow it at `Location`."}
}


async def _attempt(
    request: Request,
    idempotency_key: Annotated[
        str | None,
        Header(
            min_length=1,
            max_length=255,
            description="A request that repeats an earlier one's key makes nothing new.",
        ),
    ] = None,
) -> Attempt:
    what = (
        request.method,
        request.scope["route"].path,
        request.path_params,
        request.query_params.get("version"),
    )
    return Attempt(idempotency_key).with_content(what)


ThisAttempt = Annotated[Attempt, Depends(_attempt)]

router = APIRouter(tags=["jobs"])


class JobList(BaseModel):
    jobs: list[JobSummary]


@router.get("/jobs")
def list_jobs(request: Request, wanted: Annotated[JobFilter, Query()]) -> JobList:
    """The newest jobs first, without their results."""
    return JobList(jobs=Service.of(request).require_store().jobs.recent(wanted))


@router.get("/jobs/{id}")
async def get_job(request: Request, id: str) -> Job:
    """A job's progress, and in the end its result or its error."""
    service = Service.of(request)
    job = await run_in_threadpool(service.require_store().jobs.get, id)
    if job.kind == "train" and job.version is not None:
        service.models.expire()
    return job


@router.delete("/jobs/{id}")
async def cancel_job(
    request: Request,
    id: str,
    purge: Annotated[
        bool, Query(description="Also delete the job, its result and its files.")
    ] = False,
) -> Job:
    """Cancel a job. Without `purge`, one that has already succeeded or failed answers 409."""
    service = Service.of(request)
    store = service.require_store()
    return await service.run_slow(store.delete_job if purge else store.jobs.cancel, id)


@router.get("/jobs/{id}/file", response_class=Response, responses=FILE_REPLY)
def get_job_file(request: Request, id: str) -> Response:
    """The file that a scoring job made."""
    store = Service.of(request).require_store()
    return download(store.blobs, *store.jobs.output(id))


async def check_room(store: Store, attempt: Attempt) -> None:
    """Refuse a job before its upload if the queue is full, unless it may have been made already."""
    if attempt.key is None:
        await run_in_threadpool(store.jobs.check_room)


async def await_job(request: Request, response: Response, job_id: str, seconds: float) -> Job:
    """Reply 201 if the job succeeds in time, 202 if it goes on, and its error if it fails."""
    location = f"{request.scope.get('root_path', '')}/jobs/{job_id}"
    job = await _follow(request, job_id, time.monotonic() + seconds)
    if job is None:
        raise OutageError(f"The job is queued, but the database is now down. Follow {location}.")
    if job.error:
        raise ServiceError(job.error.status, job.error.detail)
    if job.status == "cancelled":
        raise ServiceError(409, f"Job {job.id} was cancelled before it finished.")
    response.status_code = 201 if job.finished else 202
    response.headers["Location"] = location
    return job


async def _follow(request: Request, job_id: str, deadline: float) -> Job | None:
    """Poll a job until it ends or the wait is over, and return it as last seen.

    The job outlives an outage, so the polling does too.
    """
    service, job = Service.of(request), None
    while True:
        # Any process may run the job, so only the database knows when it ends.
        with suppress(OutageError):
            job = await get_job(request, job_id)
        over = time.monotonic() >= deadline or service.stopping
        if (job and job.finished) or over or await request.is_disconnected():
            return job
        await asyncio.sleep(_POLL_SECONDS)

"""POST /train: stream the request to disk, and make a job of it."""

from functools import partial

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from textcat_service.jobs.shapes import Job, Kind
from textcat_service.routes.jobs import UNFINISHED_REPLY, Wait, await_job
from textcat_service.routes.uploads import documents_body, received_documents
from textcat_service.service import Service
from textcat_service.training.intake import admit
from textcat_service.training.requests import (
    DocumentsForm,
    DocumentsRequest,
    TrainForm,
    TrainRequest,
)
from textcat_service.training.tasks import queue_dataset

router = APIRouter(tags=["train"])


@router.post(
    "/train",
    status_code=201,
    responses=UNFINISHED_REPLY,
    openapi_extra=documents_body(TrainRequest, TrainForm),
)
async def train(request: Request, response: Response, wait: Wait = 30) -> Job:
    """Train a new version of a model, from JSON documents or from an uploaded file."""
    job_id = await queue_request(request, "train", TrainRequest, TrainForm)
    return await await_job(request, response, job_id, wait)


async def queue_request(
    request: Request, kind: Kind, json: type[DocumentsRequest], form: type[DocumentsForm]
) -> str:
    """Make a job of a request's labelled documents, and return its id."""
    store = Service.of(request).require_store()
    await run_in_threadpool(store.jobs.check_room)
    async with received_documents(request, json, form) as submission:
        write = partial(admit, submission, settings=store.settings)
        return await run_in_threadpool(queue_dataset, kind, store, write)

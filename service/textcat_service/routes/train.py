"""POST /train: stream the request to disk, and make a job of it."""

from fastapi import APIRouter, Request, Response

from textcat_service.jobs.shapes import Job, Kind
from textcat_service.retries import Attempt
from textcat_service.routes.jobs import UNFINISHED_REPLY, ThisAttempt, Wait, await_job, check_room
from textcat_service.routes.uploads import documents_body, received_documents
from textcat_service.service import Service
from textcat_service.training.requests import (
    DocumentsForm,
    DocumentsRequest,
    TrainForm,
    TrainRequest,
)
from textcat_service.training.tasks import queue_documents

router = APIRouter(tags=["train"])


@router.post(
    "/train",
    status_code=201,
    responses=UNFINISHED_REPLY,
    openapi_extra=documents_body(TrainRequest, TrainForm),
)
async def train(request: Request, response: Response, attempt: ThisAttempt, wait: Wait = 30) -> Job:
    """Train a new version of a model, from JSON documents or from an uploaded file."""
    job_id = await queue_request(request, attempt, "train", TrainRequest, TrainForm)
    return await await_job(request, response, job_id, wait)


async def queue_request(
    request: Request,
    attempt: Attempt,
    kind: Kind,
    json: type[DocumentsRequest],
    form: type[DocumentsForm],
) -> str:
    """Make a job of a request's labelled documents, and return its id."""
    service = Service.of(request)
    store = service.require_store()
    await check_room(store, attempt)
    async with received_documents(request, json, form) as submission:
        return await service.run_slow(queue_documents, kind, store, attempt, submission)

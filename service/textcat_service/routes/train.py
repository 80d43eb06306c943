"""POST /train: stream the request to disk, and make a job of it."""

import shutil
from pathlib import Path

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from textcat_service.jobs import Job
from textcat_service.problems import ServiceError
from textcat_service.routes.bodies import limited, request_body
from textcat_service.routes.jobs import UNFINISHED_REPLY, Wait, await_job
from textcat_service.service import Service
from textcat_service.training.intake import FormSubmission, JsonSubmission, Submission, Upload
from textcat_service.training.requests import TrainForm, TrainRequest
from textcat_service.training.task import queue_training

_FORM = "multipart/form-data"
_FILE_FIELDS = ("file", "validation")
_REPEATED_FIELDS = ("text", "label")

router = APIRouter(tags=["train"])


@router.post(
    "/train",
    status_code=201,
    responses=UNFINISHED_REPLY,
    openapi_extra=request_body({"application/json": TrainRequest, _FORM: TrainForm}),
)
async def train(request: Request, response: Response, wait: Wait = 30) -> Job:
    """Train a new version of a model, from JSON documents or from an uploaded file."""
    service = Service.of(request)
    store = service.require_store()
    await run_in_threadpool(store.jobs.check_room)
    with store.blobs.staging() as staging:
        submission = await _receive(limited(request, service.settings, "max_upload_bytes"), staging)
        job_id = await run_in_threadpool(queue_training, store, service.settings, submission)
    return await await_job(request, response, job_id, wait)


async def _receive(request: Request, staging: Path) -> Submission:
    if request.headers.get("content-type", "").lower().startswith(_FORM):
        async with request.form(max_files=len(_FILE_FIELDS), max_fields=100) as form:
            return await run_in_threadpool(_stage_form, form, staging)
    body = staging / "body"
    with body.open("wb") as file:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
    return JsonSubmission(body)


def _stage_form(form: FormData, staging: Path) -> FormSubmission:
    fields = _fields(form)
    file, validation = (_stage_file(form, field, staging) for field in _FILE_FIELDS)
    if file is None:
        raise ServiceError(422, "file: attach the documents, as in curl -F file=@tickets.csv.")
    return FormSubmission(fields, file, validation)


def _fields(form: FormData) -> TrainForm:
    fields: dict[str, object] = {}
    for name in form:
        # Browsers send the fields that were left blank.
        values = [value for value in form.getlist(name) if value != ""]
        if len(values) > 1 and name not in _REPEATED_FIELDS:
            raise ServiceError(422, f"{name:.80}: give it only once.")
        if name in _FILE_FIELDS or not values:
            continue
        if any(isinstance(value, UploadFile) for value in values):
            raise ServiceError(422, f"{name:.80}: only file and validation take a file.")
        fields[name] = values if name in _REPEATED_FIELDS else values[0]
    try:
        return TrainForm.model_validate(fields)
    except ValidationError as failure:
        raise ServiceError.invalid(failure.errors()) from None


def _stage_file(form: FormData, field: str, staging: Path) -> Upload | None:
    part = form.get(field)
    if not part:
        return None
    if isinstance(part, str):
        raise ServiceError(422, f"{field}: attach a file, as in curl -F {field}=@tickets.csv.")
    if not part.filename and not part.size:
        return None
    path = staging / field
    with path.open("wb") as file:
        shutil.copyfileobj(part.file, file)
    return Upload(path, (part.filename or field)[:200])

"""Bodies that may be large. They stream to a staging folder, deleted when the `with` block ends."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar, get_origin

from fastapi import Request
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from textcat.hosting import listing
from textcat_service.problems import ServiceError
from textcat_service.routes.bodies import limited, request_body
from textcat_service.service import Service
from textcat_service.training.intake import FormSubmission, JsonSubmission, Submission, Upload
from textcat_service.training.requests import (
    DocumentsForm,
    DocumentsRequest,
    FileForm,
    RetrainRequest,
)

Form = TypeVar("Form", bound=FileForm)

FORM = "multipart/form-data"


def documents_body(json: type[DocumentsRequest], form: type[DocumentsForm]) -> dict[str, Any]:
    return request_body({"application/json": json, FORM: form})


def extended_documents_body(
    json: type[DocumentsRequest], form: type[DocumentsForm]
) -> dict[str, Any]:
    """For a route that took plain documents in 0.1.0, whose generated clients name those shapes."""
    body, extended = documents_body(DocumentsRequest, DocumentsForm), documents_body(json, form)
    for media_type, plain in body["requestBody"]["content"].items():
        other = extended["requestBody"]["content"][media_type]["schema"]
        if other != plain["schema"]:
            plain["schema"] = {"anyOf": [other, plain["schema"]]}
    return body


@asynccontextmanager
async def received_documents(
    request: Request, json: type[DocumentsRequest | RetrainRequest], form: type[DocumentsForm]
) -> AsyncIterator[Submission]:
    if is_form(request):
        async with received_form(request, form) as (fields, files):
            names = "file", "validation", "descriptions", "unlabelled"
            file, validation, descriptions, unlabelled = map(files.get, names)
            yield FormSubmission(fields, file, validation, descriptions, unlabelled)
    else:
        async with received_bytes(request) as body:
            yield JsonSubmission(json, body)


@asynccontextmanager
async def received_bytes(request: Request) -> AsyncIterator[Path]:
    service = Service.of(request)
    with service.require_store().blobs.staging() as staging:
        with (staging / "body").open("wb") as file:
            async for chunk in limited(
                request, service.settings, "max_upload_bytes", service.uploads
            ).stream():
                await run_in_threadpool(file.write, chunk)
        yield staging / "body"


@asynccontextmanager
async def received_form(
    request: Request, shape: type[Form]
) -> AsyncIterator[tuple[Form, dict[str, Upload]]]:
    """A form's fields, and its files by field. Only `descriptions` can stand in for `file`."""
    service = Service.of(request)
    request = limited(request, service.settings, "max_upload_bytes", service.uploads)
    with service.require_store().blobs.staging() as staging:
        async with request.form(max_files=4, max_fields=100) as form:
            fields = _fields(form, shape)
            files = {
                field: upload
                for field in shape.file_fields
                if (upload := await run_in_threadpool(_stage_file, form, field, staging))
            }
        if "file" in shape.file_fields and not files.keys() & {"file", "descriptions"}:
            raise ServiceError(422, "file: attach one, as in curl -F file=@tickets.csv.")
        yield fields, files


def is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith(FORM)


def _fields(form: FormData, shape: type[Form]) -> Form:
    lists = [name for name, of in shape.model_fields.items() if get_origin(of.annotation) is list]
    fields: dict[str, object] = {}
    for name in form:
        # Browsers send the fields that were left blank.
        values = [value for value in form.getlist(name) if value != ""]
        if len(values) > 1 and name not in lists:
            raise ServiceError(422, f"{name:.80}: give it only once.")
        if name in shape.file_fields or not values:
            continue
        if any(isinstance(value, UploadFile) for value in values):
            takers = listing(shape.file_fields, conjunction="and")
            raise ServiceError(422, f"{name:.80}: only {takers} can be a file.")
        fields[name] = values if name in lists else values[0]
    try:
        return shape.model_validate(fields)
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

"""Routes that work on documents and make no version."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from textcat_service.analysis import tasks
from textcat_service.analysis.preview import Preview, preview
from textcat_service.analysis.requests import (
    AuditForm,
    AuditRequest,
    CompareForm,
    CompareRequest,
    EvaluateForm,
    EvaluateRequest,
    PreviewForm,
    ScoreForm,
)
from textcat_service.analysis.work import Evaluation
from textcat_service.jobs.shapes import Job
from textcat_service.routes.bodies import request_body
from textcat_service.routes.jobs import UNFINISHED_REPLY, ThisAttempt, Wait, await_job, check_room
from textcat_service.routes.train import queue_request
from textcat_service.routes.uploads import (
    FORM,
    documents_body,
    extended_documents_body,
    received_documents,
    received_form,
)
from textcat_service.routes.versions import ChosenVersion
from textcat_service.service import Service
from textcat_service.training.requests import DocumentsForm, DocumentsRequest

_PLAIN = DocumentsRequest, DocumentsForm
_PREVIEW = DocumentsRequest, PreviewForm
_AUDIT = AuditRequest, AuditForm
_COMPARE = CompareRequest, CompareForm
_EVALUATE = EvaluateRequest, EvaluateForm

BODIES = (*_PLAIN, *_EVALUATE, *_AUDIT, *_COMPARE, PreviewForm, ScoreForm)

router = APIRouter(tags=["analysis"])


@router.post("/preview", openapi_extra=extended_documents_body(*_PREVIEW))
async def preview_documents(request: Request) -> Preview:
    """How a file is read: its columns, its first rows, its labels and any warnings."""
    async with received_documents(request, *_PREVIEW) as submission:
        return await Service.of(request).run_slow(preview, submission, Service.of(request).settings)


@router.post(
    "/audit", status_code=201, responses=UNFINISHED_REPLY, openapi_extra=documents_body(*_AUDIT)
)
async def audit(request: Request, response: Response, attempt: ThisAttempt, wait: Wait = 30) -> Job:
    """Find duplicates, conflicting labels and labels that are probably wrong."""
    return await await_job(
        request, response, await queue_request(request, attempt, "audit", *_AUDIT), wait
    )


@router.post(
    "/compare", status_code=201, responses=UNFINISHED_REPLY, openapi_extra=documents_body(*_COMPARE)
)
async def compare(
    request: Request, response: Response, attempt: ThisAttempt, wait: Wait = 30
) -> Job:
    """Cross-validate methods side by side."""
    job_id = await queue_request(request, attempt, "compare", *_COMPARE)
    return await await_job(request, response, job_id, wait)


@router.post("/models/{name}/evaluate", openapi_extra=extended_documents_body(*_EVALUATE))
async def evaluate(request: Request, name: str, version: ChosenVersion = None) -> Evaluation:
    """Measure a version on labelled documents, and judge it against another or by minimums."""
    store = Service.of(request).require_store()
    chosen = await run_in_threadpool(store.registry.find, name, version)
    async with received_documents(request, *_EVALUATE) as submission:
        return await Service.of(request).run_slow(tasks.evaluate, store, chosen, submission)


@router.post(
    "/models/{name}/score",
    status_code=201,
    responses=UNFINISHED_REPLY,
    openapi_extra=request_body({FORM: ScoreForm}),
)
async def score(
    request: Request,
    response: Response,
    attempt: ThisAttempt,
    name: str,
    version: ChosenVersion = None,
    wait: Wait = 30,
) -> Job:
    """Add a prediction to every row of a file. GET /jobs/{id}/file then gives it back."""
    store = Service.of(request).require_store()
    chosen = await run_in_threadpool(store.registry.find, name, version)
    await check_room(store, attempt)
    async with received_form(request, ScoreForm) as (form, files):
        job_id = await Service.of(request).run_slow(
            tasks.queue_scoring, store, attempt, chosen, form, files["file"]
        )
    return await await_job(request, response, job_id, wait)

"""A model's stored examples, and retraining on them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor

from textcat_service.analysis.requests import OutputFormat
from textcat_service.jobs.shapes import Job
from textcat_service.lifecycle import corrections, pending
from textcat_service.lifecycle.corrections import ExamplePage, Receipt
from textcat_service.lifecycle.erasure import erase
from textcat_service.lifecycle.pending import Pending, Renaming
from textcat_service.models.examples import Role
from textcat_service.problems import parse_json
from textcat_service.routes.bodies import content, read_body, request_body
from textcat_service.routes.downloads import FILE_CONTENT, download_file
from textcat_service.routes.jobs import UNFINISHED_REPLY, ThisAttempt, Wait, await_job
from textcat_service.routes.uploads import (
    FORM,
    extended_documents_body,
    received_documents,
)
from textcat_service.service import Service
from textcat_service.training.requests import (
    ExamplesForm,
    ExamplesRequest,
    RetrainForm,
    RetrainRequest,
)
from textcat_service.training.tasks import queue_retraining

BODIES = ExamplesRequest, ExamplesForm, RetrainRequest, RetrainForm, Renaming


class _Anything(PathConvertor):
    regex = "(?s:.*)"  # An id may hold a slash, and also a line break.


register_url_convertor("anything", _Anything())

router = APIRouter(prefix="/models/{name}", tags=["life cycle"])


class Selection(BaseModel):
    role: Role | None = None
    after: int = Field(0, ge=0, lt=2**53, description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=1000)
    format: OutputFormat | None = Field(None, description="Export them all as a file instead.")


@router.post("/examples", openapi_extra=extended_documents_body(ExamplesRequest, ExamplesForm))
async def post_examples(request: Request, name: str) -> Receipt:
    """Store examples for the next retraining. Each replaces by id or, without one, by text."""
    store = Service.of(request).require_store()
    async with received_documents(request, ExamplesRequest, ExamplesForm) as submission:
        return await Service.of(request).run_slow(corrections.post, store, name, submission)


@router.get(
    "/examples",
    response_model=ExamplePage,
    responses={200: {"description": "A page, or the file.", **FILE_CONTENT}},
)
async def list_examples(
    request: Request, name: str, wanted: Annotated[Selection, Query()]
) -> ExamplePage | Response:
    """A model's stored examples, the oldest first: a page of them, or a file of them all."""
    store = Service.of(request).require_store()
    if wanted.format is None:
        return await run_in_threadpool(
            corrections.page, store, name, wanted.role, wanted.after, wanted.limit
        )
    file = await Service.of(request).run_slow(
        corrections.export, store, name, wanted.role, wanted.format
    )
    return download_file(file, f"{name}-examples.{wanted.format}")


@router.delete("/examples/{id:anything}", status_code=204)
async def erase_example(request: Request, name: str, id: str) -> None:
    """Erase an example, the model's other copies of its text, and what jobs have kept of it."""
    service = Service.of(request)
    await service.run_slow(erase, service.require_store(), name, id)


@router.get("/pending")
def get_pending(request: Request, name: str) -> Pending:
    """The renames and the posted examples that await a retraining."""
    return pending.pending(Service.of(request).require_store(), name)


@router.post("/renamings", openapi_extra=request_body({"application/json": Renaming}))
async def add_renaming(request: Request, name: str) -> Pending:
    """Let a rename wait, until a version that has made it is promoted. A name in use merges."""
    service = Service.of(request)
    store = service.require_store()
    renaming = parse_json(Renaming, await read_body(request, service))
    return await service.run_slow(pending.rename, store, name, renaming)


@router.delete("/renamings")
async def undo_renaming(
    request: Request, name: str, label: Annotated[str, Query(description="Its present name.")]
) -> Pending:
    """Discard a label's waiting rename."""
    service = Service.of(request)
    return await service.run_slow(pending.undo_renaming, service.require_store(), name, label)


@router.post(
    "/retrain",
    status_code=201,
    responses=UNFINISHED_REPLY,
    openapi_extra={"requestBody": content({"application/json": RetrainRequest, FORM: RetrainForm})},
)
async def retrain(
    request: Request, response: Response, attempt: ThisAttempt, name: str, wait: Wait = 30
) -> Job:
    """Train a new version on the stored examples. By default it is promoted if it is not worse."""
    store = Service.of(request).require_store()
    async with received_documents(request, RetrainRequest, RetrainForm) as submission:
        job_id = await Service.of(request).run_slow(
            queue_retraining, store, attempt, name, submission
        )
    return await await_job(request, response, job_id, wait)

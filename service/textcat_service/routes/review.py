"""Routes that find the texts which most deserve a person's look."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from textcat_service.analysis import tasks
from textcat_service.analysis.requests import UncertainForm
from textcat_service.analysis.work import Uncertain
from textcat_service.jobs.shapes import Job
from textcat_service.lifecycle import review
from textcat_service.routes.bodies import request_body
from textcat_service.routes.jobs import UNFINISHED_REPLY, ThisAttempt, Wait, await_job, check_room
from textcat_service.routes.uploads import FORM, received_form
from textcat_service.routes.versions import ChosenVersion
from textcat_service.service import Service

BODIES = (UncertainForm,)

router = APIRouter(prefix="/models/{name}", tags=["review"])


@router.get("/confusion")
async def get_confusion_cell(
    request: Request,
    name: str,
    label: Annotated[str, Query(description="The true label.")],
    guess: Annotated[str, Query(description="What it was taken for.")],
    version: ChosenVersion = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> review.Cell:
    """The stored examples behind one cell of the report's `confusion`."""
    service = Service.of(request)
    store = service.require_store()
    loaded = await service.models.get(name, version)
    return await Service.of(request).run_slow(
        review.cell, store, name, loaded.model, label, guess, limit
    )


@router.post("/audit", status_code=201, responses=UNFINISHED_REPLY)
async def audit_examples(
    request: Request, response: Response, attempt: ThisAttempt, name: str, wait: Wait = 30
) -> Job:
    """Find the stored examples whose labels are probably wrong, as /audit does for a file."""
    store = Service.of(request).require_store()
    await check_room(store, attempt)
    job_id = await Service.of(request).run_slow(review.queue_audit, store, attempt, name)
    return await await_job(request, response, job_id, wait)


@router.post("/uncertain", openapi_extra=request_body({FORM: UncertainForm}))
async def find_uncertain(request: Request, name: str, version: ChosenVersion = None) -> Uncertain:
    """The texts of an unlabelled file that a version is least sure of. Nothing is stored."""
    store = Service.of(request).require_store()
    chosen = await run_in_threadpool(store.registry.find, name, version)
    async with received_form(request, UncertainForm) as (form, files):
        return await Service.of(request).run_slow(
            tasks.find_uncertain, store, chosen, form, files["file"]
        )

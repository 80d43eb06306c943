"""Routes for unlabelled texts: which to label next, and which topics they have."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from textcat_service.analysis import labelling
from textcat_service.analysis.labelling import Discovery, PoolPage, Result, Suggestions, Work
from textcat_service.analysis.requests import (
    DiscoverForm,
    DiscoverRequest,
    SuggestForm,
    SuggestRequest,
)
from textcat_service.problems import parse_json
from textcat_service.routes.bodies import content, read_body, request_body
from textcat_service.routes.uploads import FORM, received_form
from textcat_service.routes.versions import ChosenVersion
from textcat_service.service import Service

BODIES = SuggestRequest, SuggestForm, DiscoverRequest, DiscoverForm

router = APIRouter(tags=["without labels"])


@router.post("/suggest", openapi_extra=request_body({FORM: SuggestForm}))
async def suggest_in_file(request: Request) -> Suggestions:
    """The texts of a file to label first, before there is a model. Nothing is stored."""
    service = Service.of(request)
    async with received_form(request, SuggestForm) as (form, files):
        asked = SuggestRequest(n=form.n, random=form.random, seed=form.seed)
        work = partial(labelling.suggest, asked)
        return await service.run_slow(
            labelling.on_upload, service.require_store(), form, files, work
        )


@router.post("/discover", openapi_extra=request_body({FORM: DiscoverForm}))
async def discover_in_file(request: Request) -> Discovery:
    """The topics of a file's texts, as categories to begin with. Nothing is stored."""
    service = Service.of(request)
    async with received_form(request, DiscoverForm) as (form, files):
        work = partial(labelling.discover, DiscoverRequest(n=form.n))
        return await service.run_slow(
            labelling.on_upload, service.require_store(), form, files, work
        )


@router.get("/models/{name}/unlabelled")
async def list_unlabelled(
    request: Request,
    name: str,
    after: Annotated[int, Query(ge=0, lt=2**53, description="The previous page's `next`.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> PoolPage:
    """A page of the model's pool. DELETE /models/{name}/examples/{id} erases a text from it."""
    store = Service.of(request).require_store()
    return await run_in_threadpool(labelling.page, store, name, after, limit)


@router.post(
    "/models/{name}/suggest",
    openapi_extra={"requestBody": content({"application/json": SuggestRequest})},
)
async def suggest(request: Request, name: str, version: ChosenVersion = None) -> Suggestions:
    """The texts of the model's pool that are most worth labelling. None is a stored example."""
    asked = parse_json(SuggestRequest, await read_body(request, Service.of(request)) or b"{}")
    return await _on_stored_pool(request, name, version, partial(labelling.suggest, asked))


@router.post(
    "/models/{name}/discover",
    openapi_extra={"requestBody": content({"application/json": DiscoverRequest})},
)
async def discover(request: Request, name: str, version: ChosenVersion = None) -> Discovery:
    """The topics of the model's pool, first those that its labels cover least."""
    asked = parse_json(DiscoverRequest, await read_body(request, Service.of(request)) or b"{}")
    return await _on_stored_pool(request, name, version, partial(labelling.discover, asked))


async def _on_stored_pool(
    request: Request, name: str, version: int | None, work: Work[Result]
) -> Result:
    service = Service.of(request)
    store = service.require_store()
    chosen = await run_in_threadpool(store.registry.find, name, version)
    return await service.run_slow(labelling.on_stored_pool, store, chosen, work)

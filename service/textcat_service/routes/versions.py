"""A model's versions: inspect, delete, promote, adjust, export and import."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from textcat.hosting import DecisionOptions
from textcat_service.lifecycle.revisions import change_decision, import_file
from textcat_service.models.catalog import VersionDetails
from textcat_service.problems import ServiceError, parse_json
from textcat_service.routes.bodies import read_body, request_body
from textcat_service.routes.downloads import FILE_CONTENT, FILE_REPLY, download
from textcat_service.routes.jobs import ThisAttempt
from textcat_service.routes.uploads import is_form, received_bytes, received_form
from textcat_service.service import Service
from textcat_service.training.requests import FileForm, Name

Number = Annotated[int, Path(ge=1, lt=2**31)]
ChosenVersion = Annotated[
    int | None, Query(ge=1, lt=2**31, description="By default the active one.")
]

router = APIRouter(prefix="/models/{name}", tags=["versions"])


class Activation(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    version: int = Field(ge=1, lt=2**31)


class _Changes(BaseModel):
    """The engine checks these, so that a mistake gets the same advice as anywhere else."""

    model_config = ConfigDict(extra="allow")


BODIES = Activation, DecisionOptions


@router.get("/versions/{version}")
def get_version(request: Request, name: str, version: Number) -> VersionDetails:
    """One version, with its options and its report."""
    return Service.of(request).catalog.version_details(name, version)


@router.delete("/versions/{version}", status_code=204)
async def delete_version(request: Request, name: str, version: Number) -> None:
    """Delete a version other than the active one. Its number is never used again."""
    service = Service.of(request)
    await service.run_slow(service.require_store().delete_version, name, version)
    service.models.expire()


@router.put("/active", openapi_extra=request_body({"application/json": Activation}))
async def activate_version(request: Request, name: str) -> VersionDetails:
    """Promote a version, or roll back to one."""
    service = Service.of(request)
    store = service.require_store()
    body = parse_json(Activation, await read_body(request, service))
    active = await service.run_slow(store.activate, name, body.version)
    service.models.expire()
    return active


@router.patch("", openapi_extra=request_body({"application/json": DecisionOptions}))
async def change_model(
    request: Request,
    attempt: ThisAttempt,
    name: str,
    version: ChosenVersion = None,
    activate: bool = True,
) -> VersionDetails:
    """Copy a version with other decision options, and make the copy active. Nothing is trained."""
    service = Service.of(request)
    store = service.require_store()
    body = parse_json(_Changes, await read_body(request, service))
    options = body.model_extra or {}
    if not options or not options.keys() <= DecisionOptions.model_fields.keys():
        names = ", ".join(DecisionOptions.model_fields)
        raise ServiceError(422, f"Give one or more of {names}. Other options take a new training.")
    active = await service.run_slow(
        change_decision, store, attempt, name, options, version, activate
    )
    service.models.expire()
    return active


@router.get("/file", response_class=Response, responses=FILE_REPLY)
def export_model(request: Request, name: str, version: ChosenVersion = None) -> Response:
    """A version's model file, as `textcat.load` reads it."""
    store = Service.of(request).require_store()
    chosen = store.registry.find(name, version)
    return download(store.blobs, chosen.digest, f"{name}.textcat")


@router.put(
    "/file", status_code=201, openapi_extra={"requestBody": {"required": True, **FILE_CONTENT}}
)
async def import_model(
    request: Request, attempt: ThisAttempt, name: Name, activate: bool = True
) -> VersionDetails:
    """Add a model file as a new version. It is the whole body, or a form's `file`."""
    service = Service.of(request)
    add = partial(import_file, service.require_store(), attempt, name, activate=activate)
    if is_form(request):
        async with received_form(request, FileForm) as (_, files):
            added = await service.run_slow(add, files["file"].path)
    else:
        async with received_bytes(request) as body:
            added = await service.run_slow(add, body)
    service.models.expire()
    return added

"""/models: list, inspect and delete."""

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from textcat_service.catalog import ModelDetails, ModelSummary
from textcat_service.service import Service

router = APIRouter(tags=["models"])


class ModelList(BaseModel):
    models: list[ModelSummary]


@router.get("/models")
def list_models(request: Request) -> ModelList:
    """Every model, by name."""
    return ModelList(models=Service.of(request).catalog.summaries())


@router.get("/models/{name}")
def get_model(request: Request, name: str) -> ModelDetails:
    """A model's options, its report and its versions."""
    return Service.of(request).catalog.details(name)


@router.delete("/models/{name}", status_code=204)
async def delete_model(request: Request, name: str) -> None:
    """Delete every version of a model and its stored examples, and cancel its jobs."""
    service = Service.of(request)
    await run_in_threadpool(service.require_store().delete_model, name)
    service.models.expire()

"""/models: list, inspect and delete."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from textcat_service.models.catalog import ModelDetails, ModelSummary
from textcat_service.monitoring.drift import Drift
from textcat_service.service import Service

router = APIRouter(tags=["models"])


class ModelList(BaseModel):
    models: list[ModelSummary]


class LiveModel(ModelDetails):
    drift: Drift | None = Field(description="Null on a server of model files, which keeps nothing.")
    unlabelled: int = Field(0, description="How many texts its pool has.")


@router.get("/models")
def list_models(request: Request) -> ModelList:
    """Every model, by name."""
    return ModelList(models=Service.of(request).catalog.summaries())


@router.get("/models/{name}")
def get_model(request: Request, name: str) -> LiveModel:
    """A model's options, its report and its versions, and its recent traffic beside training."""
    service = Service.of(request)
    details = service.catalog.details(name)
    if not (store := service.store):
        return LiveModel(**dict(details), drift=None)
    return LiveModel(
        **dict(details), drift=store.drift_of(details), unlabelled=store.count_unlabelled(name)
    )


@router.delete("/models/{name}", status_code=204)
async def delete_model(request: Request, name: str) -> None:
    """Delete a model's versions, examples, scored files and audits, and cancel its jobs."""
    service = Service.of(request)
    await service.run_slow(service.require_store().delete_model, name)
    service.models.expire()

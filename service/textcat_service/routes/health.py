"""Probes for whatever runs the service. They need no key."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from textcat_service.problems import ServiceError
from textcat_service.service import Service

router = APIRouter(prefix="/health", tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/live", openapi_extra={"security": []})
async def live() -> Health:
    """The process answers."""
    return Health()


@router.get("/ready", openapi_extra={"security": []})
def ready(request: Request) -> Health:
    """The active models are loaded, and the database answers."""
    service = Service.of(request)
    if not service.models.warm:
        raise ServiceError(503, "The models are still loading.")
    if service.store:
        service.store.check()
    return Health()

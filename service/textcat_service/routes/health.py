"""Probes for whatever runs the service. They need no key."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from textcat_service.service import Service

router = APIRouter(prefix="/health", tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/live")
async def live() -> Health:
    """The process answers."""
    return Health()


@router.get("/ready")
async def ready(request: Request) -> Health:
    """The active models are loaded, an embedded database answers, and no stop has begun."""
    await Service.of(request).check_ready()
    return Health()

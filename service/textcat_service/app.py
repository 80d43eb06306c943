"""The ASGI application: routes, middleware and their OpenAPI description."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic.json_schema import models_json_schema
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.types import ASGIApp

from textcat_service.middleware import Access, Problems, Shortcut, problem_response
from textcat_service.problems import MEDIA_TYPE, Problem
from textcat_service.routes import (
    analysis,
    classify,
    health,
    jobs,
    lifecycle,
    models,
    train,
    versions,
)
from textcat_service.routes.bodies import SCHEMA_REFERENCE, content
from textcat_service.service import Service
from textcat_service.training.requests import TrainForm, TrainRequest

_UNSEEN_BY_FASTAPI = (
    classify.ClassifyRequest,
    TrainRequest,
    TrainForm,
    Problem,
    *analysis.BODIES,
    *versions.BODIES,
    *lifecycle.BODIES,
)


def create_app(service: Service) -> ASGIApp:
    problem = {"description": "An RFC 9457 problem detail.", **content({MEDIA_TYPE: Problem})}
    app = FastAPI(
        title="textcat",
        summary="Train text classifiers, and classify with them.",
        version=version("textcat-engine"),
        redoc_url=None,
        lifespan=_lifespan,
        responses={"4XX": problem, "5XX": problem},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([HTTPException, RequestValidationError], problem_response),
        middleware=[
            Middleware(Problems),
            Middleware(Access, api_key=service.settings.api_key),
        ],
    )
    app.state.service = service
    for resource in (classify, train, models, versions, lifecycle, analysis, jobs, health):
        app.include_router(resource.router)
    _complete_description(app, keyed=service.settings.api_key is not None)
    return Shortcut(app, "/classify", classify.classify)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # In the background, so that the liveness probe is answered while kernels compile.
    warming = asyncio.create_task(app.state.service.models.warm_up())
    yield
    warming.cancel()


def _complete_description(app: FastAPI, *, keyed: bool) -> None:
    """Add what FastAPI cannot infer to the description that it has cached."""
    description = app.openapi()
    _, schemas = models_json_schema(
        [(shape, "validation") for shape in _UNSEEN_BY_FASTAPI], ref_template=SCHEMA_REFERENCE
    )
    description["components"]["schemas"] |= schemas["$defs"]
    if keyed:
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"key": []}]

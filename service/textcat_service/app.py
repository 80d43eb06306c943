"""The ASGI application: routes, middleware and their OpenAPI description."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from pydantic.json_schema import models_json_schema
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.types import ASGIApp

from textcat_service.lifespan import lifespan
from textcat_service.middleware.access import OPEN, Access
from textcat_service.middleware.proxy import Prefixed
from textcat_service.middleware.shortcut import Shortcut
from textcat_service.middleware.supervision import Supervision, problem_response
from textcat_service.problems import MEDIA_TYPE, ClientProblem, Problem
from textcat_service.routes import (
    analysis,
    classify,
    console,
    health,
    jobs,
    labelling,
    lifecycle,
    metrics,
    models,
    options,
    review,
    train,
    versions,
)
from textcat_service.routes.bodies import SCHEMA_REFERENCE, failures
from textcat_service.routes.protocols import hugging_face, open_inference
from textcat_service.routes.protocols.tensors import InferenceRequest
from textcat_service.service import Service
from textcat_service.training.requests import TrainForm, TrainRequest

_RESOURCES = (
    classify,
    train,
    options,
    models,
    versions,
    lifecycle,
    labelling,
    review,
    analysis,
    jobs,
    hugging_face,
    open_inference,
    health,
    metrics,
    console,
)
_UNSEEN_BY_FASTAPI = (
    classify.ClassifyRequest,
    hugging_face.HuggingFaceRequest,
    InferenceRequest,
    TrainRequest,
    TrainForm,
    Problem,
    ClientProblem,
    *analysis.BODIES,
    *versions.BODIES,
    *lifecycle.BODIES,
    *review.BODIES,
    *labelling.BODIES,
)


def create_app(service: Service) -> ASGIApp:
    settings = service.settings
    app = FastAPIOffline(
        title="textcat",
        summary="Train text classifiers, and classify with them.",
        version=version("textcat-engine"),
        redoc_url=None,
        static_url="/docs/assets",
        # By default the page sends its own address to an online validator.
        swagger_ui_parameters={"validatorUrl": None},
        # Behind a proxy, a redirect would name the wrong host.
        redirect_slashes=False,
        lifespan=lifespan,
        responses=failures(MEDIA_TYPE, Problem),
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([HTTPException, RequestValidationError], problem_response),
        middleware=[Middleware(Supervision, service.metrics), Middleware(Access, settings)],
    )
    app.state.service = service
    for resource in _RESOURCES:
        app.include_router(resource.router)
    _complete_description(app, keyed=settings.keyed)
    served = Shortcut(app, "/classify", classify.classify)
    prefix = settings.root_path.rstrip("/")
    return Prefixed(served, prefix) if prefix else served


def _complete_description(app: FastAPI, *, keyed: bool) -> None:
    """Add what FastAPI cannot infer to the description that it has cached."""
    description = app.openapi()
    _, schemas = models_json_schema(
        [(shape, "validation") for shape in _UNSEEN_BY_FASTAPI], ref_template=SCHEMA_REFERENCE
    )
    description["components"]["schemas"] |= schemas["$defs"]
    if keyed:
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in description["paths"].items():
            for method, operation in operations.items():
                is_open = OPEN.fullmatch(f"{method.upper()} {path}")
                operation["security"] = [] if is_open else [{"key": []}]

"""/v2: the Open Inference Protocol, as KServe, Seldon and Triton speak it."""

from functools import partial
from importlib import metadata
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from textcat import Prediction
from textcat_service.logs import request_id
from textcat_service.models.cache import Loaded
from textcat_service.problems import ClientProblem, ServiceError, parse_json
from textcat_service.routes.answers import Count, Manner, answer
from textcat_service.routes.bodies import failures, read_compressed_body, request_body
from textcat_service.routes.protocols import tensors
from textcat_service.routes.protocols.tensors import (
    InferenceReply,
    InferenceRequest,
    Output,
    Tensor,
)
from textcat_service.service import Service

_MODEL = "/v2/models/{name}"
_VERSION = "/v2/models/{name}/versions/{version}"
_BODY = request_body({"application/json": InferenceRequest})

router = APIRouter(tags=["other clients"], responses=failures("application/json", ClientProblem))


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ServerHealth(BaseModel):
    live: bool
    ready: bool


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[Tensor]
    outputs: list[Tensor]


class ModelHealth(BaseModel):
    name: str
    ready: bool


async def _load(request: Request, name: str, version: Count | None = None) -> Loaded:
    return await Service.of(request).models.get(name, version)


Chosen = Annotated[Loaded, Depends(_load)]


@router.get("/v2")
@router.get("/v2/", include_in_schema=False)
def v2_server() -> ServerMetadata:
    """The server's name and release."""
    return ServerMetadata(name="textcat", version=metadata.version("textcat-engine"), extensions=[])


@router.get("/v2/health/live")
async def v2_live(request: Request) -> ServerHealth:
    """The process answers. Only `/v2/health/ready` also asks an embedded database."""
    service = Service.of(request)
    return ServerHealth(live=True, ready=service.models.warm and not service.stopping)


@router.get("/v2/health/ready")
async def v2_ready(request: Request) -> ServerHealth:
    """As `/health/ready`."""
    await Service.of(request).check_ready()
    return ServerHealth(live=True, ready=True)


@router.get(_MODEL)
@router.get(_VERSION, name="v2_version")
async def v2_model(request: Request, loaded: Chosen) -> ModelMetadata:
    """A model's versions and tensors."""
    details = await run_in_threadpool(Service.of(request).catalog.details, loaded.version.name)
    outputs = tensors.outputs(has_probabilities=loaded.has_probabilities)
    return ModelMetadata(
        name=details.name,
        versions=[str(each.version) for each in details.versions],
        platform="textcat",
        inputs=[Tensor(name="text", datatype="BYTES", shape=[-1])],
        outputs=[
            Tensor(name=name, datatype=each.datatype, shape=[-1]) for name, each in outputs.items()
        ],
    )


@router.get(f"{_MODEL}/ready")
@router.get(f"{_VERSION}/ready", name="v2_version_ready")
async def v2_model_ready(loaded: Chosen) -> ModelHealth:
    """Loads the model if need be, and fails as classifying would."""
    return ModelHealth(name=loaded.version.name, ready=True)


@router.post(f"{_MODEL}/infer", response_model=InferenceReply, openapi_extra=_BODY)
@router.post(
    f"{_VERSION}/infer", response_model=InferenceReply, openapi_extra=_BODY, name="v2_version_infer"
)
async def v2_infer(
    request: Request,
    loaded: Chosen,
    inference_header_content_length: Annotated[
        int | None, Header(ge=0, description="Where the JSON ends, if binary data follows it.")
    ] = None,
) -> Response:
    """Classify one tensor of texts."""
    service = Service.of(request)
    body = await read_compressed_body(request, service)
    json_length = inference_header_content_length or len(body)
    query = parse_json(InferenceRequest, body[:json_length])
    texts = query.inputs[0].texts(body[json_length:], service.settings.max_classify_texts)
    identity = request_id.get() if query.id is None else query.id
    render = partial(_render, identity, _requested(query, loaded))
    return await answer(request, loaded, texts, query.parameters or Manner(), render)


def _requested(query: InferenceRequest, loaded: Loaded) -> dict[str, Output]:
    offered = tensors.outputs(has_probabilities=loaded.has_probabilities)
    try:
        return {each.name: offered[each.name] for each in query.outputs or ()} or offered
    except KeyError as error:
        raise ServiceError(
            422, f"outputs: there is no {error.args[0]!r:.80}. Choose from {', '.join(offered)}."
        ) from None


def _render(
    identity: str | None, outputs: dict[str, Output], loaded: Loaded, predictions: list[Prediction]
) -> bytes:
    filled = [
        tensors.OutputTensor(
            name=name, datatype=datatype, shape=[len(predictions)], data=list(map(of, predictions))
        )
        for name, (datatype, of) in outputs.items()
    ]
    name, version = loaded.version.name, str(loaded.version.version)
    return to_json(
        InferenceReply(model_name=name, model_version=version, id=identity or "", outputs=filled)
    )

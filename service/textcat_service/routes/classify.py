"""POST /classify, the hot path: pydantic-core parses and serialises, and FastAPI only describes."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict, Field, TypeAdapter

from textcat import Prediction
from textcat_service.models.cache import Loaded
from textcat_service.problems import ServiceError, parse_json
from textcat_service.routes.answers import Count, Manner, Texts, answer
from textcat_service.routes.bodies import read_body, request_body
from textcat_service.service import Service
from textcat_service.training.requests import FieldValues

router = APIRouter(tags=["classify"])


class ClassifyRequest(Manner):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"model": "tickets", "text": "where is my parcel?"}]},
    )

    model: str | None = Field(None, description="Optional where the server has a default.")
    version: Count | None = Field(None, description="By default the active one.")
    text: str | None = None
    texts: Texts | None = None
    fields: FieldValues | Annotated[list[FieldValues | None], Field(fail_fast=True)] | None = Field(
        None, description="An object beside `text`, or a list of them beside `texts`."
    )
    trial: bool = Field(False, description="Leaves the answers out of the drift and the metrics.")


@dataclass(slots=True)
class Classification:
    model: str
    version: int
    predictions: list[Prediction]


_CLASSIFICATION = TypeAdapter(Classification).serializer


@router.post(
    "/classify",
    response_model=Classification,
    openapi_extra=request_body({"application/json": ClassifyRequest}),
)
async def classify(request: Request) -> Response:
    """Classify one `text` or many `texts`. The predictions come in the same order."""
    service = Service.of(request)
    body = await read_body(request, service)
    query = parse_json(ClassifyRequest, body)
    texts = _texts(query)
    name = service.default_model if query.model is None else query.model
    if name is None:
        raise ServiceError(422, "model: say which one should answer. GET /models lists them.")
    loaded = await service.models.get(name, query.version)
    return await answer(
        request,
        loaded,
        texts,
        query,
        _render,
        fields=_fields(query, len(texts)),
        counted=not query.trial,
    )


def _texts(query: ClassifyRequest) -> list[str]:
    if query.text is not None and query.texts is None:
        return [query.text]
    if query.texts is not None and query.text is None:
        return query.texts
    raise ServiceError(422, "The request: give either text or texts.")


def _fields(query: ClassifyRequest, texts: int) -> list[FieldValues | None] | None:
    fields: list[FieldValues | None] | None
    fields = [query.fields] if isinstance(query.fields, dict) else query.fields
    if fields is not None and len(fields) != texts:
        raise ServiceError(
            422, f"fields: give a list with an object for each of the {texts:,} texts."
        )
    return fields


def _render(loaded: Loaded, predictions: list[Prediction]) -> bytes:
    version = loaded.version
    return _CLASSIFICATION.to_json(Classification(version.name, version.version, predictions))

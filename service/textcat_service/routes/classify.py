"""POST /classify, the hot path: pydantic-core parses and serialises, and FastAPI only describes."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from starlette.concurrency import run_in_threadpool

from textcat.prediction import Prediction
from textcat_service.model_cache import Loaded
from textcat_service.problems import ServiceError, parse_json
from textcat_service.routes.bodies import read_body, request_body
from textcat_service.service import Service
from textcat_service.settings import Settings

# Up to here a linear model answers in less time than the hop to a thread takes.
_QUICK_BYTES = 4000
_QUICK_RANKED_LABELS = 50

Count = Annotated[int, Field(ge=1, lt=2**31)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]

router = APIRouter(tags=["classify"])


class ClassifyRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        json_schema_extra={"examples": [{"model": "tickets", "text": "where is my parcel?"}]},
    )

    model: str | None = Field(None, description="Optional where the server has a default.")
    version: Count | None = Field(None, description="By default the active one.")
    text: str | None = None
    texts: Annotated[list[str], Field(fail_fast=True)] | None = None
    top_k: Count = Field(3, description="How many labels each ranking has.")
    explain: bool = False
    min_confidence: Share | dict[str, Share] | None = Field(
        None, description="Overrides the model's threshold: one number, or one per label."
    )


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
    settings = service.settings
    body = await read_body(request, settings, "max_classify_bytes")
    query = parse_json(ClassifyRequest, body)
    texts = _texts(query, settings)
    name = service.default_model if query.model is None else query.model
    if name is None:
        raise ServiceError(422, "model: say which one should answer. GET /models lists them.")
    loaded = await service.models.get(name, query.version)

    ranked = len(texts) * min(query.top_k, len(loaded.model.labels))
    if ranked > settings.max_ranked_labels:
        what = f"The reply would rank {ranked:,} labels: lower top_k, or send fewer texts"
        raise ServiceError.over_limit(422, what, settings, "max_ranked_labels")
    small = len(body) <= _QUICK_BYTES and ranked <= _QUICK_RANKED_LABELS
    if small and loaded.model.is_linear and not query.explain:
        reply = _answer(loaded, texts, query)
    else:
        reply = await run_in_threadpool(_answer, loaded, texts, query)
    return Response(reply, media_type="application/json")


def _texts(query: ClassifyRequest, settings: Settings) -> list[str]:
    if query.text is not None and query.texts is None:
        texts = [query.text]
    elif query.texts is not None and query.text is None:
        texts = query.texts
    else:
        raise ServiceError(422, "The request: give either text or texts.")
    if len(texts) > settings.max_classify_texts:
        what = f"The request has {len(texts):,} texts"
        raise ServiceError.over_limit(422, what, settings, "max_classify_texts")
    for index, text in enumerate(texts):
        if len(text) > settings.max_text_characters:
            what = f"The text at {index} has {len(text):,} characters"
            raise ServiceError.over_limit(422, what, settings, "max_text_characters")
    return texts


def _answer(loaded: Loaded, texts: list[str], query: ClassifyRequest) -> bytes:
    model, version = loaded.model, loaded.version
    top_k, explain, threshold = query.top_k, query.explain, query.min_confidence
    if len(texts) == 1:  # spared the cutting of a batch into chunks
        only = model.classify(texts[0], top_k=top_k, explain=explain, min_confidence=threshold)
        predictions = [only]
    else:
        predictions = model.classify_many(
            texts, top_k=top_k, explain=explain, min_confidence=threshold
        )
    return _CLASSIFICATION.to_json(Classification(version.name, version.version, predictions))

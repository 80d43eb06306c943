"""Answering texts within the limits, for every protocol that asks."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

from anyio import to_thread
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from textcat import Prediction
from textcat.hosting import is_quick
from textcat_service.budget import SMALL
from textcat_service.models.cache import Loaded
from textcat_service.problems import ServiceError
from textcat_service.service import Service
from textcat_service.settings import Settings

# Up to here a linear model answers in less time than the hop to a thread takes.
_QUICK_CHARACTERS = 4000
_QUICK_RANKED_LABELS = 50
# What a reply takes for each label that it ranks, and for each character that it explains.
_BYTES_PER_RANKED_LABEL, _BYTES_PER_EXPLAINED = 80, 16
_PIECE = 1 << 20

Count = Annotated[int, Field(ge=1, lt=2**31)]
Threshold = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Texts = Annotated[list[str], Field(fail_fast=True)]
Render = Callable[[Loaded, list[Prediction]], bytes]


class Manner(BaseModel):
    """How to answer."""

    model_config = ConfigDict(strict=True)

    top_k: Count = Field(3, description="How many labels each ranking has.")
    explain: bool = False
    min_confidence: Threshold | dict[str, Threshold] | None = Field(
        None, description="Overrides the model's threshold: one number, or one per label."
    )
    within: list[str | int] | None = Field(
        None, description="Choose only among these labels or, with a hierarchy, those below them."
    )


async def answer(
    request: Request,
    loaded: Loaded,
    texts: list[str],
    manner: Manner,
    render: Render,
    *,
    fields: list[Any] | None = None,
    counted: bool = True,
) -> Response:
    """Classify and count. `render` makes the reply, off the event loop if there is much to do."""
    service = Service.of(request)
    ranked = len(texts) * min(manner.top_k, len(loaded.labels))
    characters = _check_limits(texts, ranked, service.settings)
    small = characters <= _QUICK_CHARACTERS and ranked <= _QUICK_RANKED_LABELS
    if small and is_quick(loaded.model) and not manner.explain:
        predictions, reply = _work(loaded, texts, fields, manner, render)
    else:
        size = _BYTES_PER_RANKED_LABEL * ranked + _BYTES_PER_EXPLAINED * characters * manner.explain
        if size > SMALL:
            await service.replies.take(request.scope, size)
        predictions, reply = await to_thread.run_sync(
            _work, loaded, texts, fields, manner, render, limiter=service.classifying_threads
        )
    if counted:
        service.metrics.count_predictions(loaded, predictions)
    if len(reply) <= _PIECE:
        return Response(reply, media_type="application/json")
    # In pieces, since the server would buffer one whole for a slow client, outside any budget.
    headers = {"Content-Length": str(len(reply))}
    return StreamingResponse(_pieces(reply), headers=headers, media_type="application/json")


async def _pieces(reply: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(reply), _PIECE):
        yield reply[start : start + _PIECE]


def _check_limits(texts: list[str], ranked: int, settings: Settings) -> int:
    """Raise if a request is over a limit. Return how many characters its texts have."""
    if len(texts) > settings.max_classify_texts:
        what = f"The request has {len(texts):,} texts"
        raise ServiceError.over_limit(422, what, settings, "max_classify_texts")
    characters = 0
    for index, text in enumerate(texts):
        if len(text) > settings.max_text_characters:
            what = f"The text at {index} has {len(text):,} characters"
            raise ServiceError.over_limit(422, what, settings, "max_text_characters")
        characters += len(text)
    if ranked > settings.max_ranked_labels:
        what = f"The reply would rank {ranked:,} labels: lower top_k, or send fewer texts"
        raise ServiceError.over_limit(422, what, settings, "max_ranked_labels")
    return characters


def _work(
    loaded: Loaded, texts: list[str], fields: list[Any] | None, manner: Manner, render: Render
) -> tuple[list[Prediction], bytes]:
    model = loaded.model
    top_k, explain, threshold = manner.top_k, manner.explain, manner.min_confidence
    if len(texts) == 1:  # spared the cutting of a batch into chunks
        only = model.classify(
            texts[0],
            fields=fields[0] if fields else None,
            within=manner.within,
            top_k=top_k,
            explain=explain,
            min_confidence=threshold,
        )
        predictions = [only]
    else:
        predictions = model.classify_many(
            texts,
            fields=fields,
            within=manner.within,
            top_k=top_k,
            explain=explain,
            min_confidence=threshold,
        )
    return predictions, render(loaded, predictions)

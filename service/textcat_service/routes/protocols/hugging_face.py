"""POST /models/{name}/hf: text classification as Hugging Face's clients ask for it."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from textcat import Prediction
from textcat.hosting import RankedLabel
from textcat_service.models.cache import Loaded
from textcat_service.problems import ClientProblem, parse_json
from textcat_service.routes.answers import Count, Manner, Texts, answer
from textcat_service.routes.bodies import failures, read_body, request_body
from textcat_service.service import Service

router = APIRouter(tags=["other clients"], responses=failures("application/json", ClientProblem))


class HuggingFaceParameters(BaseModel):
    model_config = ConfigDict(strict=True)

    top_k: Count | None = Field(None, description="By default every label.")
    function_to_apply: Literal["sigmoid", "softmax", "none"] | None = Field(
        None, description="`none` gives raw scores, and the others the model's own probabilities."
    )


class HuggingFaceRequest(BaseModel):
    model_config = ConfigDict(strict=True)

    inputs: str | Texts
    parameters: HuggingFaceParameters | None = None


@dataclass(slots=True)
class LabelScore:
    label: str
    score: float


@router.post(
    "/models/{name}/hf",
    response_model=list[list[LabelScore]],
    openapi_extra=request_body({"application/json": HuggingFaceRequest}),
)
async def classify_for_hugging_face(
    request: Request, name: str, version: Count | None = None
) -> Response:
    """Each text's best labels with their scores. This shape has no way to abstain."""
    service = Service.of(request)
    body = await read_body(request, service)
    query = parse_json(HuggingFaceRequest, body)
    parameters = query.parameters or HuggingFaceParameters()
    loaded = await service.models.get(name, version)
    texts = [query.inputs] if isinstance(query.inputs, str) else query.inputs
    manner = Manner(top_k=parameters.top_k or len(loaded.labels))
    render = partial(_render, parameters.function_to_apply == "none")
    return await answer(request, loaded, texts, manner, render)


def _render(raw: bool, _loaded: Loaded, predictions: list[Prediction]) -> bytes:
    def scored(ranked: RankedLabel) -> LabelScore:
        score = ranked.raw_score if raw or ranked.probability is None else ranked.probability
        return LabelScore(str(ranked.label), score)

    return to_json([list(map(scored, prediction.ranking)) for prediction in predictions])

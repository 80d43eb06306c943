"""The Open Inference Protocol's messages, and texts and predictions as its tensors."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from textcat import Prediction
from textcat_service.problems import ServiceError
from textcat_service.routes.answers import Manner, Texts

_LENGTH_BYTES = 4


class Tensor(BaseModel):
    name: str
    datatype: str
    shape: list[int]


class OutputTensor(Tensor):
    data: list[Any]


class InputParameters(BaseModel):
    binary_data_size: int | None = Field(None, ge=0, lt=2**31)


class InputTensor(BaseModel):
    model_config = ConfigDict(strict=True)

    name: str
    datatype: Literal["BYTES"]
    shape: Annotated[
        list[Annotated[int, Field(ge=-1, lt=2**31)]], Field(min_length=1, max_length=2)
    ]
    data: Texts | Annotated[list[Texts], Field(fail_fast=True)] = []
    parameters: InputParameters | None = None

    def texts(self, binary: bytes, most: int) -> list[str]:
        """Return the texts, from `data` or from the bytes after the JSON.

        Of those bytes it reads at most one text more than `most`.
        """
        if self.parameters and self.parameters.binary_data_size:
            texts = _unpack(binary[: self.parameters.binary_data_size], most + 1)
        else:
            rows = ([row] if isinstance(row, str) else row for row in self.data)
            texts = [text for row in rows for text in row]
        fits = self.shape[1:] in ([], [1]) and math.prod(self.shape) in (len(texts), -1)
        if not fits and len(texts) <= most:
            raise ServiceError(
                422, f"inputs[0].shape: give [{len(texts)}] or [{len(texts)}, 1] for these texts."
            )
        return texts


class RequestedOutput(BaseModel):
    name: str


class InferenceRequest(BaseModel):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={
            "examples": [
                {"inputs": [{"name": "text", "datatype": "BYTES", "shape": [1], "data": ["hello"]}]}
            ]
        },
    )

    id: str | None = None
    inputs: Annotated[list[InputTensor], Field(min_length=1, max_length=1)]
    outputs: Annotated[list[RequestedOutput], Field(fail_fast=True)] | None = None
    parameters: Manner | None = None


class InferenceReply(BaseModel):
    model_name: str
    model_version: str
    id: str
    outputs: list[OutputTensor]


class Output(NamedTuple):
    datatype: str
    of: Callable[[Prediction], object]


_OUTPUTS = {
    "label": Output("BYTES", lambda each: "" if each.label is None else str(each.label)),
    "confidence": Output("FP64", lambda each: each.confidence),
    "abstained": Output("BOOL", lambda each: each.abstained),
    "unknown_words": Output("FP64", lambda each: each.unknown_words),
    "prediction": Output("BYTES", lambda each: to_json(each).decode()),
}


def outputs(*, has_probabilities: bool) -> dict[str, Output]:
    """Return the output tensors that a model offers, by name.

    A tensor cannot hold null, so a model without probabilities has no `confidence`.
    """
    return {
        name: each for name, each in _OUTPUTS.items() if has_probabilities or name != "confidence"
    }


def _unpack(binary: bytes, most: int) -> list[str]:
    """Return up to `most` texts, each packed as a four-byte little-endian length and its UTF-8."""
    texts: list[str] = []
    end = 0
    while end < len(binary) and len(texts) < most:
        start = end + _LENGTH_BYTES
        end = start + int.from_bytes(binary[end:start], "little")
        if end > len(binary):
            raise ServiceError(422, f"inputs[0]: the text at {len(texts)} is cut short.")
        try:
            texts.append(binary[start:end].decode())
        except UnicodeDecodeError:
            raise ServiceError(422, f"inputs[0]: the text at {len(texts)} is not UTF-8.") from None
    return texts

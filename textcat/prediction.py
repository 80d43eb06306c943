"""What a model answers for one text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from textcat.corpus import Label, RowId
from textcat.display.blocks import Block, Displayable

Reason = Literal["low_confidence", "no_known_terms"]


@dataclass(slots=True)
class RankedLabel:
    label: Label
    probability: float | None
    raw_score: float


@dataclass(slots=True)
class TermWeight:
    """A word or phrase, and what all its occurrences added to the best label's score."""

    text: str
    start: int
    end: int
    weight: float


@dataclass(slots=True)
class Neighbor:
    id: RowId
    label: Label | list[Label]
    similarity: float


@dataclass(slots=True)
class Boundary:
    """Why the best label rather than its nearest rival. The weights sum to the lead."""

    rival: Label
    distance: float | None
    """How far the text's vector is from where the two tie. None past 300 labels."""
    terms: list[TermWeight]
    intercept: float
    encoder: float | None = None


@dataclass(slots=True)
class Explanation:
    """Where there is an intercept, it, the terms and the encoder sum to the best label's score."""

    terms: list[TermWeight]
    neighbors: list[Neighbor]
    intercept: float | None = None
    boundary: Boundary | None = None
    """For a linear model that gives each text one label."""
    encoder: float | None = None
    """What an encoder added to the score. It reads the whole text, so no word is credited."""


@dataclass(slots=True, repr=False)
class Prediction(Displayable):
    label: Label | None
    """The best label; None when the model abstains."""
    labels: list[Label]
    """Every accepted label."""
    confidence: float | None
    """How likely the best label is to be right; None where the model has no probabilities."""
    abstained: bool
    reason: Reason | None
    ranking: list[RankedLabel]
    unknown_words: float
    """The share of the text's words that the model does not know; 1 when nothing is known."""
    explanation: Explanation | None = None

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = _plain(self)
        return plain

    def _blocks(self) -> Iterator[Block]:
        from textcat.display.prediction import describe_prediction

        return describe_prediction(self)

    def __repr__(self) -> str:
        from textcat.display.prediction import verdict

        return f"<Prediction: {verdict(self)}>"


def _plain(value: Any) -> Any:
    # dataclasses.asdict deep-copies every number, and takes longer than classifying does.
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return {name: _plain(getattr(value, name)) for name in value.__slots__}
    return value

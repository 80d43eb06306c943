"""What a model answers for one text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from textcat.data.labels import Label
from textcat.display.render import Displayable
from textcat.display.tables import Section, TextTable, clipped, label_name, percent
from textcat.display.wording import listing
from textcat.scoring.explanation import Explanation

_SHOWN_LABELS = 20
_SHOWN_REASONS = 8

Reason = Literal["low_confidence", "no_known_terms"]


@dataclass(slots=True)
class RankedLabel:
    label: Label
    probability: float | None
    raw_score: float


@dataclass(slots=True)
class PathStep:
    label: str
    probability: float | None


@dataclass(slots=True, repr=False)
class Prediction(Displayable):
    """A model's answer for one text."""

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
    path: list[PathStep] | None = None
    """With a hierarchy, each level of the best guess. `label` is the deepest that is safe."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain dicts and lists, ready for JSON."""
        plain: dict[str, Any] = _plain(self)
        return plain

    def _describe(self) -> Iterator[Section]:
        yield f"Prediction: {_summary(self)}."
        shown, total = self.ranking[:_SHOWN_LABELS], len(self.ranking)
        yield TextTable(
            [
                "Label" if len(shown) == total else f"Best of {total:,} labels",
                "score",
                "probability",
            ],
            [[label_name(r.label), f"{r.raw_score:.3f}", percent(r.probability)] for r in shown],
            bars=[ranked.probability for ranked in shown if ranked.probability is not None],
        )
        if self.explanation and (reasons := list(evidence(self.explanation))):
            strongest = max(abs(reason.weight) for reason in reasons) or 1
            yield TextTable(
                [f"Why {label_name(shown[0].label)}", ""],
                [[reason.what, reason.figure] for reason in reasons],
                bars=[reason.weight / strongest for reason in reasons],
            )

    def __repr__(self) -> str:

        return f"<Prediction: {_summary(self)}>"


def _plain(value: Any) -> Any:
    # dataclasses.asdict deep-copies every number, and takes longer than classifying does.
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return {name: _plain(getattr(value, name)) for name in value.__slots__}
    return value


class Evidence(NamedTuple):
    what: str
    figure: str
    weight: float
    """How strongly it speaks for the best label or, below 0, against it."""


def _summary(prediction: Prediction) -> str:
    answer = listing(prediction.labels) or f"abstained ({prediction.reason})"
    if prediction.confidence is None:
        return answer
    return f"{answer}, confidence {prediction.confidence:.3f}"


def evidence(explanation: Explanation) -> Iterator[Evidence]:
    for term in sorted(explanation.terms, key=lambda term: -abs(term.weight))[:_SHOWN_REASONS]:
        yield Evidence(f'"{clipped(term.text)}"', f"{term.weight:+.3f}", term.weight)
    for field in explanation.fields:
        if field.weight:
            yield Evidence(
                clipped(f"{field.name}: {field.value}"), f"{field.weight:+.3f}", field.weight
            )
    if (weight := explanation.encoder) is not None:
        yield Evidence("the whole text, by the encoder", f"{weight:+.3f}", weight)
    if (boundary := explanation.boundary) and boundary.distance is not None:
        what = f"from the boundary with {label_name(boundary.rival)}"
        yield Evidence(what, f"{boundary.distance:.3f}", 0)
    for neighbor in explanation.neighbors[:_SHOWN_REASONS]:
        what = f"like row {clipped(neighbor.id)}: {label_name(neighbor.label)}"
        yield Evidence(what, f"{neighbor.similarity:.3f}", 0)

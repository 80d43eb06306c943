"""A prediction in words and tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from textcat.display.blocks import Block, Table
from textcat.display.cells import clipped, label_name, percent
from textcat.wording import listing

if TYPE_CHECKING:
    from textcat.prediction import Explanation, Prediction

_SHOWN_LABELS = 20
_SHOWN_REASONS = 8


class Evidence(NamedTuple):
    what: str
    figure: str
    weight: float
    """How strongly it speaks for the best label or, below 0, against it."""


def describe_prediction(prediction: "Prediction") -> Iterator[Block]:
    yield f"Prediction: {verdict(prediction)}."
    shown, total = prediction.ranking[:_SHOWN_LABELS], len(prediction.ranking)
    yield Table(
        ["Label" if len(shown) == total else f"Best of {total:,} labels", "score", "probability"],
        [[label_name(r.label), f"{r.raw_score:.3f}", percent(r.probability)] for r in shown],
        bars=[ranked.probability for ranked in shown if ranked.probability is not None],
    )
    if prediction.explanation and (reasons := list(evidence(prediction.explanation))):
        strongest = max(abs(reason.weight) for reason in reasons) or 1
        yield Table(
            [f"Why {label_name(shown[0].label)}", ""],
            [[reason.what, reason.figure] for reason in reasons],
            bars=[reason.weight / strongest for reason in reasons],
        )


def verdict(prediction: "Prediction") -> str:
    answer = listing(prediction.labels) or f"abstained ({prediction.reason})"
    if prediction.confidence is None:
        return answer
    return f"{answer}, confidence {prediction.confidence:.3f}"


def evidence(explanation: "Explanation") -> Iterator[Evidence]:
    for term in sorted(explanation.terms, key=lambda term: -abs(term.weight))[:_SHOWN_REASONS]:
        yield Evidence(f'"{clipped(term.text)}"', f"{term.weight:+.3f}", term.weight)
    if (weight := explanation.encoder) is not None:
        yield Evidence("the whole text, by the encoder", f"{weight:+.3f}", weight)
    if (boundary := explanation.boundary) and boundary.distance is not None:
        what = f"from the boundary with {label_name(boundary.rival)}"
        yield Evidence(what, f"{boundary.distance:.3f}", 0)
    for neighbor in explanation.neighbors[:_SHOWN_REASONS]:
        what = f"like row {clipped(neighbor.id)}: {label_name(neighbor.label)}"
        yield Evidence(what, f"{neighbor.similarity:.3f}", 0)

"""Why a text got its best label: what each of its words added, and its nearest training rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textcat.data.corpus import RowId
from textcat.data.fields import Value
from textcat.data.labels import Label

if TYPE_CHECKING:  # the command line imports these results before it needs NumPy
    from textcat.features.terms.featurizer import Encoded, Featurizer
    from textcat.runtime.arrays import Array


@dataclass(slots=True)
class TermWeight:
    """A word or phrase, and what all its occurrences added to the best label's score."""

    text: str
    start: int
    end: int
    weight: float


@dataclass(slots=True)
class FieldWeight:
    """A field, and what its value added to the score, against an average value."""

    name: str
    value: Value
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
    fields: list[FieldWeight] = field(default_factory=list)


@dataclass(slots=True)
class Explanation:
    """Why a text got its best label.

    Where there is an intercept, it and all the weights sum to that label's score.
    """

    terms: list[TermWeight]
    neighbors: list[Neighbor]
    intercept: float | None = None
    boundary: Boundary | None = None
    """For a linear model that gives each text one label."""
    encoder: float | None = None
    """What an encoder added to the score. It reads the whole text, so no word is credited."""
    text: str | None = None
    """The cleaned text, to which the terms' offsets refer. None if they refer to the one given."""
    fields: list[FieldWeight] = field(default_factory=list)


def credit_fields(names: Sequence[str], weights: "Array") -> list[FieldWeight]:
    """Return a weight for each field. The caller, who has the values, fills those in."""
    return list(map(FieldWeight, names, [None] * len(names), weights.tolist()))


def credit_spans(
    text: str, featurizer: "Featurizer", encoded: "Encoded", weights: "Array"
) -> list[TermWeight]:
    """What each word and phrase of `text` added to a score, the strongest first.

    `weights` has one for each of the columns of `encoded`.
    """
    spans, parts = featurizer.token_spans(text).tolist(), encoded.values * weights
    totals: dict[tuple[int, int], float] = defaultdict(float)
    for (first, length), part in zip(encoded.owners.tolist(), parts.tolist(), strict=True):
        # A phrase of one word and a marker is credited to that word.
        totals[spans[max(first, 1)][0], spans[first + length - 1][1]] += part
    terms = [TermWeight(text[start:end], start, end, w) for (start, end), w in totals.items()]
    return sorted(terms, key=lambda term: -term.weight)

"""What every scorer offers, how one is loaded, and running one over many texts in chunks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from textcat.data.labels import LabelSet
from textcat.data.scores import Scores
from textcat.features.terms import chunks
from textcat.features.terms.featurizer import Featurizer
from textcat.runtime.arrays import Array
from textcat.runtime.threads import map_in_threads
from textcat.scoring.explanation import Explanation
from textcat.scoring.fused import FusedScorer
from textcat.scoring.weights import Separations, Weights
from textcat.storage.part import Part

if TYPE_CHECKING:
    from textcat.features.encoder.embedder import Embedder
    from textcat.features.fields.vocabulary import FieldVocabulary
    from textcat.scoring.with_fields import FieldRows

Result = TypeVar("Result")

_CHUNK_CHARACTERS = 1 << 17
_CHUNK_CHARACTERS_TO_ENCODE = 1 << 13  # a hundred times slower, and so worth sharing out sooner
_CHUNK_SCORES = 1 << 20


class Scorer(Protocol):
    """A model's first two stages."""

    @property
    def featurizer(self) -> Featurizer: ...

    @property
    def embedder(self) -> "Embedder | None": ...

    def scores(
        self, texts: Sequence[str], fields: "FieldRows | None" = None, allowed: Array | None = None
    ) -> tuple[Scores, Array]:
        """Return float32 scores, and each text's share of unknown words.

        A shortlist holds the best of the `allowed` labels, however far behind they are.
        """

    def explain(
        self, text: str, label: int, labels: LabelSet, fields: "FieldRows | None" = None
    ) -> Explanation: ...

    def scores_per_text(self, labels: int) -> int: ...

    def term_strengths(self, label: int) -> Array:
        """How strongly each word and phrase speaks for a label."""

    def field_strengths(self, label: int, vocabulary: "FieldVocabulary") -> Array:
        """The same for each field term."""

    def predictor_part(self) -> Part: ...


def in_chunks(
    work: Callable[[Sequence[str], "FieldRows | None"], Result],
    scorer: Scorer,
    texts: Sequence[str],
    fields: "FieldRows | None",
    labels: int,
    threads: int | None,
) -> Iterator[Result]:
    characters = _CHUNK_CHARACTERS_TO_ENCODE if scorer.embedder else _CHUNK_CHARACTERS
    slices = chunks.cut(texts, characters, _CHUNK_SCORES // scorer.scores_per_text(labels))
    return map_in_threads(lambda at: work(texts[at], fields and fields[at]), slices, threads)


def score_all(
    scorer: Scorer,
    texts: Sequence[str],
    fields: "FieldRows | None",
    labels: int,
    threads: int | None,
) -> tuple[Scores, Array]:
    scores, unknown = zip(
        *in_chunks(scorer.scores, scorer, texts, fields, labels, threads), strict=True
    )
    return Scores.join(scores), np.concatenate(unknown)


def load_scorer(
    parts: Mapping[str, Part], label_set: LabelSet, fields: "FieldVocabulary | None"
) -> Scorer:
    """The scorer that the parts of a model file describe."""
    labels = len(label_set)
    featurizer, part, fused = Featurizer.from_part(parts["featurizer"]), parts["predictor"], None
    if part.kind == "linear":
        separations = None if label_set.multi_label else Separations.from_part(part, labels)
        weights = Weights.from_part(part, len(featurizer), labels)
        fused = FusedScorer(featurizer, weights, separations)
        if fields:
            from textcat.scoring.with_fields import FieldWeights

            fused = replace(fused, field_weights=FieldWeights.from_part(part, fields, labels))
        if "encoder" not in parts:
            return fused
    # The usual model starts sooner without these, which import SciPy.
    from textcat.features.encoder.embedder import Embedder
    from textcat.predictors.protocol import load_predictor
    from textcat.scoring.blended import BlendedScorer
    from textcat.scoring.staged import StagedScorer

    embedder = Embedder.from_part(parts["encoder"]) if "encoder" in parts else None
    if fused and embedder:
        dense = part.array("dense", np.float32, embedder.dimensions, labels)
        return BlendedScorer(fused, embedder, dense)
    width = len(featurizer) + (fields.width if fields else 0)
    predictor = load_predictor(part, width + (embedder.dimensions if embedder else 0), labels)
    return StagedScorer(featurizer, predictor, embedder)

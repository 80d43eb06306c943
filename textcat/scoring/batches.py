"""Scoring many texts on all cores, a chunk at a time so that memory stays bounded."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from textcat.arrays import Array
from textcat.corpus import Label
from textcat.features import chunks
from textcat.features.featurizer import Featurizer
from textcat.prediction import Explanation
from textcat.runtime.threads import map_in_threads
from textcat.storage.part import Part

if TYPE_CHECKING:
    from textcat.features.encoder_block import EncoderBlock

Result = TypeVar("Result")

_CHUNK_CHARACTERS = 1 << 17
_CHUNK_CHARACTERS_TO_ENCODE = 1 << 13  # a hundred times slower, and so worth sharing out sooner
_CHUNK_SCORES = 1 << 20


class Scorer(Protocol):
    """A model's first two stages."""

    @property
    def featurizer(self) -> Featurizer: ...

    @property
    def block(self) -> "EncoderBlock | None": ...

    def scores(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """texts × labels in float32, and the share of each text's words that is unknown."""

    def explain(self, text: str, label: int, labels: Sequence[Label]) -> Explanation: ...

    def term_strengths(self, label: int) -> Array:
        """How strongly each word and phrase speaks for a label."""

    def predictor_part(self) -> Part: ...


def in_chunks(
    work: Callable[[Sequence[str]], Result],
    scorer: Scorer,
    texts: Sequence[str],
    labels: int,
    threads: int | None,
) -> Iterator[Result]:
    characters = _CHUNK_CHARACTERS_TO_ENCODE if scorer.block else _CHUNK_CHARACTERS
    slices = chunks.cut(texts, characters, _CHUNK_SCORES // labels)
    return map_in_threads(lambda part: work(texts[part]), slices, threads)


def score_all(
    scorer: Scorer, texts: Sequence[str], labels: int, threads: int | None
) -> tuple[Array, Array]:
    scores, unknown = zip(*in_chunks(scorer.scores, scorer, texts, labels, threads), strict=True)
    return np.concatenate(scores), np.concatenate(unknown)

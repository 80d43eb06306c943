"""Measuring a model on labelled texts."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from textcat.arrays import Array
from textcat.calibration.calibrator import Ranking
from textcat.corpus import Corpus
from textcat.errors import TextcatWarning
from textcat.examples import Examples
from textcat.model import Model, stages_of
from textcat.outcomes import Outcomes
from textcat.report import Report
from textcat.wording import listing


def evaluate(
    model: Model, texts: Corpus | Iterable[str], labels: Iterable[Any] | None = None
) -> Report:
    """How `model` does on a corpus, or on texts and their labels, matched by their string form."""
    examples, outcomes = examine(model, texts, labels)
    return stages_of(model).report_on(outcomes, examples.labels)


def examine(
    model: Model, texts: Corpus | Iterable[str], labels: Iterable[Any] | None = None
) -> tuple[Examples, Outcomes]:
    """The examples, with the model's labels first among theirs, and the model's answers."""
    stages = stages_of(model)
    examples = Examples.labelled(texts, labels).in_terms_of(stages.labels, stages.multi_label)
    notes = list(examples.warnings)
    if strangers := examples.labels[len(stages.labels) :]:
        notes.append(f"The model lacks these labels, so they count as wrong: {listing(strangers)}.")
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=3)

    def rank(part: Sequence[str]) -> tuple[Array, ...]:
        scores, unknown = stages.scorer.scores(part)
        return *stages.calibrator.rank(scores, unknown, stages.decision.depth), unknown

    *ranking, unknown = map(
        np.concatenate, zip(*model._in_chunks(examples.texts, rank), strict=True)
    )
    unnamed = np.zeros(len(examples), np.uint64)
    return examples, Outcomes.of("test", Ranking(*ranking), unknown, examples.targets, unnamed)

"""Measuring a model on labelled texts."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from textcat.calibration.calibrator import Ranking
from textcat.data.corpus import Corpus
from textcat.data.examples import Examples, as_corpus
from textcat.display.wording import listing
from textcat.errors import TextcatWarning
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import Report
from textcat.model.model import Model, stages_of
from textcat.runtime.arrays import Array


def evaluate(
    model: Model, texts: Corpus | Iterable[str], labels: Iterable[Any] | None = None
) -> Report:
    """Return a `Report` on how a model does on labelled texts.

    Labels are matched to the model's by their string form. One that it lacks counts as wrong.

    Args:
        model: The model to measure.
        texts: A corpus, as from `textcat.read`, or the texts alone.
        labels: For each text a label or a list of labels. Leave it out with a corpus.
    """
    examples, outcomes = evaluate_rows(model, as_corpus(texts, labels))
    return stages_of(model).report_on(outcomes, examples.label_set)


def evaluate_rows(model: Model, corpus: Corpus) -> tuple[Examples, Outcomes]:
    """Return the corpus as `Examples` numbered by the model's labels, and the model's outcomes."""
    stages = stages_of(model)
    examples = Examples.of(corpus).numbered_as(stages.labels)
    notes = list(examples.warnings)
    if unknown_labels := examples.label_set.names[len(stages.labels) :]:
        notes.append(
            f"The model lacks these labels, so they count as wrong: {listing(unknown_labels)}."
        )
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=3)

    def rank(part: Sequence[str]) -> tuple[Array, ...]:
        scores, unknown = stages.scores(part)
        return *stages.calibrator.rank(scores, unknown, stages.decision.depth), unknown

    *ranking, unknown = map(
        np.concatenate, zip(*model._in_chunks(examples.texts, rank), strict=True)
    )
    unnamed = np.zeros(len(examples), np.uint64)
    return examples, Outcomes.of("test", Ranking(*ranking), unknown, examples.targets, unnamed)

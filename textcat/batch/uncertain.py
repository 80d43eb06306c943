"""The texts of an unlabelled file that a model is least sure of: those most worth labelling."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from textcat.batch.layout import Layout, surveyed
from textcat.data.corpus import LONGEST_TEXT
from textcat.model.model import Model, stages_of
from textcat.model.prediction import Prediction
from textcat.readers.source import InputFile
from textcat.readers.table import Row
from textcat.readers.unlabelled import text_to_classify
from textcat.writers.cells import in_batches

_RANKED_LABELS = 5


@dataclass(frozen=True)
class Doubt:  # the service's OpenAPI description has promised this name
    row: int
    text: str
    prediction: Prediction


@dataclass(frozen=True)
class UncertainTexts:
    rows: int
    text_columns: list[str]
    texts: list[Doubt]
    """The least certain first. A text that repeats is listed once."""
    warnings: list[str]


def least_certain(model: Model, file: InputFile, limit: int, text: Sequence[str]) -> UncertainTexts:
    """The `limit` least certain texts, from the columns that `score_file` would take."""
    kept: list[Doubt] = []
    with surveyed(file, text, stages_of(model).precedent) as (layout, table):
        for batch in in_batches(table.rows, lambda row: row.cells):
            new = _classified(model, batch, layout, {doubt.text for doubt in kept})
            kept = heapq.nsmallest(limit, [*kept, *new], key=_certainty)
    return UncertainTexts(layout.rows, [each.name for each in layout.texts], kept, layout.warnings)


def _classified(
    model: Model, rows: Iterable[Row], layout: Layout, earlier: set[str]
) -> Iterator[Doubt]:
    firsts: dict[str, Row] = {}
    for row in rows:
        text = text_to_classify(row, layout.texts, layout.delimiter)[:LONGEST_TEXT]
        if text.strip() and text not in earlier:
            firsts.setdefault(text, row)
    fields = layout.field_values(list(firsts.values()))
    predictions = model.classify_many(firsts.keys(), fields=fields, top_k=_RANKED_LABELS)
    return map(Doubt, (row.number for row in firsts.values()), firsts, predictions)


def _certainty(doubt: Doubt) -> float:
    """Return the confidence or, without probabilities, the best label's lead over the second."""
    best, second, *_ = doubt.prediction.ranking
    return best.raw_score - second.raw_score if best.probability is None else best.probability

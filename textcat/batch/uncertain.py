"""The texts of an unlabelled file that a model is least sure of: those most worth labelling."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from textcat.batch.layout import Layout, surveyed
from textcat.data.corpus import LONGEST_TEXT
from textcat.data.fields import Value, as_value, spelt_out
from textcat.model.model import Model, stages_of
from textcat.model.prediction import Prediction
from textcat.readers.source import InputFile
from textcat.readers.table import Row
from textcat.readers.to_classify import text_to_classify
from textcat.writers.cells import in_batches

_RANKED_LABELS = 5


@dataclass(frozen=True)
class Doubt:  # the service's OpenAPI description has promised this name
    row: int
    text: str
    prediction: Prediction
    fields: dict[str, Value]


@dataclass(frozen=True)
class UncertainTexts:
    rows: int
    text_columns: list[str]
    texts: list[Doubt]
    """The least certain first. A text that repeats with the same fields is listed once."""
    warnings: list[str]


def least_certain(model: Model, file: InputFile, limit: int, text: Sequence[str]) -> UncertainTexts:
    """The `limit` least certain texts, from the columns that `score_file` would take."""
    kept: list[Doubt] = []
    with surveyed(file, text, stages_of(model).precedent) as (layout, table):
        for batch in in_batches(table.rows, lambda row: row.cells):
            new = _classified(model, batch, layout, {spelt_out(d.text, d.fields) for d in kept})
            kept = heapq.nsmallest(limit, [*kept, *new], key=_certainty)
    return UncertainTexts(
        layout.rows, [each.name for each in layout.texts], kept, [*layout.warnings]
    )


def _classified(
    model: Model, rows: Iterable[Row], layout: Layout, earlier: set[str]
) -> list[Doubt]:
    firsts: dict[str, tuple[int, str, dict[str, Value]]] = {}
    for row in rows:
        text = text_to_classify(row, layout.texts, layout.delimiter)[:LONGEST_TEXT]
        values = {name: as_value(column.cell(row)) for name, column in layout.fields.items()}
        if (whole := spelt_out(text, values)).strip() and whole not in earlier:
            firsts.setdefault(whole, (row.number, text, values))
    texts, fields = [each[1] for each in firsts.values()], [each[2] for each in firsts.values()]
    predictions = model.classify_many(texts, fields=fields, top_k=_RANKED_LABELS)
    pairs = zip(firsts.values(), predictions, strict=True)
    return [Doubt(number, text, prediction, values) for (number, text, values), prediction in pairs]


def _certainty(doubt: Doubt) -> float:
    """Return the confidence or, without probabilities, the best label's lead over the second."""
    best, second, *_ = doubt.prediction.ranking
    return best.raw_score - second.raw_score if best.probability is None else best.probability

"""What a model has learnt, for people to read."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from textcat.data.labels import Label
from textcat.display.tables import TextTable, clipped, label_name
from textcat.display.wording import listing
from textcat.errors import DataError
from textcat.metrics.report import Report, headlines
from textcat.model.stages import Stages


def overview(stages: Stages, report: Report | None, name: str) -> Iterator[str]:
    kind = "any number" if stages.labels.multi_label else "one"
    yield f"{name} has {len(stages.labels):,} labels, and gives a text {kind} of them."
    yield from headlines(report) if report else ["It has no report."]
    yield from (f"Warning: {warning}" for warning in stages.warnings)


def label_table(stages: Stages, terms: int, most: int | None = None) -> TextTable:
    """Each label with its training rows and best `terms`. Past `most`, only the largest labels."""
    counted = list(zip(stages.labels, stages.label_counts, strict=True))
    heading = "Label"
    if most and len(counted) > most:
        heading, counted = "Largest labels", sorted(counted, key=lambda pair: -pair[1])[:most]
    rows = [
        [
            label_name(label),
            f"{count:>7,}",
            ", ".join(clipped(term) for term, _ in top_terms(stages, label, terms)),
        ]
        for label, count in counted
    ]
    return TextTable([heading, "   rows", "strongest terms"], rows, left=3)


def top_terms(stages: Stages, label: Label, n: int) -> list[tuple[str, float]]:
    """Return the terms and field values that speak most for a label or a branch, with weights."""
    labels, scorer, fields = stages.labels, stages.scorer, stages.fields
    name = str(label)
    numbers = [labels.numbers[name]] if name in labels.numbers else labels.under(name)
    if not numbers:
        raise DataError(f"There is no label {label!r}. The labels are {listing(list(labels))}.")
    strengths = np.mean([scorer.term_strengths(number) for number in numbers], axis=0)
    positive = np.flatnonzero(strengths > 0)
    best = positive[np.argsort(-strengths[positive], kind="stable")[:n]]
    terms = list(
        zip(scorer.featurizer.names.take(best).to_list(), strengths[best].tolist(), strict=True)
    )
    if fields:
        names = chain.from_iterable(field.term_names() for field in fields.fields)
        strengths = np.mean([scorer.field_strengths(at, fields) for at in numbers], axis=0)
        terms += zip(names, strengths.tolist(), strict=True)
    return sorted((term for term in terms if term[1] > 0), key=lambda term: -term[1])[:n]

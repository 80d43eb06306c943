"""Measuring a model on labelled texts, and judging whether it is good enough."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from textcat.data.arguments import as_corpus
from textcat.data.corpus import Corpus
from textcat.data.examples import Examples
from textcat.data.fields import check_names
from textcat.errors import OptionError, TextcatWarning
from textcat.evaluation.outcomes import measurement_warnings, outcomes_on
from textcat.evaluation.version_comparison import Renaming, compare_on
from textcat.metrics.gate import Gate
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import Report
from textcat.model.model import Model, stages_of
from textcat.options.common import Minimums


def evaluate(
    model: Model,
    texts: Corpus | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    times: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    fields: Any = None,
    against: Model | None = None,
    min_accuracy: float | None = None,
    min_recall: Mapping[Any, float] | None = None,
) -> Report:
    """Return a `Report` on how a model does on labelled texts.

    Labels are matched to the model's by their string form. One that it lacks counts as wrong.
    With any of the last three arguments, the report's `gate` says whether the model passed.

    Args:
        model: The model to measure.
        texts: A corpus, as from `textcat.read`, or the texts alone.
        labels: For each text a label or a list of labels. Leave it out with a corpus.
        times: When each row came about. It warns of rows no later than the training rows.
        groups: Whose each row is. The interval then allows for a group's rows going alike.
        fields: The rows' fields: a frame, columns by name, or a mapping for each row.
        against: A model that this one must not be really worse than, on any label.
        min_accuracy: The accuracy that it must reach.
        min_recall: The recall that it must reach, for some labels.
    """
    minimums = Minimums.parse({"min_accuracy": min_accuracy, "min_recall": min_recall})
    corpus = as_corpus(texts, labels, times, groups, fields)
    return evaluate_rows(model, corpus, against, minimums)[-1]


def evaluate_rows(
    model: Model,
    corpus: Corpus,
    against: Model | None,
    minimums: Minimums,
    renamed: Renaming | None = None,
) -> tuple[Examples, Outcomes, Report]:
    """Return the corpus as `Examples` numbered by the model's labels, its outcomes and the report.

    The examples' warnings include those about the measurement. `renamed` turns the labels of
    `against` into the model's.
    """
    if not isinstance(against, Model | None):
        raise OptionError(f"against is {against!r:.60}. Give a model, as from textcat.load.")
    stages = stages_of(model)
    examples, outcomes = outcomes_on(model, corpus)
    # Fields that nobody knows matter only if one could be a missing field, misspelt.
    if not set(model.fields) <= set(examples.fields or ()):
        check_names(examples.fields or (), [*model.fields, *(against.fields if against else ())])
    examples.label_set.numbered(minimums.min_recall, "min_recall")
    notes = [*examples.warnings, *measurement_warnings(model, examples, against)]
    if any(examples.suggested or ()):
        notes.append("Suggested rows are hard cases, so these figures err low. Use random ones.")
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=3)
    report = stages.report_on(outcomes, examples.label_set)
    if against or minimums.min_accuracy is not None or minimums.min_recall:
        comparison = compare_on(against, model, corpus, renamed) if against else None
        failures = [
            *_shortfalls(model, examples, outcomes, minimums),
            *(comparison.regressions if comparison else ()),
        ]
        report = replace(report, gate=Gate(not failures, failures, comparison))
    return replace(examples, warnings=notes), stages.decision.chosen(outcomes), report


def _shortfalls(
    model: Model, examples: Examples, outcomes: Outcomes, minimums: Minimums
) -> Iterator[str]:
    """Judge what `predict` gives, which for a multi-label model is what passes its thresholds."""
    decided = stages_of(model).decide(outcomes)
    if model.multi_label:
        decided = decided._replace(guessed=decided.answered)
    if decided.accuracy < (least := minimums.min_accuracy or 0):
        yield f"The accuracy is {decided.accuracy:.2%}, under the minimum of {least:.2%}."
    labels = examples.label_set
    for name in minimums.min_recall or ():
        if not any(outcomes.rows_with(number).any() for number in labels.under(name)):
            yield f"No row has the label {name!r}, so its recall cannot be judged."
    for number, least in labels.numbered(minimums.min_recall, "min_recall").items():
        label, rows = labels[number], outcomes.rows_with(number)
        found = (decided.guessed & (decided.outcomes.labels == number)).any(axis=1)[rows]
        if rows.any() and (recall := found.mean()) < least:
            yield f"The recall of {label!r} is {recall:.2%}, under the minimum of {least:.2%}."

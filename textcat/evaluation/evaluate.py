"""Measuring a model on labelled texts, and judging whether it is good enough."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from textcat.data.corpus import Corpus
from textcat.data.examples import Examples, as_corpus
from textcat.errors import OptionError, TextcatWarning
from textcat.evaluation.outcomes import doubts_about, outcomes_on
from textcat.evaluation.version_comparison import compare_on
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
        against: A model that this one must not be really worse than, on any label.
        min_accuracy: The accuracy that it must reach.
        min_recall: The recall that it must reach, for some labels.
    """
    minimums = Minimums.parse({"min_accuracy": min_accuracy, "min_recall": min_recall})
    return evaluate_rows(model, as_corpus(texts, labels, times, groups), against, minimums)[-1]


def evaluate_rows(
    model: Model, corpus: Corpus, against: Model | None, minimums: Minimums
) -> tuple[Examples, Outcomes, Report]:
    """Return the corpus as `Examples` numbered by the model's labels, its outcomes and the report.

    The examples' warnings include those about the measurement.
    """
    if not isinstance(against, Model | None):
        raise OptionError(f"against is {against!r:.60}. Give a model, as from textcat.load.")
    stages = stages_of(model)
    examples, outcomes = outcomes_on(model, corpus)
    examples.label_set.numbered(minimums.min_recall, "min_recall")
    notes = [*examples.warnings, *doubts_about(model, examples, outcomes, against)]
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=3)
    report = stages.report_on(outcomes, examples.label_set)
    if against or minimums.min_accuracy is not None or minimums.min_recall:
        comparison = compare_on(against, model, corpus) if against else None
        failures = [*_shortfalls(report, minimums), *(comparison.regressions if comparison else ())]
        report = replace(report, gate=Gate(not failures, failures, comparison))
    return replace(examples, warnings=notes), stages.decision.chosen(outcomes), report


def _shortfalls(report: Report, minimums: Minimums) -> Iterator[str]:
    if report.accuracy < (least := minimums.min_accuracy or 0):
        yield f"The accuracy is {report.accuracy:.2%}, under the minimum of {least:.2%}."
    per_label = {str(label): figures for label, figures in report.per_label.items()}
    for label, least in (minimums.min_recall or {}).items():
        if not per_label[label].support:
            yield f"No row has the label {label!r}, so its recall cannot be judged."
        elif (recall := per_label[label].recall) < least:
            yield f"The recall of {label!r} is {recall:.2%}, under the minimum of {least:.2%}."

"""From outcomes to the figures of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, product

import numpy as np

from textcat.data.labels import Label, LabelSet
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import LabelFigures, MeasuredOn, ReliabilityBin, Report, Route
from textcat.runtime.arrays import Array

_ROUTED_PRECISIONS = 0.9, 0.95, 0.99
_CURVE_POINTS = 50
_BINS = 15
_NOTES = {
    "held_out": "Measured on held-out training rows, so it holds for new texts like those. "
    "Texts from a later time or another source usually do worse: pass some as validation.",
    "validation": "Measured on the validation rows, which also set the thresholds.",
    "test": "Measured on the rows given. Any that the model was trained on make it look better.",
}


def build_report(
    outcomes: Outcomes,
    labels: LabelSet,
    guessed: Array,
    answered: Array,
    depth: int,
    has_probabilities: bool,
) -> Report:
    """The report on `outcomes`, for a model that gives a text `depth` labels at most.

    `guessed` and `answered` have the shape of `outcomes.labels`. They mark the labels of each row's
    best guess, and those that pass the model's thresholds.
    """
    right, ranked = outcomes.right, outcomes.labels

    def count(numbers: Array) -> Array:
        return np.bincount(numbers, minlength=len(labels))

    support, guesses = count(outcomes.true_labels), count(ranked[guessed])
    hits = count(ranked[guessed & right])
    answers, right_answers = count(ranked[answered]), count(ranked[answered & right])
    f1 = _share(2 * hits, support + guesses)
    in_play = support + guesses > 0
    exact = (guessed & right).sum(axis=1) * 2 == guessed.sum(axis=1) + np.diff(outcomes.true_indptr)
    answered_precision = np.where(answers, _share(right_answers, answers), np.array(None))
    precision, recall = _share(hits, guesses), _share(hits, support)
    figures = support, support > 0, precision, recall, f1, answers, answered_precision
    per_label = dict(zip(labels, map(LabelFigures, *(f.tolist() for f in figures)), strict=True))
    reliability = _reliability(outcomes) if has_probabilities else []
    gaps = [abs(part.confidence - part.accuracy) * part.rows for part in reliability]
    return Report(
        accuracy=float(exact.mean()),
        macro_f1=float(f1[in_play].mean()) if in_play.any() else 0.0,
        micro_f1=float(_share(2 * hits.sum(), support.sum() + guesses.sum())),
        precision_at_1=float(right[:, 0].mean()),
        coverage=float(answered.any(axis=1).mean()),
        precision=float(right[answered].mean()) if answered.any() else None,
        calibration_error=sum(gaps) / len(outcomes) if has_probabilities else None,
        unknown_words=float(np.abs(outcomes.unknown).mean()),
        routing=_routing(outcomes, depth) if has_probabilities else [],
        curve=_curve(outcomes, depth) if has_probabilities else [],
        reliability=reliability,
        per_label=per_label,
        confusion=_confusion(outcomes, guessed, labels),
        measured_on=MeasuredOn(outcomes.source, len(outcomes), _NOTES[outcomes.source]),
    )


def confusion_cells(outcomes: Outcomes, guessed: Array) -> Iterator[list[tuple[int, int]]]:
    """For each row, the pairs of a true and a guessed label that it counts for."""
    truths, indptr = outcomes.true_labels.tolist(), outcomes.true_indptr.tolist()
    for row, ranked in enumerate(np.where(guessed, outcomes.labels, -1).tolist()):
        true, given = set(truths[indptr[row] : indptr[row + 1]]), set(ranked) - {-1}
        yield [*((label, label) for label in true & given), *product(true - given, given - true)]


def _share(part: Array, whole: Array) -> Array:
    share: Array = part / np.maximum(whole, 1)
    return share


def _coverage(outcomes: Outcomes, threshold: float) -> float:
    return float((outcomes.answerable & (outcomes.probabilities[:, 0] >= threshold)).mean())


def _routing(outcomes: Outcomes, depth: int) -> list[Route]:
    thresholds = {wanted: outcomes.threshold_for(wanted, depth) for wanted in _ROUTED_PRECISIONS}
    return [
        Route(wanted, threshold, 0.0 if threshold is None else _coverage(outcomes, threshold))
        for wanted, threshold in thresholds.items()
    ]


def _curve(outcomes: Outcomes, depth: int) -> list[Route]:
    thresholds, passed, right = outcomes.precision_curve(depth)
    if not len(thresholds):
        return []
    best = outcomes.probabilities[outcomes.answerable, 0]
    stops = np.quantile(best, np.linspace(0, 1, _CURVE_POINTS, endpoint=False), method="lower")
    points = np.unique(np.searchsorted(-thresholds, -stops))
    pairs = zip((right / passed)[points].tolist(), thresholds[points].tolist(), strict=True)
    return [Route(precision, at, _coverage(outcomes, at)) for precision, at in pairs]


def _reliability(outcomes: Outcomes) -> list[ReliabilityBin]:
    confidence, right = outcomes.probabilities[:, 0], outcomes.right[:, 0]
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [
        ReliabilityBin(float(confidence[rows].mean()), float(right[rows].mean()), int(rows.sum()))
        for rows in members
    ]


def _confusion(
    outcomes: Outcomes, guessed: Array, labels: LabelSet
) -> dict[Label, dict[Label, int]]:
    pairs = Counter(chain.from_iterable(confusion_cells(outcomes, guessed)))
    confusion: dict[Label, dict[Label, int]] = defaultdict(dict)
    for (true_label, given_label), rows in sorted(pairs.items()):
        confusion[labels[true_label]][labels[given_label]] = rows
    return dict(confusion)

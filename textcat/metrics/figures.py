"""From outcomes to the figures of a report."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from textcat.data.labels import Label, LabelSet
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import (
    RARE_ROWS,
    LabelFigures,
    LevelFigures,
    MeasuredOn,
    RankingFigures,
    ReliabilityBin,
    Repeats,
    Report,
    Route,
)
from textcat.runtime.arrays import Array

_ROUTED_PRECISIONS = 0.9, 0.95, 0.99
_RANKS = 1, 3, 5, 10
_CURVE_POINTS = 50
_BINS = 15
_Z = 1.96
_NOTES = {
    "shuffled": "It holds for new texts like the training rows. Later ones, or those from another "
    "source, usually do worse: name a time or group column, or pass some as validation.",
    "later_rows": "Measured on the latest rows{period}, by a model of the earlier ones.",
    "other_groups": "Measured on each group's rows by a model of the other groups.",
    "validation": "Measured on the validation rows, which also set the thresholds.",
    "test": "Measured on the rows given. Any that the model was trained on make it look better.",
}


class Decided(NamedTuple):
    """Outcomes under a model's decision. The two masks have the shape of `outcomes.labels`."""

    outcomes: Outcomes
    guessed: Array
    """The labels of each row's best guess."""
    answered: Array
    """Those that pass the model's thresholds."""
    fallback: Array
    """For a row where none does, the level of the parent that is given instead, or else 0."""

    @property
    def is_answered(self) -> Array:
        mask: Array = self.answered.any(axis=1) | (self.fallback > 0)
        return mask

    @property
    def answers(self) -> int:
        return int(self.answered.sum() + np.count_nonzero(self.fallback))

    @property
    def precision(self) -> float | None:
        outcomes, levels = self.outcomes, self.fallback
        right = outcomes.right[self.answered].sum()
        if outcomes.falls_back:  # An inner label is right for those below it, as a parent is.
            right, levels = (
                0,
                np.where(self.answered[:, 0], (outcomes.path_nodes >= 0).sum(axis=1), levels),
            )
        if len(rows := np.flatnonzero(levels)):
            right += outcomes.path_right[rows, levels[rows] - 1].sum()
        return float(right / self.answers) if self.answers else None

    @property
    def are_exact(self) -> Array:
        """Whether each row's guess has all its labels, and no other."""
        hits, truths = (self.guessed & self.outcomes.right), np.diff(self.outcomes.true_indptr)
        exact: Array = 2 * hits.sum(axis=1) == self.guessed.sum(axis=1) + truths
        return exact

    @property
    def accuracy(self) -> float:
        return float(self.are_exact.mean())


def build_report(
    outcomes: Outcomes,
    labels: LabelSet,
    decide: Callable[[Outcomes], Decided],
    thresholded: Outcomes,
    sizes: Sequence[int],
    depth: int,
    has_probabilities: bool,
) -> Report:
    """The report on `outcomes`, for a model that gives a text `depth` labels at most.

    `thresholded` are the outcomes as a common threshold sees them.
    `sizes` is how many of its training rows had each label.
    """
    outcomes, guessed, answered, _ = decided = decide(outcomes)
    right, ranked = outcomes.right, outcomes.labels

    def count(numbers: Array) -> Array:
        return np.bincount(numbers, minlength=len(labels))

    support, guesses = count(outcomes.true_labels), count(ranked[guessed])
    hits = count(ranked[guessed & right])
    answers, right_answers = count(ranked[answered]), count(ranked[answered & right])
    f1 = _share(2 * hits, support + guesses)
    in_play = support + guesses > 0
    answered_precision = np.where(answers, _share(right_answers, answers), np.array(None))
    precision, recall = _share(hits, guesses), _share(hits, support)
    figures = support, support > 0, precision, recall, f1, answers, answered_precision
    areas = _average_precisions(outcomes, support) if has_probabilities else [None] * len(labels)
    of_labels = map(LabelFigures, *(figure.tolist() for figure in figures), areas)
    per_label = dict(zip(labels, of_labels, strict=True))
    has_only_it = outcomes.rows_with(int(np.argmax(sizes))) & (np.diff(outcomes.true_indptr) == 1)
    reliability = _reliability(outcomes) if has_probabilities else []
    gaps = [abs(part.confidence - part.accuracy) * part.rows for part in reliability]
    return Report(
        accuracy=decided.accuracy,
        macro_f1=float(f1[in_play].mean()) if in_play.any() else 0.0,
        micro_f1=float(_share(2 * hits.sum(), support.sum() + guesses.sum())),
        precision_at_1=float(right[:, 0].mean()),
        coverage=float(decided.is_answered.mean()),
        precision=decided.precision,
        calibration_error=sum(gaps) / len(outcomes) if has_probabilities else None,
        unknown_words=float(np.abs(outcomes.unknown).mean()),
        routing=_routing(thresholded, depth) if has_probabilities else [],
        curve=_curve(thresholded, depth) if has_probabilities else [],
        reliability=reliability,
        per_label=per_label,
        confusion=_confusion(outcomes, guessed, labels),
        measured_on=_measured_on(outcomes),
        baseline=float(has_only_it.mean()),
        accuracy_interval=interval(decided.accuracy, len(outcomes) / outcomes.design_effect),
        repeats=_repeats(decided, decide(outcomes.repeats)) if outcomes.repeats else None,
        shuffled_accuracy=decide(outcomes.shuffled).accuracy if outcomes.shuffled else None,
        per_level=list(_per_level(decided)) if outcomes.taxonomy else None,
        at_k=_at_k(outcomes, np.ones(len(labels), bool)),
        rare_at_k=_at_k(outcomes, np.pad(sizes, (0, len(labels) - len(sizes))) <= RARE_ROWS),
    )


def _at_k(outcomes: Outcomes, is_counted: Array) -> list[RankingFigures]:
    """Return the figures of the best k labels, counting only those that a mask marks."""
    ranked = outcomes.candidates()[0]
    hits = outcomes.are_true(ranked) & is_counted[ranked]
    truths = np.bincount(
        outcomes.row_of_truth[is_counted[outcomes.true_labels]], minlength=len(ranked)
    )
    rows, figures = np.flatnonzero(truths), []
    for k in (k for k in _RANKS if k <= ranked.shape[1] and len(rows)):
        gains = 1 / np.log2(np.arange(k) + 2)
        ndcg = hits[rows, :k] @ gains / np.cumsum(gains)[truths[rows].clip(max=k) - 1]
        recall = hits[rows, :k].sum(axis=1) / truths[rows]
        precision = _share(hits[:, :k].sum(), is_counted[ranked[:, :k]].sum())
        figures.append(
            RankingFigures(k, len(rows), *map(float, (precision, recall.mean(), ndcg.mean())))
        )
    return figures


def interval(share: float, rows: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share of so many independent rows."""
    pull = _Z**2 / rows
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))


def precision_recall_curves(outcomes: Outcomes, support: Array) -> dict[int, tuple[Array, Array]]:
    """Return each label's precisions and recalls, from its strictest threshold down.

    A label that is not among a row's candidates is never given to it, so a curve may end early.
    """
    labels, probabilities = outcomes.candidates()
    right, labels = outcomes.are_true(labels).ravel(), labels.ravel()
    order = np.lexsort((-probabilities.ravel(), labels))
    bounds = np.searchsorted(labels[order], np.arange(len(support) + 1))
    curves = {}
    for label in np.flatnonzero(support).tolist():
        own = order[bounds[label] : bounds[label + 1]]
        ends = np.flatnonzero(np.diff(probabilities.ravel()[own], append=-1))
        hits = np.cumsum(right[own])[ends]
        curves[label] = hits / (ends + 1), hits / support[label]
    return curves


def _average_precisions(outcomes: Outcomes, support: Array) -> list[float | None]:
    has_candidates = outcomes.candidates()[0].shape[1] > 1
    curves = precision_recall_curves(outcomes, support) if has_candidates else {}
    areas = {at: float(p @ np.diff(recall, prepend=0)) for at, (p, recall) in curves.items()}
    return list(map(areas.get, range(len(support))))


def _per_level(decided: Decided) -> Iterator[LevelFigures]:
    """Yield the figures of the best guess at each depth, on the rows whose label is that deep."""
    outcomes = decided.outcomes
    assert outcomes.taxonomy is not None
    whole = (outcomes.path_nodes >= 0).sum(axis=1)
    reached = np.where(decided.answered[:, 0], whole, decided.fallback)
    for level, nodes in enumerate(outcomes.taxonomy.paths.T):
        rows = np.unique(outcomes.row_of_truth[nodes[outcomes.true_labels] >= 0])
        if len(rows):
            right, answered = outcomes.path_right[:, level], reached > level
            precision = float(right[answered].mean()) if answered.any() else None
            shares = float(right[rows].mean()), float(answered[rows].mean()), precision
            yield LevelFigures(level + 1, len(rows), *shares)


def _measured_on(outcomes: Outcomes) -> MeasuredOn:
    period = " to ".join(outcomes.period)
    note = _NOTES[outcomes.split or outcomes.source].format(period=period and f", from {period}")
    return MeasuredOn(outcomes.source, len(outcomes), note, outcomes.split)


def _repeats(whole: Decided, repeats: Decided) -> Repeats:
    lone, coverage = (
        whole.are_exact[whole.outcomes.is_lone == 1],
        repeats.is_answered.mean(),
    )
    unseen = float(lone.mean()) if len(lone) else None
    return Repeats(whole.outcomes.repeat_share, repeats.accuracy, float(coverage), unseen)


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
    return float((outcomes.answerable & (outcomes.threshold_steps()[0][:, 0] >= threshold)).mean())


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
    best = outcomes.threshold_steps()[0][outcomes.answerable, 0]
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

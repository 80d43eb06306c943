"""Scores for rows from models that never saw them, and what is fitted to those scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat.arrays import Array, Sparse
from textcat.calibration.calibrator import Calibrator
from textcat.calibration.fitting import fit_calibrator
from textcat.decision import Decision
from textcat.features.featurizer import NOTHING_KNOWN
from textcat.features.vocabulary import NoTermsError
from textcat.learners.protocol import Context
from textcat.options.resolved import Options
from textcat.outcomes import Outcomes
from textcat.report import Source
from textcat.training.folds import NEVER_HELD_OUT
from textcat.training.problem import Problem
from textcat.training.size import OUTCOMES_SHARE, fit_within_size

_ENOUGH_ROWS = 4_000  # accuracy is then known to half a point; a large corpus makes do with half
_CHEAP_FOLD = 2e7  # words and phrases × labels: about a tenth of a second
_MOST_SCORES = 30_000_000


@dataclass(frozen=True)
class HeldOut:
    source: Source
    rows: Array
    scores: Array
    unknown: Array
    truth: Sparse
    weights: Array
    fingerprints: Array

    @classmethod
    def join(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        rows, scores, unknown, weights, fingerprints = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("rows", "scores", "unknown", "weights", "fingerprints")
        )
        truth = sparse.vstack([part.truth for part in parts], format="csr")
        return cls(parts[0].source, rows, scores, unknown, truth, weights, fingerprints)

    @property
    def is_informative(self) -> bool:
        return bool((self.unknown != NOTHING_KNOWN).any())

    def calibrator(self, multi_label: bool) -> Calibrator:
        rows = np.flatnonzero(self.unknown != NOTHING_KNOWN)
        scores, unknown, weights = self.scores[rows], self.unknown[rows], self.weights[rows]
        return fit_calibrator(scores, unknown, self.truth[rows], weights, multi_label)

    def outcomes(self, calibrator: Calibrator, depth: int, max_size: int | None = None) -> Outcomes:
        """Of every row, or of evenly spaced ones where `max_size` leaves no room for all."""
        size = len(self.rows) * (12 * depth + 16) + 4 * self.truth.nnz
        rows = slice(None, None, math.ceil(size / (OUTCOMES_SHARE * max_size)) if max_size else 1)
        scores, unknown = self.scores[rows].copy(), self.unknown[rows].copy()
        ranking = calibrator.rank(scores, unknown, depth)
        return Outcomes.of(self.source, ranking, unknown, self.truth[rows], self.fingerprints[rows])


def enough_folds(problem: Problem) -> list[int]:
    """As many folds as it takes to measure well, and all of them where that costs little.

    The choice depends on the data alone, never on a clock, so that training stays repeatable.
    """
    folds, sizes = np.unique(problem.folds[problem.folds != NEVER_HELD_OUT], return_counts=True)
    labels = len(problem.examples.labels)
    if problem.counts.runs.matrix.nnz * (labels + 16) > _CHEAP_FOLD:
        wanted = min(_ENOUGH_ROWS // (1 + problem.counts.is_large), _MOST_SCORES // labels // 4)
        folds = folds[np.cumsum(sizes) - sizes < 0.9 * wanted]
    chosen: list[int] = folds.tolist()
    return chosen


def score_fold(problem: Problem, options: Options, fold: int, context: Context) -> HeldOut:
    examples, rows = problem.examples, np.flatnonzero(problem.folds == fold)
    rows = rows[:: -(-len(rows) * len(examples.labels) // _MOST_SCORES)].copy()
    truth = examples.targets[rows]
    try:
        fitted = fit_within_size(problem, problem.rows_outside(fold), options, context)
        scores, unknown = fitted.scores(rows)
    except NoTermsError:  # in a tiny set, the rows held out may be what keeps every term in
        scores = np.zeros(truth.shape, np.float32)
        unknown = np.full(len(rows), NOTHING_KNOWN, np.float32)
    weights, fingerprints = examples.weights[rows], problem.counts.fingerprints[rows]
    return HeldOut("held_out", rows, scores, unknown, truth, weights, fingerprints)


def ranking_depth(problem: Problem) -> int:
    """How many labels a text can be given: comfortably more than any training text has."""
    examples = problem.examples
    most = int(np.diff(examples.targets.indptr).max())
    return min(len(examples.labels), max(10, 2 * most)) if examples.multi_label else 1


def default_decision(problem: Problem, outcomes: Outcomes | None) -> Decision:
    examples = problem.examples
    labels = len(examples.labels)
    if not examples.multi_label:
        return Decision([0.0] * labels)
    keeps_best = bool(np.diff(examples.targets.indptr).all())
    if outcomes is None:
        return Decision([0.5] * labels, ranking_depth(problem), keeps_best)
    return Decision.for_best_f1(outcomes, labels, keeps_best)

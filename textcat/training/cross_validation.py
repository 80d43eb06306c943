"""Cross-validation: scores for each fold's rows from a model that was fitted without them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from textcat.calibration.calibrator import Calibrator
from textcat.calibration.fitting import fit_calibrator
from textcat.data.examples import Examples
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.features.terms.vocabulary import NoTermsError
from textcat.learners.protocol import Context
from textcat.metrics.comparison import PairedTest
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import RowSource
from textcat.model.decision import Decision
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array, Sparse
from textcat.training.progress import Meter, run_fits
from textcat.training.size import OUTCOMES_SHARE, fit_within_size
from textcat.training.training_set import TrainingSet


@dataclass(frozen=True)
class HeldOut:
    """Rows with known labels, scored by a model that was not trained on them."""

    source: RowSource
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
        """Whether the model knew a term of any of the rows."""
        return bool((self.unknown != NOTHING_KNOWN).any())

    def calibrate(
        self, examples: Examples, max_size: int | None = None
    ) -> tuple[Calibrator, Outcomes]:
        """The calibrator fitted to these scores, and the answers that it gives for them.

        Only evenly spaced rows are answered where `max_size` leaves no room to store them all.
        """
        known = np.flatnonzero(self.unknown != NOTHING_KNOWN)
        fitted_to = self.scores[known], self.unknown[known], self.truth[known], self.weights[known]
        calibrator = fit_calibrator(*fitted_to, examples.label_set.multi_label)
        depth = ranking_depth(examples)
        size = len(self.rows) * (12 * depth + 16) + 4 * self.truth.nnz
        rows = slice(None, None, math.ceil(size / (OUTCOMES_SHARE * max_size)) if max_size else 1)
        scores, unknown = self.scores[rows].copy(), self.unknown[rows].copy()
        ranking = calibrator.rank(scores, unknown, depth)
        truth, fingerprints = self.truth[rows], self.fingerprints[rows]
        return calibrator, Outcomes.of(self.source, ranking, unknown, truth, fingerprints)


def score_fold(training_set: TrainingSet, options: Options, fold: int, context: Context) -> HeldOut:
    examples, rows = training_set.examples, training_set.split.test_rows(fold)
    truth = examples.targets[rows]
    try:
        fitted = fit_within_size(
            training_set, training_set.split.training_rows(fold), options, context
        )
        scores, unknown = fitted.scores(rows)
    except NoTermsError:  # in a tiny set, the rows held out may be what keeps every term in
        scores = np.zeros(truth.shape, np.float32)
        unknown = np.full(len(rows), NOTHING_KNOWN, np.float32)
    weights, fingerprints = examples.weights[rows], training_set.fingerprints[rows]
    return HeldOut("held_out", rows, scores, unknown, truth, weights, fingerprints)


@dataclass(frozen=True)
class Trial:
    """One set of options, cross-validated."""

    options: Options
    folds: Sequence[HeldOut]
    seconds: float

    @classmethod
    def run(
        cls, training_set: TrainingSet, options: Options, folds: Sequence[int], meter: Meter
    ) -> "Trial":
        fits = [partial(score_fold, training_set, options, fold) for fold in folds]
        started = time.perf_counter()
        scored = run_fits(fits, options.training, meter)
        return cls(options, scored, time.perf_counter() - started)

    def accuracies(self) -> Array:
        """Each held-out row's accuracy, from 0 to 1."""
        return np.concatenate([row_accuracies(fold) for fold in self.folds])

    def lead_over(self, other: "Trial") -> float:
        """By how many standard errors this is the more accurate, row by row on the same folds."""
        return PairedTest.of(other.accuracies(), self.accuracies()).z


def row_accuracies(held: HeldOut) -> Array:
    """Return each row's accuracy: for a row with r labels, their share among its r best scores."""
    sizes = np.diff(held.truth.indptr)
    if sizes.max() <= 1:
        best = held.scores.argmax(axis=1)
        return np.asarray(held.truth[np.arange(len(best)), best], np.float64)
    ranked = np.argsort(-held.scores, axis=1, kind="stable")[:, : sizes.max()]
    right = np.take_along_axis(held.truth.toarray(), ranked, axis=1)
    found: Array = (right * (np.arange(sizes.max()) < sizes[:, None])).sum(axis=1) / sizes.clip(1)
    return found


def ranking_depth(examples: Examples) -> int:
    """How many labels a text can be given: comfortably more than any training text has."""
    labels, most = examples.label_set, int(np.diff(examples.targets.indptr).max())
    return min(len(labels), max(10, 2 * most)) if labels.multi_label else 1


def default_decision(examples: Examples, outcomes: Outcomes | None) -> Decision:
    """The rule of a model that is given no decision options."""
    labels = len(examples.label_set)
    if not examples.label_set.multi_label:
        return Decision([0.0] * labels)
    keeps_best = bool(np.diff(examples.targets.indptr).all())
    if outcomes is None:
        return Decision([0.5] * labels, ranking_depth(examples), keeps_best)
    return Decision.for_best_f1(outcomes, labels, keeps_best)

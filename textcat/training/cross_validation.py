"""Cross-validation: scores for each fold's rows from a model that was fitted without them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from textcat.data.scores import Scores
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.features.terms.vocabulary import NoTermsError
from textcat.learners.protocol import Context
from textcat.metrics.comparison import PairedTest
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array, Sparse
from textcat.training.progress import Meter, run_fits
from textcat.training.size import fit_within_size
from textcat.training.training_set import TrainingSet


@dataclass(frozen=True)
class HeldOut:
    """Rows with known labels, scored by a model that was not trained on them."""

    rows: Array
    scores: Scores
    unknown: Array
    truth: Sparse
    weights: Array
    fingerprints: Array
    copies: Array
    """How many of that model's training rows had each row's text, numbers aside."""
    labels_of_copies: Sparse
    """rows × labels: how many of those had each label."""
    repeats: "HeldOut | None" = None
    """The rows of which that model had seen a repeat or a near-repeat."""

    @classmethod
    def join(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        columns = map(_joined, zip(*(part._columns for part in parts), strict=True))
        repeats = [part.repeats for part in parts if part.repeats]
        return replace(cls(*columns), repeats=cls.join(repeats) if repeats else None)

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, which: Array | slice) -> "HeldOut":
        """Return the rows that a mask or a slice picks, without the `repeats`."""
        at = np.arange(len(self))[which]
        return HeldOut(*(column[at] for column in self._columns))

    @property
    def _columns(self) -> list[Any]:
        return [column for name, column in vars(self).items() if name != "repeats"]

    @property
    def is_informative(self) -> bool:
        """Whether the model knew a term of any of the rows, or of the repeats."""
        knows = bool((self.unknown != NOTHING_KNOWN).any())
        return knows or bool(self.repeats and self.repeats.is_informative)


def _joined(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], Scores):
        return Scores.join(parts)
    return (
        sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
    )


def score_fold(training_set: TrainingSet, options: Options, fold: int, context: Context) -> HeldOut:
    examples, split = training_set.examples, training_set.split
    training_rows, templates = split.training_rows(fold), training_set.counts.templates
    try:
        fitted = fit_within_size(training_set, training_rows, options, context)
    except NoTermsError:  # in a tiny set, the rows held out may be what keeps every term in
        fitted = None

    def scored(rows: Array) -> HeldOut:
        truth = examples.targets[rows]
        if fitted and len(rows):
            scores, unknown = fitted.scores(rows)
        else:
            width = options.learner.scores_per_text(truth.shape[1])
            scores = Scores(np.zeros((len(rows), width), np.float32))
            scores = replace(scores, shortlists=scores.labels if width < truth.shape[1] else None)
            unknown = np.full(len(rows), NOTHING_KNOWN, np.float32)
        weights, fingerprints = examples.weights[rows], training_set.fingerprints[rows]
        copies = count_copies(templates[rows], templates, examples.targets, training_rows)
        return HeldOut(rows, scores, unknown, truth, weights, fingerprints, *copies)

    return replace(scored(split.test_rows(fold)), repeats=scored(split.repeat_rows(fold)))


def count_copies(
    templates: Array, own: Array, targets: Sparse, rows: Array
) -> tuple[Array, Sparse]:
    """Return how many of the training `rows` have each of `templates`, in all and by label.

    `own` and `targets` are the templates and the labels of all training rows.
    """
    distinct, text_of_row = np.unique(templates, return_inverse=True)
    copies = rows[np.isin(own[rows], distinct[distinct != 0])]
    places = np.searchsorted(distinct, own[copies]), np.arange(len(copies))
    members = sparse.csr_array(
        (np.ones(len(copies), np.float32), places), (len(distinct), len(copies))
    )
    by_label = members @ targets[copies]
    return members.sum(axis=1)[text_of_row], by_label[text_of_row]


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
        return PairedTest.of(other._with_near_repeats(), self._with_near_repeats()).z

    def _with_near_repeats(self) -> Array:
        """The accuracies, and those on near-repeats. Copies would reward learning by heart."""
        near = [
            row_accuracies(fold.repeats)[
                (fold.repeats.copies == 0) & ~np.isin(fold.repeats.rows, fold.rows)
            ]
            for fold in self.folds
            if fold.repeats
        ]
        return np.concatenate([self.accuracies(), *near])


def row_accuracies(held: HeldOut) -> Array:
    """Return each row's accuracy: for a row with r labels, their share among its r best scores."""
    sizes = np.diff(held.truth.indptr)
    if sizes.max() <= 1:
        best = held.scores.best()
        return np.asarray(held.truth[np.arange(len(best)), best], np.float64)
    ranked = np.argsort(-held.scores.values, axis=1, kind="stable")[:, : sizes.max()]
    right = np.take_along_axis(held.scores.aligned(held.truth), ranked, axis=1)
    found: Array = (right * (np.arange(ranked.shape[1]) < sizes[:, None])).sum(axis=1) / sizes.clip(
        1
    )
    return found

"""Rows whose label is probably wrong, ranked by the log odds of a better label against it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from textcat.calibration.calibrator import Calibrator
from textcat.data.examples import Examples
from textcat.data.labels import MANY_LABELS
from textcat.evaluation.findings import Suspect
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.metrics.report import RARE_ROWS, Report
from textcat.runtime.arrays import Array
from textcat.training.cross_validation import HeldOut

# The prior log odds that a given label is right, supposing that 19 in 20 are.
_TRUST = special.logit(0.95)
_LEARNED_RECALL = 0.5

_Candidate = tuple[float, int, list[int]]
"""The log odds, the row's position among the examples, and the labels that it should have."""


def find_suspects(
    examples: Examples, folds: Sequence[HeldOut], calibrator: Calibrator, report: Report
) -> list[Suspect]:
    learned = np.array([figures.recall >= _LEARNED_RECALL for figures in report.per_label.values()])
    can_be_judged = np.ones(len(learned), bool)
    if len(learned) > MANY_LABELS:  # Most then have too few rows to be found again.
        can_be_judged = learned = learned & (examples.targets.count_nonzero(axis=0) > RARE_ROWS)
    candidates: list[_Candidate] = []
    for fold in folds:
        if examples.label_set.multi_label:
            candidates += _better_sets(fold, calibrator, learned)
        else:
            candidates += _better_labels(fold, calibrator, can_be_judged)
    return [
        Suspect(
            examples.rows[position],
            examples.ids[position],
            examples.texts[position],
            examples.labels[position],
            examples.label_set.row_label(suggested),
            float(special.expit(log_odds - _TRUST)),
        )
        for log_odds, position, suggested in sorted(
            candidates, key=lambda each: (-each[0], each[1])
        )
    ]


def _better_labels(
    fold: HeldOut, calibrator: Calibrator, can_be_judged: Array
) -> Iterator[_Candidate]:
    """The rows whose best label is far ahead of their own.

    The lead is measured by the plain softmax, not the calibrated confidence: wrong labels teach a
    calibrator to distrust the clearest scores, which are the ones that reveal those labels.
    """
    scores, best = fold.scores.values, fold.scores.best()
    # A label that is off the shortlist is at least as far behind as the last one on it.
    of_given = np.where(fold.scores.aligned(fold.truth), scores, scores.min(axis=1)[:, None]).max(1)
    log_odds = calibrator.slope * (scores.max(axis=1) - of_given)
    for at in _doubted(fold, (log_odds > _TRUST) & can_be_judged[fold.truth.indices]):
        yield float(log_odds[at]), int(fold.rows[at]), [int(best[at])]


def _better_sets(fold: HeldOut, calibrator: Calibrator, learned: Array) -> Iterator[_Candidate]:
    """The multi-label rows that should gain or lose labels. The log odds of the changes add up.

    Only a `learned` label is ever taken away: the others are improbable on their own rows too.
    """
    given, labels = fold.scores.aligned(fold.truth) > 0, fold.scores.labels
    chances = calibrator.probabilities(fold.scores.values, fold.unknown)
    logits = special.logit(chances.clip(1e-9, 1 - 1e-9))
    changes = np.where(given, (logits < 0) & learned[labels], logits > 0)
    against = np.abs(logits) * changes
    clear = against.max(axis=1) > _TRUST
    for at in _doubted(fold, clear):
        suggested = np.setxor1d(fold.truth[[at]].indices, labels[at, changes[at]]).tolist()
        yield float(against[at].sum()), int(fold.rows[at]), suggested


def _doubted(fold: HeldOut, clear: Array) -> Array:
    """Return the positions marked `clear`, except texts with no known word to be scored by."""
    return np.flatnonzero(clear & (fold.unknown != NOTHING_KNOWN))

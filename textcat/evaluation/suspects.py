"""Rows whose label is probably wrong, ranked by the log odds of a better label against it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from textcat.arrays import Array
from textcat.calibration.calibrator import Calibrator
from textcat.evaluation.findings import Suspect, row_label
from textcat.examples import Examples
from textcat.features.featurizer import NOTHING_KNOWN
from textcat.report import Report
from textcat.training.held_out import HeldOut

# What a given label counts for against the model, supposing that 19 in 20 are right.
_TRUST = special.logit(0.95)
_LEARNED_RECALL = 0.5

Doubt = tuple[float, int, list[int]]
"""The log odds, the row's position among the examples, and the labels that it should have."""


def find_suspects(
    examples: Examples, folds: Sequence[HeldOut], calibrator: Calibrator, report: Report
) -> list[Suspect]:
    learned = np.array([figures.recall >= _LEARNED_RECALL for figures in report.per_label.values()])
    doubts: list[Doubt] = []
    for fold in folds:
        if examples.multi_label:
            doubts += _better_sets(fold, calibrator, learned)
        else:
            doubts += _better_labels(fold, calibrator)
    given = examples.label_numbers()
    return [
        Suspect(
            int(examples.rows[position]),
            examples.ids[position],
            examples.texts[position],
            row_label(examples, given[position]),
            row_label(examples, suggested),
            float(special.expit(log_odds - _TRUST)),
        )
        for log_odds, position, suggested in sorted(doubts, key=lambda doubt: (-doubt[0], doubt[1]))
    ]


def _better_labels(fold: HeldOut, calibrator: Calibrator) -> Iterator[Doubt]:
    """Every row gets the calibrator's plain softmax rather than its confidence.

    Wrong labels teach a calibrator to distrust the clearest scores, which are the very ones that
    give those labels away.
    """
    of_given = fold.scores[np.arange(len(fold.rows)), fold.truth.indices]
    log_odds = calibrator.slope * (fold.scores.max(axis=1) - of_given)
    for at in _doubted(fold, log_odds > _TRUST):
        yield float(log_odds[at]), int(fold.rows[at]), [int(fold.scores[at].argmax())]


def _better_sets(fold: HeldOut, calibrator: Calibrator, learned: Array) -> Iterator[Doubt]:
    """Each label is judged alone, so the log odds of a row's changes add up.

    Only a `learned` label is ever taken away: the others are improbable on their own rows too.
    """
    given = fold.truth.astype(bool).toarray()
    logits = special.logit(calibrator.probabilities(fold.scores, fold.unknown).clip(1e-9, 1 - 1e-9))
    changes = np.where(given, (logits < 0) & learned, logits > 0)
    against = np.abs(logits) * changes
    clear = against.max(axis=1) > _TRUST
    for at in _doubted(fold, clear):
        suggested = np.flatnonzero(given[at] ^ changes[at]).tolist()
        yield float(against[at].sum()), int(fold.rows[at]), suggested


def _doubted(fold: HeldOut, clear: Array) -> Array:
    """The scores of a text with no known word say only which labels are common."""
    return np.flatnonzero(clear & (fold.unknown != NOTHING_KNOWN))

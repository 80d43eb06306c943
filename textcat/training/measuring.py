"""From held-out scores to a model's probabilities, and to the outcomes behind its report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textcat.calibration.calibrator import Calibrator
from textcat.calibration.fitting import fit_calibrator
from textcat.calibration.recurring import RecurringTexts
from textcat.data.examples import Examples
from textcat.data.scores import Scores
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.metrics.outcomes import CANDIDATES, Outcomes
from textcat.metrics.report import RowSource, SplitKind
from textcat.model.decision import Decision
from textcat.model.tuning import for_best_f1
from textcat.training.cross_validation import HeldOut
from textcat.training.size import OUTCOMES_SHARE
from textcat.training.splitting import Split
from textcat.training.training_set import TrainingSet

_RECURRING_SHARE = 0.02  # of the rows; fewer are not worth a look-up for every text
_BYTES_PER_RECURRING_TEXT, _CANDIDATES_WHEN_SMALL = 32, 3
_FEWEST_TO_CALIBRATE = 20


@dataclass(frozen=True)
class Calibration:
    """What turns a training set's held-out scores into outcomes."""

    examples: Examples
    calibrator: Calibrator
    recurring: RecurringTexts | None
    max_size: int | None

    @classmethod
    def fit(
        cls,
        examples: Examples,
        held: HeldOut,
        recurring: RecurringTexts | None,
        max_size: int | None,
    ) -> "Calibration":
        """Fit to `held`. If there are `recurring` texts, the calibrator is fitted to the others."""
        is_known, has_copy = held.unknown != NOTHING_KNOWN, held.copies > 0
        is_enough = np.count_nonzero(is_known & ~has_copy) >= _FEWEST_TO_CALIBRATE
        rows = held.only(is_known & ~has_copy if recurring and is_enough else is_known)
        multi_label = examples.label_set.multi_label
        calibrator = fit_calibrator(
            rows.scores, rows.unknown, rows.truth, rows.weights, multi_label
        )
        if recurring and (rows := held.only(has_copy)):
            labels, _, confidence = calibrator.rank(rows.scores, rows.unknown, 1)
            best = np.arange(len(rows)), labels[:, 0]
            votes, right = rows.labels_of_copies[best], rows.truth[best]
            recurring = recurring.fitted_to(rows.copies, votes, confidence[:, 0], right)
            if recurring is None:
                return cls.fit(examples, held, None, max_size)
        return cls(examples, calibrator, recurring, max_size)

    def of_folds(self, split: Split, held: HeldOut, shuffled: HeldOut | None = None) -> Outcomes:
        """Return the outcomes of a split's folds, and of any `shuffled` ones beside them."""
        step = self._step([held, held.repeats, shuffled])

        def outcomes(rows: HeldOut, kind: SplitKind) -> Outcomes:
            return replace(self._outcomes("held_out", rows, step), split=kind)

        is_repeat = split.has_repeats()
        among = ~self.examples.is_correction if split.kind == "shuffled" else held.rows
        return replace(
            outcomes(held, split.kind).with_design_effect(split.units[held.rows[::step]]),
            period=split.period(),
            repeats=outcomes(held.repeats, split.kind) if held.repeats else None,
            repeat_share=float(is_repeat[among].mean()),
            is_lone=(~is_repeat[held.rows[::step]]).astype(np.uint8) if held.repeats else None,
            shuffled=outcomes(shuffled, "shuffled") if shuffled else None,
        )

    def of_validation(self, held: HeldOut) -> Outcomes:
        outcomes = self._outcomes("validation", held, self._step([held]))
        return outcomes.with_design_effect(outcomes.fingerprints)

    def _outcomes(self, source: RowSource, held: HeldOut, step: int) -> Outcomes:
        held = held.only(slice(None, None, step))
        ranking = self.calibrator.rank(held.scores, held.unknown, self._depth)
        labels, of_all = self.examples.label_set, None
        if self.recurring or labels.taxonomy:
            chances = self.calibrator.probabilities(held.scores.values, held.unknown)
            if self.recurring and (rows := np.flatnonzero(held.copies)).size:
                copies = held.copies[rows], held.scores[rows].aligned(held.labels_of_copies[rows])
                chances[rows] = self.recurring.earned(chances[rows], *copies)
            places = self.calibrator.rank(
                Scores(held.scores.values), held.unknown, self._depth
            ).labels
            ranking.probabilities[:] = np.take_along_axis(chances, places, axis=1)
            of_all = replace(
                held.scores, values=chances, others=self.calibrator.of_each_other(chances)
            )
        return Outcomes.of(
            source, ranking, held.unknown, held.truth, held.fingerprints, labels.multi_label
        ).in_taxonomy(labels.taxonomy, of_all)

    @property
    def _depth(self) -> int:
        if self.examples.label_set.multi_label:
            return ranking_depth(self.examples)
        return min(
            len(self.examples.label_set), _CANDIDATES_WHEN_SMALL if self.max_size else CANDIDATES
        )

    def _step(self, parts: Sequence[HeldOut | None]) -> int:
        """Return n, so that keeping every nth row fits `max_size`."""
        if not self.max_size:
            return 1
        per_row = (
            12 * self._depth + 16 if self.examples.label_set.multi_label else 6 * self._depth + 23
        )
        if taxonomy := self.examples.label_set.taxonomy:
            per_row += 8 * taxonomy.paths.shape[1]
        size = sum(len(part) * per_row + 4 * part.truth.nnz for part in parts if part)
        room = OUTCOMES_SHARE * self.max_size - _BYTES_PER_RECURRING_TEXT * len(
            self.recurring or ()
        )
        return math.ceil(size / room)


def calibrate_folds(training_set: TrainingSet, held: HeldOut, max_size: int | None) -> Calibration:
    """Fit to all that the training set's split held out: the rows of its folds, and the repeats."""
    if training_set.split.kind == "shuffled" and held.repeats:
        held = HeldOut.join([held, held.repeats])
    return Calibration.fit(
        training_set.examples, held, recurring_texts(training_set, max_size), max_size
    )


def recurring_texts(training_set: TrainingSet, max_size: int | None) -> RecurringTexts | None:
    most = max_size and int(OUTCOMES_SHARE * max_size / 4 / _BYTES_PER_RECURRING_TEXT)
    examples = training_set.examples
    # The values of fields may be what tells a text's copies apart.
    if examples.fields or not examples:
        return None
    recurring = RecurringTexts.of(training_set.counts.templates, examples.targets, most)
    return recurring if recurring.rows.sum() >= _RECURRING_SHARE * len(examples) else None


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
    if outcomes is None or not outcomes.answerable.any():
        return Decision([0.5] * labels, ranking_depth(examples), keeps_best)
    return for_best_f1(outcomes, labels, keeps_best)

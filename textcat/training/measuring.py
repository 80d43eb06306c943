"""From held-out scores to a model's probabilities, and to the outcomes behind its report."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textcat.calibration.calibrator import Calibrator
from textcat.calibration.fitting import fit_calibrator
from textcat.calibration.recurring import RecurringTexts
from textcat.data.labels import LabelTally
from textcat.data.scores import Scores
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.learners.protocol import Fit
from textcat.metrics.outcomes import CANDIDATES, Outcomes
from textcat.metrics.report import RowSource, SplitKind
from textcat.model.decision import Decision
from textcat.model.tuning import for_best_f1
from textcat.runtime.arrays import Array
from textcat.training.cross_validation import HeldOut
from textcat.training.size import OUTCOMES_SHARE
from textcat.training.splitting import Split
from textcat.training.training_set import TrainingSet

_RECURRING_SHARE = 0.02  # of the rows; fewer are not worth a look-up for every text
_BYTES_PER_RECURRING_TEXT, _CANDIDATES_WHEN_SMALL = 32, 3
_FEWEST_TO_CALIBRATE = 20
_GUESSED_SLOPE = 2.0  # for scores that span about 1, where nothing could be held out
_TOO_MANY_FOR_LUCK = 30  # rows without a mistake


@dataclass(frozen=True)
class Calibration:
    """What turns a training set's held-out scores into outcomes."""

    tally: LabelTally
    calibrator: Calibrator
    recurring: RecurringTexts | None
    max_size: int | None

    @classmethod
    def fit(
        cls,
        tally: LabelTally,
        held: HeldOut,
        recurring: RecurringTexts | None,
        max_size: int | None,
    ) -> "Calibration":
        """Fit to `held`. If there are `recurring` texts, the calibrator is fitted to the others."""
        is_known, has_copy = held.unknown != NOTHING_KNOWN, held.copies > 0
        is_enough = np.count_nonzero(is_known & ~has_copy) >= _FEWEST_TO_CALIBRATE
        rows = held.only(is_known & ~has_copy if recurring and is_enough else is_known)
        multi_label = tally.labels.multi_label
        calibrator = fit_calibrator(
            rows.scores, rows.unknown, rows.truth, rows.weights, multi_label
        )
        if recurring and (rows := held.only(has_copy)):
            labels, _, confidence = calibrator.rank(rows.scores, rows.unknown, 1)
            best = np.arange(len(rows)), labels[:, 0]
            votes, right = rows.labels_of_copies[best], rows.truth[best]
            recurring = recurring.fitted_to(rows.copies, votes, confidence[:, 0], right)
            if recurring is None:
                return cls.fit(tally, held, None, max_size)
        return cls(tally, calibrator, recurring, max_size)

    def of_folds(self, split: Split, held: HeldOut, shuffled: HeldOut | None = None) -> Outcomes:
        """Return the outcomes of a split's folds, and of any `shuffled` ones beside them."""
        is_repeat = split.has_repeats()
        among = ~split.examples.is_correction if split.kind == "shuffled" else held.rows
        outcomes = self.of_held_out(held, split.kind, split.units, is_repeat, shuffled)
        return replace(outcomes, period=split.period(), repeat_share=float(is_repeat[among].mean()))

    def of_held_out(
        self,
        held: HeldOut,
        kind: SplitKind,
        units: Array,
        is_repeat: Array,
        shuffled: HeldOut | None = None,
    ) -> Outcomes:
        """`units` and `is_repeat` are of all the rows that `held.rows` counts among."""
        step = self._step([held, held.repeats, shuffled])

        def outcomes(rows: HeldOut, kind: SplitKind) -> Outcomes:
            return replace(self._outcomes("held_out", rows, step), split=kind)

        return replace(
            outcomes(held, kind).with_design_effect(units[held.rows[::step]]),
            repeats=outcomes(held.repeats, kind) if held.repeats else None,
            is_lone=(~is_repeat[held.rows[::step]]).astype(np.uint8) if held.repeats else None,
            shuffled=outcomes(shuffled, "shuffled") if shuffled else None,
        )

    def of_validation(self, held: HeldOut) -> Outcomes:
        outcomes = self._outcomes("validation", held, self._step([held]))
        return outcomes.with_design_effect(outcomes.fingerprints)

    def _outcomes(self, source: RowSource, held: HeldOut, step: int) -> Outcomes:
        held = held.only(slice(None, None, step))
        ranking = self.calibrator.rank(held.scores, held.unknown, self._depth)
        labels, of_all = self.tally.labels, None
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
        if self.tally.labels.multi_label:
            return _ranking_depth(self.tally)
        return min(len(self.tally.labels), _CANDIDATES_WHEN_SMALL if self.max_size else CANDIDATES)

    def _step(self, parts: Sequence[HeldOut | None]) -> int:
        """Return n, so that keeping every nth row fits `max_size`."""
        if not self.max_size:
            return 1
        per_row = 12 * self._depth + 16 if self.tally.labels.multi_label else 6 * self._depth + 23
        if taxonomy := self.tally.labels.taxonomy:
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
        training_set.examples.tally, held, recurring_texts(training_set, max_size), max_size
    )


def recurring_texts(training_set: TrainingSet, max_size: int | None) -> RecurringTexts | None:
    most = max_size and int(OUTCOMES_SHARE * max_size / 4 / _BYTES_PER_RECURRING_TEXT)
    examples = training_set.examples
    # The values of fields may be what tells a text's copies apart.
    if examples.fields or not examples:
        return None
    recurring = RecurringTexts.of(training_set.counts.templates, examples.targets, most)
    return if_common(recurring, len(examples))


def if_common(recurring: RecurringTexts, rows: int) -> RecurringTexts | None:
    return recurring if recurring.rows.sum() >= _RECURRING_SHARE * rows else None


def uncalibrated(fit: Fit, multi_label: bool, wanted: bool, *, is_unmeasured: bool) -> Calibrator:
    """The calibrator of a model that has no held-out scores to fit one to.

    One that `is_unmeasured` learnt from pseudo-labels or hard cases, where rough odds mislead.
    """
    if is_unmeasured or not (fit.gives_log_odds or wanted):
        return Calibrator.constant("signs" if multi_label else "none", even_at=fit.boundary)
    slope = 1.0 if fit.gives_log_odds else _GUESSED_SLOPE
    return Calibrator.constant("sigmoid" if multi_label else "softmax", slope, fit.boundary)


def report_warnings(outcomes: Outcomes | None, giveaways: Iterable[str]) -> Iterator[str]:
    """Yield warnings if there are no figures, or if they seem too good to be true."""
    if outcomes is None:
        yield (
            "Too few texts share words for any to be checked, so there is no report and the "
            "probabilities are rough. Add more texts."
        )
    elif giveaways := list(giveaways):
        yield from giveaways
    elif len(outcomes) >= _TOO_MANY_FOR_LUCK and outcomes.right[:, 0].all():
        yield (
            f"The best guess was right for all {len(outcomes):,} rows that it was measured on, "
            "which is rare. Check that the texts do not give their labels away: top_terms and "
            "textcat inspect show what it goes by."
        )


def _ranking_depth(tally: LabelTally) -> int:
    """How many labels a text can be given: comfortably more than any training text has."""
    return min(len(tally.labels), max(10, 2 * tally.most)) if tally.labels.multi_label else 1


def default_decision(tally: LabelTally, outcomes: Outcomes | None) -> Decision:
    """The rule of a model that is given no decision options."""
    labels, keeps_best = len(tally.labels), tally.fewest > 0
    if not tally.labels.multi_label:
        return Decision([0.0] * labels)
    if outcomes is None or not outcomes.answerable.any():
        return Decision([0.5] * labels, _ranking_depth(tally), keeps_best)
    return for_best_f1(outcomes, labels, keeps_best)

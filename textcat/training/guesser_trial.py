"""Cross-validating the guesser, beside a plain model and to see what labelling is worth."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from textcat.features.terms.vocabulary import NoTermsError
from textcat.learners.protocol import Context
from textcat.metrics.comparison import PairedTest
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array
from textcat.training.guessing import Guesser, margins
from textcat.training.progress import Meter, run_fits
from textcat.training.splitting import NEVER_HELD_OUT, assign_folds
from textcat.training.training_set import TrainingSet

FOLDS = 5

_FEWEST_ROWS = 20
_UNLIKE_THE_POOL = 0.12  # how far the labelled rows' mean `margin_rank` is from a half


class _Fold(NamedTuple):
    """Each array has a value for each held-out row."""

    guesser_is_right: Array
    model_is_right: Array
    margin_rank: Array
    """The share of the pool that has a smaller margin."""
    changed: float
    """The share of the pool that gets another label without these rows."""


@dataclass(frozen=True)
class GuesserTrial:
    lead: float
    """By how many standard errors the guesser is ahead of the plain model."""
    changed_by_100_labels: float
    is_unlike_the_pool: bool
    """Whether the labelled rows are plainly harder or easier."""
    is_on_hard_cases: bool
    """Whether they are plainly harder for the guesser, as suggested rows are."""

    @classmethod
    def run(
        cls, guesser: Guesser, training_set: TrainingSet, plain: Options, meter: Meter
    ) -> "GuesserTrial | None":
        """Return the findings, or None if there are too few labelled rows.

        Corrections are held out too, since they can compare though they cannot measure.
        Near-repeats are not held out together, as the pool's texts have those among the rows too.
        """
        examples, training = training_set.examples, plain.training
        if len(examples) < _FEWEST_ROWS:
            return None
        units = training_set.counts.templates
        numbers = assign_folds(units, examples.targets, training.seed, examples.described)
        numbers = np.where(numbers == NEVER_HELD_OUT, numbers, numbers % FOLDS)
        if not len(used := np.setdiff1d(numbers, NEVER_HELD_OUT)):
            return None
        pool = np.arange(len(examples), len(guesser.vectors))
        with_all = guesser.scores(pool, training_set.all_rows, examples.targets).argmax(axis=1)

        def fold(number: int, context: Context) -> _Fold:
            held, rest = np.flatnonzero(numbers == number), np.flatnonzero(numbers != number)
            scores = guesser.scores(np.append(held, pool), rest, examples.targets[rest])
            own, of_pool = np.split(scores, [len(held)])
            of_model = training_set.fit(rest, plain, context).scores(held)[0]
            truth = examples.targets[held].indices
            return _Fold(
                own.argmax(axis=1) == truth,
                of_model.best() == truth,
                np.searchsorted(np.sort(margins(of_pool)), margins(own)) / len(pool),
                float(np.mean(of_pool.argmax(axis=1) != with_all)),
            )

        try:
            folds = run_fits([partial(fold, number) for number in used], training, meter)
        except NoTermsError:
            return None
        *columns, changed = zip(*folds, strict=True)
        of_guesser, of_model, ranks = (np.concatenate(each).astype(float) for each in columns)
        # Of random rows the ranks are uniform, and chance moves their mean by this much.
        chance = 3 / math.sqrt(12 * len(ranks))
        is_unlike = bool(abs(ranks.mean() - 0.5) > max(_UNLIKE_THE_POOL, chance))
        return cls(
            PairedTest.of(of_model, of_guesser).z,
            min(1.0, 100 * sum(changed) / len(ranks)),
            is_unlike,
            is_unlike and bool(ranks.mean() < 0.5),
        )

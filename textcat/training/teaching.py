"""Choosing who guesses the pool's labels, if anyone, and saying what labelling has achieved."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import sparse

from textcat.features.geometry import dense_vectors
from textcat.features.terms.vocabulary import NoTermsError
from textcat.learners.protocol import Context
from textcat.metrics.comparison import PairedTest
from textcat.options.resolved import Options, change_options
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.memory import require_memory
from textcat.runtime.threads import Progress
from textcat.training.added_rows import Teacher
from textcat.training.guessing import MOST_LABELLED, Guesser
from textcat.training.progress import Meter, run_fits
from textcat.training.search import with_usual_weights
from textcat.training.splitting import NEVER_HELD_OUT, assign_folds
from textcat.training.training_set import TrainingSet

# Lighter than usual, since the guesses already carry what the encoder knows. A search for it would
# take many large fits.
_ENCODER_WEIGHT = 0.8
_GUESS_WEIGHT, _DISTILLED_WEIGHT, _SURE_SHARE = 0.3, 1.0, 0.5
_FEWEST_TO_JUDGE, _PLENTY = 20, 2_000  # labelled rows
_CLEARLY_WORSE, _BETTER = -2.0, 0.5  # standard errors
_FOLDS, _FOLDS_IF_UNFAIR = 5, 3
_UNFAIR_SHIFT = 0.12  # of the labelled rows' mean place in the pool, ordered by ease
_NOT_WORTH_IT = 0.005


@dataclass(frozen=True)
class Lesson:
    """A training set with its teacher, and what was found out in choosing that."""

    training_set: TrainingSet
    options: Options
    warnings: list[str] = field(default_factory=list)
    is_unfair: bool = False
    """Whether the rows to be held out are plainly harder or easier than the pool."""
    diagnostics: dict[str, float] = field(default_factory=dict)


def teach(training_set: TrainingSet, options: Options, progress: Progress | None) -> Lesson:
    """Choose the pool's teacher: a `Guesser`, unless a model of the labelled rows guesses better.

    Such a model has nothing to teach itself, so it only teaches a distilled one.
    """
    examples, added, lesson = (
        training_set.examples,
        training_set.added,
        Lesson(training_set, options),
    )
    if not (added and len(added.pool)):
        return lesson
    if not examples.label_set.multi_label and len(examples) <= MOST_LABELLED:
        meter = Meter(progress, "Guessing labels", 0, 1, _FOLDS)
        meter.of_fit()(0)
        judge = _Judge.of(training_set, _plain(options, training_set))
        trials = judge.trials(meter) if len(examples) >= _FEWEST_TO_JUDGE else []
        if trials:
            change = judge.change_by_100_labels(trials)
            lesson = replace(
                lesson,
                warnings=list(_advice(change)),
                is_unfair=judge.finds_unfair(trials),
                diagnostics={"changed_by_100_labels": change},
            )
        if not trials or _lead(trials) > (_BETTER if len(examples) >= _PLENTY else _CLEARLY_WORSE):
            return _with_teacher(lesson, judge.teacher)
    if options.training.distil:
        return _with_teacher(
            lesson, partial(_by_model, training_set, _plain(options, training_set))
        )
    unused = "Guessed labels would not help these rows, so the model does without unlabelled."
    return replace(lesson, warnings=[*lesson.warnings, unused])


def _with_teacher(lesson: Lesson, teacher: Teacher) -> Lesson:
    training_set, options = lesson.training_set, lesson.options
    assert training_set.added is not None
    weight = _DISTILLED_WEIGHT if options.training.distil else _GUESS_WEIGHT
    added = replace(training_set.added, teacher=teacher, guess_weight=weight)
    if training_set.embeddings and options.features.encoder_weight is None:
        options = Options.parse({**options.given, "encoder_weight": _ENCODER_WEIGHT})
    # Each fold now costs a fit to the whole pool.
    split = training_set.split.in_folds(_FOLDS_IF_UNFAIR if lesson.is_unfair else _FOLDS)
    taught = replace(training_set, added=added, split=split)
    return replace(lesson, training_set=taught, options=options)


def _by_model(
    training_set: TrainingSet, options: Options, rows: Array, context: Context
) -> tuple[Sparse, Array]:
    assert training_set.added is not None
    fitted = training_set.fit(rows, options, context.between(0, 0))
    scores = fitted.scores(training_set.added.pool)[0]
    if not training_set.examples.label_set.multi_label:
        return _best_labels(scores), _sureness(scores)
    accepted = sparse.csr_array(scores > fitted.fit.boundary, dtype=np.float32)
    return accepted.maximum(_best_labels(scores)), np.ones(len(scores))


def _plain(options: Options, training_set: TrainingSet) -> Options:
    """Return the options of a model that keeps its encoder, and needs no search."""
    given = {name: value for name, value in options.given.items() if name != "distil"}
    if options.learner.method == "auto":
        given = change_options(given, {"method": None})
    return with_usual_weights(training_set, Options.parse(given))


@dataclass(frozen=True)
class _Trial:
    """The guesser and a plain model, with some of the labelled rows held out."""

    rows: Array
    guesser_is_right: Array
    model_is_right: Array
    pool_guesses: Array
    ease: Array
    """For each of the rows, the share of the pool that the guesser is less sure of."""


@dataclass(frozen=True)
class _Judge:
    training_set: TrainingSet
    options: Options
    guesser: Guesser
    pool: Array
    """The pool's rows as the guesser numbers them, which is without the descriptions."""

    @classmethod
    def of(cls, training_set: TrainingSet, options: Options) -> "_Judge":
        added, labels = training_set.added, len(training_set.examples.label_set)
        assert added is not None
        rows = np.append(training_set.all_rows, added.pool)
        require_memory(
            32 * len(rows) * labels,
            f"Guessing among {labels:,} labels for {len(added.pool):,} unlabelled texts",
            "Give fewer of them.",
        )
        embeddings = training_set.embeddings.vectors if training_set.embeddings else None
        vectors = dense_vectors(added.counts, embeddings)
        meanings = vectors if embeddings is None else embeddings
        guesser = Guesser.of(
            vectors[rows], meanings[rows], meanings[added.descriptions], added.described, labels
        )
        return cls(training_set, options, guesser, np.arange(len(training_set.examples), len(rows)))

    def scores(self, rows: Array, labelled: Array) -> Array:
        return self.guesser.scores(rows, labelled, self.training_set.examples.targets[labelled])

    def teacher(self, rows: Array, _context: Context) -> tuple[Sparse, Array]:
        scores = self.scores(self.pool, rows)
        return _best_labels(scores), _sureness(scores)

    def trials(self, meter: Meter) -> list[_Trial]:
        """Hard cases are held out here too: they cannot measure, but they can compare.

        Near-repeats are not held out together, as the pool's texts have those among the rows too.
        """
        training_set, training = self.training_set, self.options.training
        examples = training_set.examples
        folds = assign_folds(
            training_set.counts.templates, examples.targets, training.seed, examples.described
        )
        folds = np.where(folds == NEVER_HELD_OUT, folds, folds % _FOLDS)
        fits = [partial(self._trial, folds == fold) for fold in np.setdiff1d(folds, NEVER_HELD_OUT)]
        try:
            return run_fits(fits, training, meter) if fits else []
        except NoTermsError:
            return []

    def _trial(self, is_held: Array, context: Context) -> _Trial:
        held, rest = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        truth = self.training_set.examples.targets[held].indices
        own, of_pool = np.split(self.scores(np.append(held, self.pool), rest), [len(held)])
        model = self.training_set.fit(rest, self.options, context)
        right = (each.argmax(axis=1) == truth for each in (own, model.scores(held)[0]))
        ease = np.searchsorted(np.sort(margins(of_pool)), margins(own)) / len(of_pool)
        return _Trial(held, next(right), next(right), of_pool.argmax(axis=1), ease)

    def change_by_100_labels(self, trials: list[_Trial]) -> float:
        """Return the share of the pool's guesses that change for want of 100 of the labels."""
        guesses = self.scores(self.pool, self.training_set.all_rows).argmax(axis=1)
        changed = sum(float(np.mean(trial.pool_guesses != guesses)) for trial in trials)
        return min(1.0, 100 * changed / sum(len(trial.rows) for trial in trials))

    def finds_unfair(self, trials: list[_Trial]) -> bool:
        """Whoever passes corrections has already set the hard cases apart, and is believed."""
        if self.training_set.examples.is_correction.any():
            return False
        shares = np.concatenate([trial.ease for trial in trials])
        # Of random rows these are uniform, and chance moves their mean by this much.
        chance = 3 / math.sqrt(12 * len(shares))
        return bool(abs(shares.mean() - 0.5) > max(_UNFAIR_SHIFT, chance))


def _lead(trials: list[_Trial]) -> float:
    """By how many standard errors the guesser is ahead of the plain model."""
    model = np.concatenate([trial.model_is_right for trial in trials]).astype(float)
    guesser = np.concatenate([trial.guesser_is_right for trial in trials]).astype(float)
    return PairedTest.of(model, guesser).z


def _advice(change: float) -> Iterator[str]:
    if change < _NOT_WORTH_IT:
        yield (
            f"More labelling has stopped paying: 100 labels now change the guess for {change:.1%} "
            "of the unlabelled texts."
        )


def margins(scores: Array) -> Array:
    """Return each row's lead of its best label over the second."""
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    lead: Array = best - second
    return lead


def _best_labels(scores: Array) -> Sparse:
    labels = sparse.eye_array(scores.shape[1], dtype=np.float32, format="csr")
    return labels[scores.argmax(axis=1)]


def _sureness(scores: Array) -> Array:
    """From 0 for a toss-up, to 1 for the surer half. A doubtful text so stays doubtful."""
    leads = margins(scores).astype(np.float64)
    sureness: Array = (leads / max(np.quantile(leads, 1 - _SURE_SHARE), 1e-9)).clip(max=1)
    return sureness

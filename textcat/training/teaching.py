"""Choosing the teacher that gives a pool its pseudo-labels, if any would help."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import sparse

from textcat.data.scores import Scores
from textcat.display.wording import listing
from textcat.features.geometry import dense_vectors
from textcat.learners.protocol import Context
from textcat.options.resolved import Options, change_options
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.memory import require_memory
from textcat.runtime.threads import Progress
from textcat.training.added_rows import AddedRows, Teacher
from textcat.training.guesser_trial import FOLDS, GuesserTrial
from textcat.training.guessing import MOST_LABELLED, Guesser, margins
from textcat.training.progress import Meter
from textcat.training.search import with_usual_weights
from textcat.training.training_set import TrainingSet

# Lighter than usual, since the pseudo-labels already carry what the encoder knows. A search for it
# would take many large fits.
_ENCODER_WEIGHT = 0.8
_POOL_WEIGHT, _DISTILLED_WEIGHT = 0.3, 1.0
_PLENTY = 2_000  # labelled rows
_CLEARLY_WORSE, _BETTER = -2.0, 0.5  # standard errors
_FOLDS_ONLY_TO_CALIBRATE = 3
_NOT_WORTH_IT = 0.005  # of the pool


@dataclass(frozen=True)
class TeacherChoice:
    """A training set with its teacher, and what was found out in choosing that."""

    training_set: TrainingSet
    options: Options
    warnings: list[str] = field(default_factory=list)
    diagnostics: dict[str, float] = field(default_factory=dict)
    is_unfair: bool = False
    """Whether the rows to be held out are no fair sample of the pool."""


def choose_teacher(
    training_set: TrainingSet, options: Options, progress: Progress | None
) -> TeacherChoice:
    """Return the training set with a `Guesser`, unless a model of the labelled rows does better.

    Such a model has nothing to teach itself, so it only teaches a distilled one.
    """
    examples, added = training_set.examples, training_set.added
    choice = TeacherChoice(training_set, options)
    if not (added and len(added.pool)):
        idle = "Every unlabelled text has a label already, so the encoder had nothing to teach."
        return replace(choice, warnings=[idle] * options.training.distil)
    plain = _plain(options, training_set)
    if not examples.label_set.multi_label and len(examples) <= MOST_LABELLED:
        meter = Meter(progress, "Guessing labels", 0, 1, FOLDS)
        meter.of_fit()(0)
        guesser = _guesser(training_set, added)
        choice = replace(choice, warnings=list(_unmatched_warnings(training_set, added)))
        teacher = partial(_by_guesser, guesser, examples.targets)
        if not (trial := GuesserTrial.run(guesser, training_set, plain, meter)):
            return _with_teacher(choice, added, teacher)
        # Whoever passes corrections has already set the hard cases apart, and is believed.
        is_unfair = trial.is_unlike_the_pool and not examples.is_correction.any()
        choice = replace(choice, is_unfair=is_unfair)
        least_lead = _BETTER if len(examples) >= _PLENTY else _CLEARLY_WORSE
        # On rows picked for its doubt the guesser loses to any model, however well it teaches.
        if trial.is_on_hard_cases or trial.lead > least_lead:
            return _with_teacher(_with_advice(choice, trial, len(added.pool)), added, teacher)
    if options.training.distil:
        return _with_teacher(choice, added, partial(_by_model, training_set, added.pool, plain))
    unused = "The labelled rows do as well alone, so the unlabelled texts were not learnt from."
    if examples.label_set.multi_label:
        unused = (
            "Some rows have a list of labels, so the unlabelled texts can serve only to distil."
        )
    return replace(choice, warnings=[unused])


def _unmatched_warnings(training_set: TrainingSet, added: AddedRows) -> Iterator[str]:
    """Yield a warning about labels that only an encoder could find in the pool."""
    matrix, examples = added.counts.ngrams.matrix, training_set.examples
    is_in_pool = (matrix[added.pool].count_nonzero(axis=0) > 0) & (added.counts.word_numbers >= 0)
    is_in_pool[added.counts.signs] = False
    has_rows = examples.targets.count_nonzero(axis=0)[added.described] > 0
    lost = added.described[~has_rows & (matrix[added.descriptions] @ is_in_pool == 0)]
    if len(lost) and not training_set.embeddings:
        yield (
            "No unlabelled text has a word of these labels' descriptions: "
            f"{listing(examples.label_set[label] for label in lost)}. Describe them in the texts' "
            "own words, or use an encoder."
        )


def _with_advice(choice: TeacherChoice, trial: GuesserTrial, texts: int) -> TeacherChoice:
    change = trial.changed_by_100_labels
    stop = (
        f"More labelling has stopped paying: 100 labelled texts now change the guess for "
        f"{change:.1%} of the unlabelled ones."
    )
    # Rows of a few labels only, or a handful of texts, would also leave the guesses as they are.
    has_rows = choice.training_set.examples.targets.count_nonzero(axis=0) > 0
    has_stopped = change < _NOT_WORTH_IT and has_rows.mean() > 0.75 and texts * _NOT_WORTH_IT >= 1
    warnings = [*choice.warnings, *[stop] * bool(has_stopped)]
    return replace(choice, warnings=warnings, diagnostics={"changed_by_100_labels": change})


def _with_teacher(choice: TeacherChoice, added: AddedRows, teacher: Teacher) -> TeacherChoice:
    training_set, options = choice.training_set, choice.options
    weight = _DISTILLED_WEIGHT if options.training.distil else _POOL_WEIGHT
    if training_set.embeddings and options.features.encoder_weight is None:
        options = Options.parse({**options.given, "encoder_weight": _ENCODER_WEIGHT})
    # Each fold now costs a fit to the whole pool.
    split = training_set.split.in_folds(_FOLDS_ONLY_TO_CALIBRATE if choice.is_unfair else FOLDS)
    added = replace(added, teacher=teacher, pool_weight=weight)
    taught = replace(training_set, added=added).with_split(split)
    return replace(choice, training_set=taught, options=options)


def _plain(options: Options, training_set: TrainingSet) -> Options:
    """Return the options of a model that keeps its encoder, and needs no search."""
    given = {name: value for name, value in options.given.items() if name != "distil"}
    if options.learner.method == "auto":
        given = change_options(given, {"method": None})
    return with_usual_weights(training_set, Options.parse(given))


def _guesser(training_set: TrainingSet, added: AddedRows) -> Guesser:
    """Return a guesser whose rows are the labelled ones, and then the pool's."""
    rows, labels = (
        np.append(training_set.all_rows, added.pool),
        len(training_set.examples.label_set),
    )
    require_memory(
        32 * len(rows) * labels,
        f"Guessing among {labels:,} labels for {len(added.pool):,} unlabelled texts",
        "Give fewer of them.",
    )
    embeddings = training_set.embeddings.vectors if training_set.embeddings else None
    vectors = dense_vectors(added.counts, embeddings)
    to_match = vectors if embeddings is None else embeddings
    return Guesser.of(
        vectors[rows], to_match[rows], to_match[added.descriptions], added.described, labels
    )


def _by_guesser(
    guesser: Guesser, targets: Sparse, rows: Array, _context: Context
) -> tuple[Sparse, Array]:
    pool = np.arange(targets.shape[0], len(guesser.vectors))
    return _pseudo_labels(Scores(guesser.scores(pool, rows, targets[rows])), targets.shape[1])


def _by_model(
    training_set: TrainingSet, pool: Array, options: Options, rows: Array, context: Context
) -> tuple[Sparse, Array]:
    fitted = training_set.fit(rows, options, context.between(0, 0))
    best, weights = _pseudo_labels(scores := fitted.scores(pool)[0], len(fitted.labels))
    if not training_set.examples.label_set.multi_label:
        return best, weights
    texts, places = np.nonzero(scores.values > fitted.fit.boundary)
    entries = texts.astype(np.int32), scores.labels[texts, places]
    accepted = sparse.csr_array((np.ones(len(texts), np.float32), entries), best.shape)
    return accepted.maximum(best), np.ones(len(scores))


def _pseudo_labels(scores: Scores, width: int) -> tuple[Sparse, Array]:
    """Return each row's best label, and a weight from 0 for a toss-up to 1 for the surer half.

    So a doubtful text stays doubtful to the model, and can be suggested.
    """
    labels = sparse.eye_array(width, dtype=np.float32, format="csr")
    leads = margins(scores.values).astype(np.float64)
    return labels[scores.best()], (leads / max(np.median(leads), 1e-9)).clip(max=1)

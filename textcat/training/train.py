"""From labelled texts to a model."""

import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from textcat.calibration.calibrator import Calibrator
from textcat.data.arguments import CorpusOrPair, as_corpus, corpus_argument
from textcat.data.corpus import Corpus
from textcat.data.descriptions import as_descriptions
from textcat.data.examples import Examples, LabelMap
from textcat.data.fields import absence_warnings, check_names, rows_spelt_out
from textcat.data.labels import LabelSet
from textcat.data.precedent import levels_of
from textcat.data.training_examples import training_examples
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError, OptionError, TextcatWarning
from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.pool import Pool, Texts, keys_of
from textcat.features.terms.fingerprints import fingerprints, templates
from textcat.learners.protocol import Context, Fit
from textcat.metrics.outcomes import Outcomes
from textcat.model.model import Model
from textcat.model.stages import Stages
from textcat.model.training_sample import TrainingSample, seen_warnings
from textcat.options.common import BY_LABEL, TrainingOptions
from textcat.options.methods.auto import AutoOptions
from textcat.options.resolved import Options
from textcat.runtime.threads import Progress
from textcat.scoring.scorer import Scorer, score_all
from textcat.scoring.with_fields import FieldRows
from textcat.training.cross_validation import HeldOut, count_copies, score_fold
from textcat.training.giveaways import field_giveaway_warnings, giveaway_warnings
from textcat.training.measuring import (
    Calibration,
    calibrate_folds,
    default_decision,
    recurring_texts,
)
from textcat.training.progress import Meter, Phases, run_fits
from textcat.training.search import search, with_weights
from textcat.training.size import fit_within_size
from textcat.training.splitting import Split
from textcat.training.teaching import TeacherChoice, choose_teacher
from textcat.training.training_set import TrainingSet

_GUESSED_SLOPE = 2.0  # for scores that span about 1, where nothing could be held out
_TOO_MANY_FOR_LUCK = 30  # rows without a mistake
_RANDOM_SAMPLE = f"label some 200 texts that suggest draws with {how_to_pass('random')}"
_NOTHING_FAIR = (
    "There are no labelled rows that make a fair measure, so there is no accuracy to report and no "
    f"calibrated confidence. For both, {_RANDOM_SAMPLE}."
)
_UNFAIR = (
    "The labelled rows are unlike the unlabelled texts, as suggested ones are, so there is no "
    f"accuracy to report, and confidence is rough. For a fair measure, {_RANDOM_SAMPLE}. "
    "Train on those, with the suggested rows as corrections."
)


def train(
    texts: Corpus | Iterable[str] | None = None,
    labels: Iterable[Any] | None = None,
    *,
    times: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    fields: Any = None,
    sample_weight: Iterable[float] | None = None,
    label_map: LabelMap | None = None,
    validation: CorpusOrPair | None = None,
    corrections: CorpusOrPair | None = None,
    descriptions: Mapping[Any, str | None] | Iterable[Any] | None = None,
    unlabelled: Texts | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Train a classifier, and return it as a `Model`.

    Its report, probabilities and thresholds come from held-out training rows, or from `validation`.

    Args:
        texts: A corpus, as from `textcat.read`, or the texts alone. With `descriptions` there
            need be none.
        labels: For each text a label or a list of labels. Leave it out with a corpus.
        times: When each row came about. The latest rows are then the ones held out.
        groups: Whose each row is. Whole groups are then held out.
        fields: Further columns to learn from: a frame, columns by name, or a mapping for each row.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        label_map: Old labels to new ones. A label that maps to None is dropped.
        validation: Rows to measure on and never to train on: a corpus, or (texts, labels).
        corrections: Rows to train on and never to measure on, as they are mostly hard cases. One
            that repeats a training text changes that row's label.
        descriptions: What each label means, or None where its name says that; or a list of labels.
        unlabelled: Texts like those to come. Their labels are guessed, and learnt from if it helps.
        progress: Called with the stage's name and the share done, from any thread.
        **options: `method`, `target_precision` and the rest, which docs/options.md lists.

    Raises:
        DataError: The rows cannot be trained on.
        OptionError: An option is unknown, or does not suit the method or the rows.
    """
    started, settings = time.monotonic(), Options.parse(options)
    if validation is not None and not settings.training.calibrate:
        raise OptionError("validation is used to calibrate, so leave calibrate on.")
    if settings.training.distil and unlabelled is None:
        raise OptionError("distil needs texts for the encoder to teach on. Give unlabelled too.")
    described = {} if descriptions is None else as_descriptions(descriptions)
    if texts is None and labels is None:
        if not (described or corrections):
            raise DataError("Give labelled texts or, to start without any, descriptions.")
        labels = []
    corpus = as_corpus(
        [] if texts is None else texts, labels, times, groups, fields, settings.training.hierarchy
    )
    if validation is not None or not settings.training.calibrate:
        corpus = replace(corpus, times=None, groups=None)
    if isinstance(unlabelled, Corpus) and not corpus.text_columns:
        corpus = replace(corpus, text_columns=unlabelled.text_columns)
    fixes = None if corrections is None else corpus_argument(corrections, "corrections")
    examples = training_examples(corpus, fixes, sample_weight, label_map, described)
    examples = examples.with_suggested_as_corrections()
    checks = None if validation is None else _validation(validation, label_map, examples)
    _check_label_options(settings, examples.label_set)
    _warn(examples.warnings)
    phases, has_encoder = Phases(progress), settings.features.encoder is not None
    pool = [] if unlabelled is None else _pool_beside(unlabelled, examples, checks)
    training_set = TrainingSet.of(
        examples, [settings], phases.until(0.7 if has_encoder else 0.1), pool=pool
    )
    choice = choose_teacher(training_set, settings, phases.uncounted())
    training_set, settings = choice.training_set, choice.options
    if isinstance(settings.learner, AutoOptions):
        deadline = started + settings.learner.time_budget
        settings = search(training_set, settings, deadline, phases.until(0.9))
    else:
        settings = settings.for_data(training_set.shape)
        if has_encoder or examples.fields:
            settings = with_weights(
                training_set, settings, phases.until(0.9 if has_encoder else 0.7)
            )
    stages = _fit_stages(choice, settings, checks, phases.until(0.99))
    stages = stages.with_decision(settings.decision)
    _warn(stages.warnings[len(examples.warnings) :])
    if progress:
        progress("Done", 1.0)
    return Model(stages, settings.training.threads)


def _check_label_options(options: Options, labels: LabelSet) -> None:
    """Raise before any work is done if an option names a label that the rows lack."""
    for name, value in options.flat().items():
        if name in BY_LABEL and isinstance(value, dict):
            labels.numbered(value, name)


def _pool_beside(unlabelled: Texts, *labelled: Examples | None) -> list[str]:
    """Return a sample of the pool, without the texts whose labels are known."""
    pool = Pool.of(unlabelled, "unlabelled")
    known = keys_of([text for rows in labelled if rows for text in rows.texts])
    return pool.only(~pool.are_among(known)).texts


def _validation(rows: CorpusOrPair, label_map: LabelMap | None, training: Examples) -> Examples:
    """The validation rows, with their labels numbered as those of the training rows are."""
    labels = training.label_set
    corpus = as_corpus(corpus_argument(rows, "validation"), None, hierarchy=labels.separator)
    checks = Examples.of(corpus, label_map=label_map).numbered_as(labels)
    check_names(checks.fields or (), list(training.fields or ()))
    checks = replace(
        checks, warnings=[*checks.warnings, *absence_warnings(training.fields or (), checks.fields)]
    )
    if any(checks.suggested or ()):
        raise DataError(
            "The validation rows were suggested, so they are too hard to measure on. Train on "
            f"them, and {_RANDOM_SAMPLE}."
        )
    if unseen := checks.label_set.names[len(labels) :]:
        raise DataError(
            f"The validation rows have labels that no training row has: {listing(unseen)}. "
            "Add training rows for them, or drop them with label_map."
        )
    return checks.in_canonical_order()


def _fit_stages(
    choice: TeacherChoice,
    options: Options,
    validation: Examples | None,
    progress: Progress | None,
) -> Stages:
    def fit_all(context: Context) -> tuple[Scorer, Fit, FieldVocabulary | None]:
        fitted = fit_within_size(training_set, training_set.all_rows, options, context)
        return (
            fitted.scorer(narrow=training.max_size is not None),
            fitted.fit,
            fitted.field_vocabulary,
        )

    def fold_fits(split: Split | None) -> list[Any]:
        if split is None:
            return []
        score = partial(score_fold, training_set.with_split(split), options)
        return [partial(score, fold) for fold in split.enough_folds()]

    training_set = choice.training_set
    examples, training = training_set.examples, options.training
    split = training_set.split if training.calibrate and not validation else None
    own, shuffled = fold_fits(split), fold_fits(split and split.shuffled)
    fits: list[Any] = [fit_all, *own, *shuffled]
    (scorer, fit, fields), *scored = run_fits(
        fits, training, Meter(progress, "Training", 0, 1, len(fits))
    )
    notes = [*examples.warnings, *fit.warnings, *choice.warnings]
    if training_set.embeddings and not (scorer.embedder or training.distil):
        notes.append("The encoder did not help on held-out rows, so the model does without it.")
    notes += _field_warnings(training_set, fields)
    measured, has_fair_rows = None, not examples.is_correction.all()
    if validation:
        measured = _measure_validation(training_set, scorer, fields, validation, training)
        notes += [*validation.warnings, *_overlap_warnings(training_set, measured)]
    elif split and has_fair_rows:
        measured = _measure_folds(training_set, scored[: len(own)], scored[len(own) :], training)
        notes += () if choice.is_unfair else split.warnings()
    calibration, outcomes = measured or (None, None)
    is_unmeasured = bool(training_set.added) or not (validation or has_fair_rows)
    if outcomes and choice.is_unfair and not validation:
        notes, outcomes = [*notes, _UNFAIR], None
    elif training.calibrate:
        notes += (
            [_NOTHING_FAIR]
            if is_unmeasured and not outcomes
            else _report_warnings(training_set, outcomes)
        )
    multi_label = examples.label_set.multi_label
    decision = default_decision(examples, outcomes)
    min_df = training_set.counts.economy.min_df(options.features)
    return Stages(
        labels=examples.label_set,
        cleaner=training_set.cleaner,
        fields=fields,
        scorer=scorer,
        calibrator=calibration.calibrator
        if calibration
        else _uncalibrated(fit, multi_label, training.calibrate, is_unmeasured=is_unmeasured),
        recurring=calibration.recurring if calibration else None,
        default_decision=decision,
        decision=decision,
        outcomes=outcomes,
        training_sample=None
        if training.max_size or not examples
        else TrainingSample.of(
            training_set.fingerprints if fields else training_set.counts.templates
        ),
        options=options.flat()
        | {"clean": training_set.cleaner.mode, "min_df": min_df, "hierarchy": examples.hierarchy},
        label_counts=examples.targets.count_nonzero(axis=0).tolist(),
        text_columns=examples.text_columns,
        level_columns=levels_of(examples),
        training_warnings=notes,
        diagnostics={**fit.diagnostics, **choice.diagnostics},
    )


def _uncalibrated(fit: Fit, multi_label: bool, wanted: bool, *, is_unmeasured: bool) -> Calibrator:
    """The calibrator of a model that has no held-out scores to fit one to.

    One that `is_unmeasured` learnt from pseudo-labels or hard cases, where rough odds mislead.
    """
    if is_unmeasured or not (fit.gives_log_odds or wanted):
        return Calibrator.constant("signs" if multi_label else "none", even_at=fit.boundary)
    slope = 1.0 if fit.gives_log_odds else _GUESSED_SLOPE
    return Calibrator.constant("sigmoid" if multi_label else "softmax", slope, fit.boundary)


def _measure_folds(
    training_set: TrainingSet, own: list[HeldOut], shuffled: list[HeldOut], options: TrainingOptions
) -> tuple[Calibration, Outcomes] | None:
    if not own or not (held := HeldOut.join(own)).is_informative:
        return None
    calibration = calibrate_folds(training_set, held, options.max_size)
    beside = HeldOut.join(shuffled) if shuffled else None
    return calibration, calibration.of_folds(training_set.split, held, beside)


def _measure_validation(
    training_set: TrainingSet,
    scorer: Scorer,
    fields: FieldVocabulary | None,
    validation: Examples,
    options: TrainingOptions,
) -> tuple[Calibration, Outcomes] | None:
    texts = training_set.cleaner.clean_all(validation.texts)
    rows = FieldRows(fields, fields.terms(validation.fields or {}, len(texts))) if fields else None
    scores, unknown = score_all(scorer, texts, rows, len(validation.label_set), options.threads)
    recurring = recurring_texts(training_set, options.max_size)
    kept = np.isin(training_set.counts.templates, recurring.templates if recurring else [])
    own = templates(texts, scorer.featurizer.alphabet)
    held = HeldOut(
        np.arange(len(validation)),
        scores,
        unknown,
        validation.targets,
        validation.weights,
        fingerprints(rows_spelt_out(validation.texts, validation.fields), options.threads),
        *count_copies(own, training_set, np.flatnonzero(kept)),
    )
    if not held.is_informative:
        return None
    calibration = Calibration.fit(training_set.examples, held, recurring, options.max_size)
    return calibration, calibration.of_validation(held)


def _field_warnings(training_set: TrainingSet, fitted: FieldVocabulary | None) -> Iterator[str]:
    if fitted and (idle := [field.name for field in fitted.fields if not len(field)]):
        yield f"These fields do not help, so the model ignores their values: {listing(idle)}."
    yield from field_giveaway_warnings(training_set)


def _overlap_warnings(
    training_set: TrainingSet, measured: tuple[Calibration, Outcomes] | None
) -> Iterator[str]:
    if measured:
        seen = np.isin(measured[1].fingerprints, training_set.fingerprints)
        yield from seen_warnings(float(seen.mean()), "the validation texts", "the model")


def _report_warnings(training_set: TrainingSet, outcomes: Outcomes | None) -> Iterator[str]:
    """Yield warnings if there are no figures, or if they seem too good to be true."""
    if outcomes is None:
        yield (
            "Too few texts share words for any to be checked, so there is no report and the "
            "probabilities are rough. Add more texts."
        )
    elif giveaways := list(giveaway_warnings(training_set)):
        yield from giveaways
    elif len(outcomes) >= _TOO_MANY_FOR_LUCK and outcomes.right[:, 0].all():
        yield (
            f"The best guess was right for all {len(outcomes):,} rows that it was measured on, "
            "which is rare. Check that the texts do not give their labels away: top_terms and "
            "textcat inspect show what it goes by."
        )


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, TextcatWarning, stacklevel=3)

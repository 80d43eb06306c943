"""From a corpus in memory to a model's stages."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from textcat.data.corpus import Corpus
from textcat.data.examples import Examples
from textcat.data.precedent import levels_of
from textcat.data.training_examples import training_examples
from textcat.display.wording import listing
from textcat.errors import OptionError
from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.pool import Pool, Texts, keys_of
from textcat.learners.protocol import Context, Fit
from textcat.metrics.outcomes import Outcomes
from textcat.model.stages import Stages
from textcat.model.training_sample import TrainingSample, seen_warnings
from textcat.options.common import TrainingOptions
from textcat.options.methods.auto import AutoOptions
from textcat.options.resolved import Options
from textcat.runtime.threads import Progress
from textcat.scoring.scorer import Scorer
from textcat.training.cross_validation import HeldOut, score_fold
from textcat.training.giveaways import field_giveaway_warnings, giveaway_warnings
from textcat.training.measuring import (
    Calibration,
    calibrate_folds,
    default_decision,
    recurring_texts,
    report_warnings,
    uncalibrated,
)
from textcat.training.progress import Meter, Phases, run_fits
from textcat.training.request import Request
from textcat.training.search import search, with_weights
from textcat.training.size import fit_within_size
from textcat.training.splitting import Split
from textcat.training.teaching import TeacherChoice, choose_teacher
from textcat.training.training_set import TrainingSet
from textcat.training.validation import RANDOM_SAMPLE, checked_validation, measure_validation

_ENOUGH_TO_KEEP = 500  # outcomes
_NOTHING_FAIR = (
    "There are no labelled rows that make a fair measure, so there is no accuracy to report and no "
    f"calibrated confidence. For both, {RANDOM_SAMPLE}."
)
_UNFAIR = (
    "The labelled rows are unlike the unlabelled texts, as suggested ones are, so there is no "
    f"accuracy to report, and confidence is rough. For a fair measure, {RANDOM_SAMPLE}. "
    "Train on those, with the suggested rows as corrections."
)


def train_corpus(corpus: Corpus, sample_weight: Iterable[float] | None, request: Request) -> Stages:
    settings, unlabelled = request.options, request.unlabelled
    if isinstance(unlabelled, Corpus) and not corpus.text_columns:
        corpus = replace(corpus, text_columns=unlabelled.text_columns)
    examples = training_examples(
        corpus, request.corrections, sample_weight, request.label_map, request.descriptions
    ).with_suggested_as_corrections()
    checks = checked_validation(request, examples.label_set, list(examples.fields or ()))
    request.check_label_options(examples.label_set)
    if not checks and examples.is_correction.all():
        _refuse_targets(settings)
    request.warn(examples.warnings)
    phases, has_encoder = Phases(request.progress), settings.features.encoder is not None
    pool = [] if unlabelled is None else _pool_beside(unlabelled, examples, checks)
    training_set = TrainingSet.of(
        examples, [settings], phases.until(0.7 if has_encoder else 0.1), pool=pool
    )
    choice = choose_teacher(training_set, settings, phases.uncounted())
    training_set, settings = choice.training_set, choice.options
    if isinstance(settings.learner, AutoOptions):
        deadline = request.started + settings.learner.time_budget
        settings = search(training_set, settings, deadline, phases.until(0.9))
    else:
        settings = settings.for_data(training_set.shape)
        if has_encoder or examples.fields:
            settings = with_weights(
                training_set, settings, phases.until(0.9 if has_encoder else 0.7)
            )
    return _fit_stages(choice, settings, checks, phases.until(0.99))


def _refuse_targets(options: Options) -> None:
    for name in "target_precision", "target_recall":
        if getattr(options.decision, name):
            raise OptionError(
                f"{name} needs labelled rows to measure on. Leave it out, or {RANDOM_SAMPLE}."
            )


def _pool_beside(unlabelled: Texts, *labelled: Examples | None) -> list[str]:
    """Return a sample of the pool, without the texts whose labels are known."""
    pool = Pool.of(unlabelled, "unlabelled")
    known = keys_of([text for rows in labelled if rows for text in rows.texts])
    return pool.only(~pool.are_among(known)).texts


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
    held_out = len(validation) if validation else sum(map(len, scored[: len(own)]))
    is_unmeasured = bool(training_set.added) or not (validation or has_fair_rows)
    if outcomes and choice.is_unfair and not validation:
        notes, outcomes = [*notes, _UNFAIR], None
    elif outcomes and len(outcomes) < min(held_out, _ENOUGH_TO_KEEP):
        notes += [
            *giveaway_warnings(training_set),
            f"max_size has room for only {len(outcomes):,} of the {held_out:,} rows that were "
            "measured on, so the figures and any thresholds are rough. Raise it for surer ones.",
        ]
    elif training.calibrate:
        notes += (
            [_NOTHING_FAIR]
            if is_unmeasured and not outcomes
            else report_warnings(outcomes, giveaway_warnings(training_set))
        )
    multi_label = examples.label_set.multi_label
    decision = default_decision(examples.tally, outcomes)
    min_df = training_set.counts.economy.min_df(options.features)
    return Stages(
        labels=examples.label_set,
        cleaner=training_set.cleaner,
        fields=fields,
        scorer=scorer,
        calibrator=calibration.calibrator
        if calibration
        else uncalibrated(fit, multi_label, training.calibrate, is_unmeasured=is_unmeasured),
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
    recurring = recurring_texts(training_set, options.max_size)
    tally, cleaner = training_set.examples.tally, training_set.cleaner
    return measure_validation(validation, tally, cleaner, fields, scorer, recurring, options)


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

"""From labelled texts to a model."""

import time
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from textcat.calibration.calibrator import Calibrator
from textcat.corpus import Corpus
from textcat.errors import OptionError, TextcatWarning
from textcat.examples import Examples, LabelMap, as_corpus
from textcat.features.counting import fingerprints
from textcat.learners.protocol import Context, Fit
from textcat.model import Model
from textcat.options.methods.auto import AutoOptions
from textcat.options.resolved import Options
from textcat.scoring.batches import Scorer, score_all
from textcat.stages import Stages
from textcat.training import held_out
from textcat.training.blend import with_encoder_weight
from textcat.training.folds import group_labels
from textcat.training.held_out import HeldOut
from textcat.training.inputs import Rows, training_examples, validation_examples
from textcat.training.jobs import run_jobs
from textcat.training.problem import Problem
from textcat.training.progress import Meter, Phases, Progress
from textcat.training.search import search
from textcat.training.size import fit_within_size
from textcat.wording import listing

_FEW_TEXTS = 5
_GUESSED_SLOPE = 2.0  # for scores that span about 1, where nothing could be held out


def train(
    texts: Corpus | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    sample_weight: Iterable[float] | None = None,
    label_map: LabelMap | None = None,
    validation: Rows | None = None,
    corrections: Rows | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Train on a corpus, or on texts and their labels. docs/options.md lists the options.

    The report, the probabilities and the thresholds come from `validation` if it is given, and
    otherwise from held-out training rows. `corrections` are trained on but never measured on, as
    they are mostly hard cases. `progress(stage, share)` is called from any thread.
    """
    started, settings = time.monotonic(), Options.parse(options)
    if validation is not None and not settings.training.calibrate:
        raise OptionError("validation is used to calibrate, so leave calibrate on.")
    examples = training_examples(as_corpus(texts, labels), corrections, sample_weight, label_map)
    checks = None if validation is None else validation_examples(validation, label_map, examples)
    _warn(examples.warnings)
    phases, has_encoder = Phases(progress), settings.features.encoder is not None
    problem = Problem.of(examples, [settings], phases.until(0.7 if has_encoder else 0.1))
    if isinstance(settings.learner, AutoOptions):
        deadline = started + settings.learner.time_budget
        settings = search(problem, settings, deadline, phases.until(0.9))
    else:
        settings = settings.for_data(problem.shape)
        if has_encoder:
            settings = with_encoder_weight(problem, settings, phases.until(0.9))
    stages = _fit_stages(problem, settings, checks, phases.until(0.99)).deciding(settings.decision)
    _warn(stages.warnings[len(examples.warnings) :])
    if progress:
        progress("Done", 1.0)
    return Model(stages, settings.training.threads)


def _fit_stages(
    problem: Problem, options: Options, validation: Examples | None, progress: Progress | None
) -> Stages:
    def fit_all(context: Context) -> tuple[Scorer, Fit]:
        fitted = fit_within_size(problem, problem.all_rows, options, context)
        return fitted.scorer(narrow=training.max_size is not None), fitted.fit

    examples, training = problem.examples, options.training
    folds = held_out.enough_folds(problem) if training.calibrate and not validation else []
    jobs: list[Any] = [fit_all, *(partial(held_out.score_fold, problem, options, f) for f in folds)]
    meter = Meter(progress, "Training", 0, 1, len(jobs))
    (scorer, fit), *scored = run_jobs(jobs, training, meter)
    notes = [*examples.warnings, *fit.warnings]
    if problem.embeddings and not scorer.block:
        notes.append("The encoder did not help on held-out rows, so the model does without it.")
    if validation:
        scored = [_score_validation(scorer, validation, examples, training.threads)]
        notes += validation.warnings
    elif training.calibrate:
        notes += _small_label_warnings(problem)
    if scored and (held := HeldOut.join(scored)).is_informative:
        calibrator = held.calibrator(examples.multi_label)
        outcomes = held.outcomes(calibrator, held_out.ranking_depth(problem), training.max_size)
    else:
        calibrator, outcomes = _uncalibrated(fit, examples.multi_label, training.calibrate), None
        if training.calibrate:
            notes.append(
                "Too few texts share words for any to be checked, so there is no report and the "
                "probabilities are rough. Add more texts."
            )
    decision = held_out.default_decision(problem, outcomes)
    return Stages(
        labels=examples.labels,
        multi_label=examples.multi_label,
        scorer=scorer,
        calibrator=calibrator,
        default_decision=decision,
        decision=decision,
        outcomes=outcomes,
        options=options.flat(),
        label_counts=examples.targets.count_nonzero(axis=0).tolist(),
        text_columns=examples.text_columns,
        warnings=notes,
        diagnostics=fit.diagnostics,
    )


def _uncalibrated(fit: Fit, multi_label: bool, wanted: bool) -> Calibrator:
    if not (fit.gives_log_odds or wanted):
        return Calibrator.constant("signs" if multi_label else "none", even_at=fit.boundary)
    slope = 1.0 if fit.gives_log_odds else _GUESSED_SLOPE
    return Calibrator.constant("sigmoid" if multi_label else "softmax", slope, fit.boundary)


def _score_validation(
    scorer: Scorer, validation: Examples, examples: Examples, threads: int | None
) -> HeldOut:
    scores, unknown = score_all(scorer, validation.texts, len(examples.labels), threads)
    rows, hashes = np.arange(len(validation)), fingerprints(validation.texts, threads)
    truth, weights = validation.targets, validation.weights
    return HeldOut("validation", rows, scores, unknown, truth, weights, hashes)


def _small_label_warnings(problem: Problem) -> Iterator[str]:
    labels, rows = problem.examples.labels, problem.representative_rows
    groups = np.unique(problem.counts.fingerprints[rows], return_inverse=True)[1]
    _, label_of_group = group_labels(groups, problem.examples.targets[rows])
    sizes = np.bincount(label_of_group, minlength=len(labels)).tolist()
    if new := [label for label, size in zip(labels, sizes, strict=True) if size == 0]:
        yield f"Labels that only corrections have are not measured yet: {listing(new)}."
    if lone := [label for label, size in zip(labels, sizes, strict=True) if size == 1]:
        yield f"Labels with one distinct text could not be checked: {listing(lone)}."
    if few := [label for label, size in zip(labels, sizes, strict=True) if 1 < size < _FEW_TEXTS]:
        yield f"Labels with under {_FEW_TEXTS} texts have only rough figures: {listing(few)}."


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, TextcatWarning, stacklevel=3)

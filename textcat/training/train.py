"""From labelled texts to a model."""

import time
import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from textcat.calibration.calibrator import Calibrator
from textcat.data.corpus import Corpus
from textcat.data.examples import CorpusOrPair, Examples, LabelMap, as_corpus, corpus_argument
from textcat.data.labels import LabelSet
from textcat.display.wording import listing
from textcat.errors import DataError, OptionError, TextcatWarning
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.terms.counting import fingerprints
from textcat.learners.protocol import Context, Fit
from textcat.model.model import Model
from textcat.model.stages import Stages
from textcat.options.methods.auto import AutoOptions
from textcat.options.resolved import Options
from textcat.runtime.threads import Progress
from textcat.scoring.scorer import Scorer, score_all
from textcat.training.cross_validation import HeldOut, default_decision, score_fold
from textcat.training.progress import Meter, Phases, run_fits
from textcat.training.search import search, with_encoder_weight
from textcat.training.size import fit_within_size
from textcat.training.training_set import TrainingSet

_GUESSED_SLOPE = 2.0  # for scores that span about 1, where nothing could be held out
_TOO_MANY_FOR_LUCK = 30  # rows without a mistake


def train(
    texts: Corpus | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    sample_weight: Iterable[float] | None = None,
    label_map: LabelMap | None = None,
    validation: CorpusOrPair | None = None,
    corrections: CorpusOrPair | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Train a classifier, and return it as a `Model`.

    Its report, probabilities and thresholds come from held-out training rows, or from `validation`.

    Args:
        texts: A corpus, as from `textcat.read`, or the texts alone.
        labels: For each text a label or a list of labels. Leave it out with a corpus.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        label_map: Old labels to new ones. A label that maps to None is dropped.
        validation: Rows to measure on and never to train on: a corpus, or (texts, labels).
        corrections: Rows to train on and never to measure on, as they are mostly hard cases. One
            that repeats a training text changes that row's label.
        progress: Called with the stage's name and the share done, from any thread.
        **options: `method`, `target_precision` and the rest, which docs/options.md lists.

    Raises:
        DataError: The rows cannot be trained on.
        OptionError: An option is unknown, or does not suit the method or the rows.
    """
    started, settings = time.monotonic(), Options.parse(options)
    if validation is not None and not settings.training.calibrate:
        raise OptionError("validation is used to calibrate, so leave calibrate on.")
    corpus = as_corpus(texts, labels)
    fixes = None if corrections is None else corpus_argument(corrections, "corrections")
    examples = Examples.for_training(corpus, fixes, sample_weight, label_map)
    checks = None if validation is None else _validation(validation, label_map, examples.label_set)
    _warn(examples.warnings)
    phases, has_encoder = Phases(progress), settings.features.encoder is not None
    training_set = TrainingSet.of(examples, [settings], phases.until(0.7 if has_encoder else 0.1))
    if isinstance(settings.learner, AutoOptions):
        deadline = started + settings.learner.time_budget
        settings = search(training_set, settings, deadline, phases.until(0.9))
    else:
        settings = settings.for_data(training_set.shape)
        if has_encoder:
            settings = with_encoder_weight(training_set, settings, phases.until(0.9))
    stages = _fit_stages(training_set, settings, checks, phases.until(0.99)).with_decision(
        settings.decision
    )
    _warn(stages.warnings[len(examples.warnings) :])
    if progress:
        progress("Done", 1.0)
    return Model(stages, settings.training.threads)


def _validation(rows: CorpusOrPair, label_map: LabelMap | None, labels: LabelSet) -> Examples:
    """The validation rows, with their labels numbered as those of the training rows are."""
    checks = Examples.of(corpus_argument(rows, "validation"), label_map=label_map).numbered_as(
        labels
    )
    if unseen := checks.label_set.names[len(labels) :]:
        raise DataError(
            f"The validation rows have labels that no training row has: {listing(unseen)}. "
            "Add training rows for them, or drop them with label_map."
        )
    return checks.in_canonical_order()


def _fit_stages(
    training_set: TrainingSet,
    options: Options,
    validation: Examples | None,
    progress: Progress | None,
) -> Stages:
    def fit_all(context: Context) -> tuple[Scorer, Fit]:
        fitted = fit_within_size(training_set, training_set.all_rows, options, context)
        return fitted.scorer(narrow=training.max_size is not None), fitted.fit

    examples, training = training_set.examples, options.training
    folds = training_set.split.enough_folds() if training.calibrate and not validation else []
    fits: list[Any] = [fit_all, *(partial(score_fold, training_set, options, f) for f in folds)]
    meter = Meter(progress, "Training", 0, 1, len(fits))
    (scorer, fit), *scored = run_fits(fits, training, meter)
    notes = [*examples.warnings, *fit.warnings]
    if training_set.embeddings and not scorer.embedder:
        notes.append("The encoder did not help on held-out rows, so the model does without it.")
    if validation:
        scored = [_score_validation(training_set.cleaner, scorer, validation, training.threads)]
        notes += validation.warnings
    elif training.calibrate:
        notes += training_set.split.warnings()
    if scored and (held := HeldOut.join(scored)).is_informative:
        calibrator, outcomes = held.calibrate(examples, training.max_size)
        if len(outcomes) >= _TOO_MANY_FOR_LUCK and outcomes.right[:, 0].all():
            notes.append(
                f"The best guess was right for all {len(outcomes):,} rows that it was measured on, "
                "which is rare. Check that the texts do not give their labels away: top_terms and "
                "textcat inspect show what it goes by."
            )
    else:
        calibrator, outcomes = (
            _uncalibrated(fit, examples.label_set.multi_label, training.calibrate),
            None,
        )
        if training.calibrate:
            notes.append(
                "Too few texts share words for any to be checked, so there is no report and the "
                "probabilities are rough. Add more texts."
            )
    decision = default_decision(examples, outcomes)
    min_df = training_set.counts.economy.min_df(options.features)
    return Stages(
        labels=examples.label_set,
        cleaner=training_set.cleaner,
        scorer=scorer,
        calibrator=calibrator,
        default_decision=decision,
        decision=decision,
        outcomes=outcomes,
        options=options.flat() | {"clean": training_set.cleaner.mode, "min_df": min_df},
        label_counts=examples.targets.count_nonzero(axis=0).tolist(),
        text_columns=examples.text_columns,
        training_warnings=notes,
        diagnostics=fit.diagnostics,
    )


def _uncalibrated(fit: Fit, multi_label: bool, wanted: bool) -> Calibrator:
    """The calibrator of a model that has no held-out scores to fit one to."""
    if not (fit.gives_log_odds or wanted):
        return Calibrator.constant("signs" if multi_label else "none", even_at=fit.boundary)
    slope = 1.0 if fit.gives_log_odds else _GUESSED_SLOPE
    return Calibrator.constant("sigmoid" if multi_label else "softmax", slope, fit.boundary)


def _score_validation(
    cleaner: Cleaner, scorer: Scorer, validation: Examples, threads: int | None
) -> HeldOut:
    texts = cleaner.clean_all(validation.texts)
    scores, unknown = score_all(scorer, texts, len(validation.label_set), threads)
    rows, hashes = np.arange(len(validation)), fingerprints(validation.texts, threads)
    truth, weights = validation.targets, validation.weights
    return HeldOut("validation", rows, scores, unknown, truth, weights, hashes)


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, TextcatWarning, stacklevel=3)

"""Looking for faults in labelled texts."""

import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from textcat.corpus import Corpus, Label
from textcat.errors import OptionError, TextcatWarning
from textcat.evaluation.findings import Audit, ConfusedPair, Suspect
from textcat.evaluation.overlap import estimate_overlap
from textcat.evaluation.repeats import find_repeats
from textcat.evaluation.suspects import find_suspects
from textcat.examples import Examples
from textcat.features.featurizer import NOTHING_KNOWN
from textcat.metrics import build_report
from textcat.options.methods.auto import AutoOptions
from textcat.options.resolved import Options
from textcat.report import Report
from textcat.runtime.memory import require_memory
from textcat.training import held_out
from textcat.training.blend import with_encoder_weight
from textcat.training.folds import NEVER_HELD_OUT
from textcat.training.held_out import HeldOut
from textcat.training.jobs import run_jobs
from textcat.training.problem import Problem
from textcat.training.progress import Meter, Phases, Progress
from textcat.wording import listing

_BYTES_PER_SCORE = 12  # the folds' float32 scores, joined, and copied to be calibrated
_FEWEST_CONFUSED_ROWS = 3
_LEAST_CONFUSED_SHARE = 0.03


def audit(
    texts: Corpus | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Audit:
    """Find repeated texts, labels that are confused, and rows whose label is probably wrong.

    Each row is judged by a model that was trained with `options` on the other folds.
    `progress(stage, share)` is called from any thread.
    """
    settings, examples = Options.parse(options), Examples.of(texts, labels)
    if isinstance(settings.learner, AutoOptions):
        raise OptionError("audit needs one method rather than auto. Name one, or leave it out.")
    require_memory(
        len(examples) * len(examples.labels) * _BYTES_PER_SCORE,
        f"Auditing {len(examples):,} texts with {len(examples.labels):,} labels",
        "Use a sample of them.",
    )
    phases = Phases(progress)
    problem = Problem.of(examples, [settings], phases.until(0.1))
    settings = settings.for_data(problem.shape)
    settings = with_encoder_weight(problem, settings, phases.uncounted())
    folds = _score_every_fold(problem, settings, phases.until(0.95))
    suspects, confused = _judge(problem, folds)
    duplicates, conflicts = find_repeats(problem)
    overlap = estimate_overlap(problem)
    notes = [*examples.warnings, *_unchecked_warning(problem, folds)]
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=2)
    if progress:
        progress("Done", 1.0)
    return Audit(len(examples), suspects, conflicts, duplicates, confused, overlap, notes)


def _score_every_fold(
    problem: Problem, options: Options, progress: Progress | None
) -> list[HeldOut]:
    """Leaves out any fold that has no word in common with the others."""
    folds = np.setdiff1d(problem.folds, NEVER_HELD_OUT).tolist()
    if not folds:
        return []
    jobs = [partial(held_out.score_fold, problem, options, fold) for fold in folds]
    meter = Meter(progress, "Checking labels", 0, 1, len(jobs))
    return [fold for fold in run_jobs(jobs, options.training, meter) if fold.is_informative]


def _judge(problem: Problem, folds: list[HeldOut]) -> tuple[list[Suspect], list[ConfusedPair]]:
    if not folds:
        return [], []
    examples, held = problem.examples, HeldOut.join(folds)
    calibrator = held.calibrator(examples.multi_label)
    outcomes = held.outcomes(calibrator, held_out.ranking_depth(problem))
    rule = held_out.default_decision(problem, outcomes)
    # Guessing by the rule leaves out texts with no known word, which are no sign of confusion.
    report = build_report(outcomes, examples.labels, rule, rule, has_probabilities=False)
    return find_suspects(examples, folds, calibrator, report), _confused_pairs(report)


def _confused_pairs(report: Report) -> list[ConfusedPair]:
    def mistaken(label: Label, other: Label) -> int:
        return report.confusion.get(label, {}).get(other, 0)

    mixed = {
        (min(label, other), max(label, other))
        for label, guesses in report.confusion.items()
        for other in guesses.keys() - {label}
    }
    pairs = []
    for one, other in sorted(mixed):
        counts = [mistaken(one, other), mistaken(other, one)]
        share = sum(counts) / (report.per_label[one].support + report.per_label[other].support)
        if sum(counts) >= _FEWEST_CONFUSED_ROWS and share >= _LEAST_CONFUSED_SHARE:
            pairs.append(ConfusedPair([one, other], counts, share))
    return sorted(pairs, key=lambda pair: -pair.share)


def _unchecked_warning(problem: Problem, folds: list[HeldOut]) -> list[str]:
    unchecked = np.ones(len(problem.examples), bool)
    for fold in folds:
        unchecked[fold.rows] = fold.unknown == NOTHING_KNOWN
    rows = sorted(problem.examples.rows[unchecked].tolist())
    if not rows:
        return []
    return [
        f"The labels of some rows could not be checked: {listing(rows)}. That happens to a "
        "label's only text, and to a text that shares no word with the others."
    ]

"""Looking for faults in labelled texts."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from textcat.data.arguments import as_corpus
from textcat.data.corpus import Corpus
from textcat.data.labels import Label, listed
from textcat.data.taxonomy import ancestry
from textcat.data.training_examples import training_examples
from textcat.display.wording import listing
from textcat.errors import OptionError, TextcatWarning
from textcat.evaluation.findings import Audit, ConfusedPair, Suspect
from textcat.evaluation.overlap import estimate_overlap
from textcat.evaluation.repeats import find_near_repeats, find_repeats
from textcat.evaluation.suspects import find_suspects
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.metrics.figures import build_report
from textcat.options.methods.auto import AutoOptions
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import Options
from textcat.runtime.memory import require_memory
from textcat.runtime.threads import Progress
from textcat.training.cross_validation import HeldOut, Trial
from textcat.training.giveaways import field_giveaway_warnings, giveaway_warnings
from textcat.training.measuring import calibrate_folds, default_decision
from textcat.training.progress import Meter, Phases
from textcat.training.search import with_weights
from textcat.training.training_set import TrainingSet

_BYTES_PER_SCORE = 12  # the folds' float32 scores, joined, and copied to be calibrated
_FEWEST_CONFUSED_ROWS = 3
_LEAST_CONFUSED_SHARE = 0.03

Confusion = Mapping[Label, Mapping[Label, int]]


def audit(
    texts: Corpus | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    times: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    fields: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Audit:
    """Return an `Audit` of repeated texts, confused labels, and labels that are probably wrong.

    Each row is judged by a model that was trained on the other folds.

    Args:
        texts: A corpus, as from `textcat.read`, or the texts alone.
        labels: For each text a label or a list of labels. Leave it out with a corpus.
        times: When each row came about. They are checked, but every row is judged, early or late.
        groups: Whose each row is. Each is then judged by a model of the other groups.
        fields: Further columns to learn from: a frame, columns by name, or a mapping for each row.
        progress: Called with the stage's name and the share done, from any thread.
        **options: Those of `train`, for the models that judge the rows.
    """
    settings = Options.parse(options)
    examples = training_examples(
        as_corpus(texts, labels, times, groups, fields, settings.training.hierarchy)
    )
    if isinstance(settings.learner, AutoOptions):
        raise OptionError("audit needs one method rather than auto. Name one, or leave it out.")
    shape = CorpusShape(len(examples), len(examples.label_set), False, False)
    require_memory(
        shape.texts
        * settings.with_defaults(shape).learner.scores_per_text(shape.labels)
        * _BYTES_PER_SCORE,
        f"Auditing {len(examples):,} texts with {len(examples.label_set):,} labels",
        "Use a sample of them.",
    )
    phases = Phases(progress)
    training_set = TrainingSet.of(examples, [settings], phases.until(0.1), to_audit=True)
    settings = settings.for_data(training_set.shape)
    settings = with_weights(training_set, settings, phases.uncounted())
    folds = _score_every_fold(training_set, settings, phases.until(0.95))
    suspects, confused = _judge(training_set, folds)
    duplicates, conflicts = find_repeats(training_set)
    overlap = estimate_overlap(training_set, settings.training.seed)
    notes = [
        *examples.warnings,
        *giveaway_warnings(training_set),
        *field_giveaway_warnings(training_set),
        *_unchecked_warning(training_set, folds),
    ]
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=2)
    if progress:
        progress("Done", 1.0)
    return Audit(
        len(examples),
        suspects,
        conflicts,
        duplicates,
        confused,
        overlap,
        notes,
        find_near_repeats(training_set),
    )


def _score_every_fold(
    training_set: TrainingSet, options: Options, progress: Progress | None
) -> list[HeldOut]:
    """Each fold's scores, except for a fold that has no word in common with the others."""
    folds = training_set.split.all_folds()
    if not folds:
        return []
    trial = Trial.run(
        training_set, options, folds, Meter(progress, "Checking labels", 0, 1, len(folds))
    )
    return [fold for fold in trial.folds if (fold.unknown != NOTHING_KNOWN).any()]


def _judge(
    training_set: TrainingSet, folds: list[HeldOut]
) -> tuple[list[Suspect], list[ConfusedPair]]:
    if not folds:
        return [], []
    examples = training_set.examples
    held = replace(HeldOut.join(folds), repeats=None)
    calibration = calibrate_folds(training_set, held, None)
    outcomes = calibration.of_folds(training_set.split, held)
    # The default rule leaves out texts with no known word, which are no sign of confusion.
    decide = default_decision(examples.tally, outcomes).decide
    report = build_report(
        outcomes, examples.label_set, decide, outcomes, [1], 1, has_probabilities=False
    )
    suspects = find_suspects(examples, folds, calibration.calibrator, report)
    support = {label: figures.support for label, figures in report.per_label.items()}
    if (separator := examples.hierarchy) is None:
        return suspects, _confused_pairs(report.confusion, support)
    suspects = [replace(each, level=_parting_level(each, separator)) for each in suspects]
    return suspects, list(_confused_by_level(report.confusion, support, separator))


def _parting_level(suspect: Suspect, separator: str) -> int:
    given, suggested = (
        {node for label in listed(each) for node in enumerate(ancestry(str(label), separator), 1)}
        for each in (suspect.label, suspect.suggested_label)
    )
    return min(given ^ suggested)[0]


def _confused_by_level(
    confusion: Confusion, support: Mapping[Label, int], separator: str
) -> Iterator[ConfusedPair]:
    """Yield the confused pairs from the top down. Below the top, only siblings are paired."""
    lines = {label: ancestry(str(label), separator) for label in support}
    for depth in range(max(map(len, lines.values()))):
        rows: Counter[Label] = Counter()
        mixed: defaultdict[Label, Counter[Label]] = defaultdict(Counter)
        for label, line in lines.items():
            rows[line[min(depth, len(line) - 1)]] += support[label]
            for guess, count in confusion.get(label, {}).items():
                if (other := lines[guess])[:depth] == line[:depth]:
                    mixed[line[: depth + 1][-1]][other[: depth + 1][-1]] += count
        yield from (replace(pair, level=depth + 1) for pair in _confused_pairs(mixed, rows))


def _confused_pairs(confusion: Confusion, support: Mapping[Label, int]) -> list[ConfusedPair]:
    def mistaken(label: Label, other: Label) -> int:
        return confusion.get(label, {}).get(other, 0)

    mixed = {
        (min(label, other), max(label, other))
        for label, guesses in confusion.items()
        for other in guesses.keys() - {label}
    }
    pairs = []
    for one, other in sorted(mixed):
        counts = [mistaken(one, other), mistaken(other, one)]
        share = sum(counts) / (support[one] + support[other])
        if sum(counts) >= _FEWEST_CONFUSED_ROWS and share >= _LEAST_CONFUSED_SHARE:
            pairs.append(ConfusedPair([one, other], counts, share))
    return sorted(pairs, key=lambda pair: -pair.share)


def _unchecked_warning(training_set: TrainingSet, folds: list[HeldOut]) -> list[str]:
    unchecked = np.ones(len(training_set.examples), bool)
    for fold in folds:
        unchecked[fold.rows] = fold.unknown == NOTHING_KNOWN
    rows = sorted(compress(training_set.examples.rows, unchecked))
    if not rows:
        return []
    return [
        f"The labels of some rows could not be checked: {listing(rows)}. That happens to a "
        "label's only text, and to a text that shares no word with the others."
    ]

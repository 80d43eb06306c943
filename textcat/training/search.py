"""Choosing options on held-out folds: the search behind `method="auto"`, and some weights.

Both are greedy, one change at a time, and compare candidates row by row on the same folds. The
default stays unless the best of them beats it by clearly more than chance would.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from textcat.errors import OptionError, TextcatError
from textcat.options.methods import METHODS, Changes
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import Options
from textcat.runtime.threads import Progress
from textcat.training.cross_validation import Trial
from textcat.training.progress import Meter, Phases
from textcat.training.training_set import TrainingSet

# In standard errors of the difference.
_WORTH_FOLLOWING, _REALLY_BETTER = 0.5, 1.5
_FEATURE_CHANGES: list[Changes] = [
    {"class_weight": "balanced"},
    {"ngrams": 3},
    {"idf": "smooth"},
    {"subwords": False},
    {"min_df": 2},
    {"tf": "boolean"},
    {"ngrams": 1},
    {"idf": "none"},
]


class _Weights(NamedTuple):
    usual: float
    lighter: tuple[float, ...]
    heavier: tuple[float, ...]


# Each usual one was the best, or nearly, on the held-out rows of several corpora.
_WEIGHTS = {
    "encoder_weight": _Weights(1.5, (1.0, 0.5, 0.25, 0.0), (2.5,)),
    "field_weight": _Weights(0.3, (0.15, 0.07, 0.0), (0.6, 1.2)),
}
_TOO_LARGE_WHEN_FLAT = 100_000_000  # texts × labels
_WORTH_A_CHANGE = 0.5  # standard errors


class _OutOfTimeError(Exception):
    pass


def search(
    training_set: TrainingSet, auto: Options, deadline: float, progress: Progress | None
) -> Options:
    """The options to train with. `deadline`, on `time.monotonic`, includes that training."""
    given = {
        name: value for name, value in auto.given.items() if name not in ("time_budget", "method")
    }
    default = Options.parse(given).for_data(training_set.shape)
    default = with_weights(training_set, default, Phases(progress).uncounted())
    folds, started = training_set.split.enough_folds(), time.monotonic()

    def run(options: Options, reserve: float) -> Trial:
        def watch(_stage: str, _done: float) -> None:
            now = time.monotonic()
            if now > deadline - reserve:
                raise _OutOfTimeError
            if progress:
                progress("Searching", (now - started) / (deadline - started))

        watch("", 0)
        return Trial.run(training_set, options, folds, Meter(watch, "", 0, 1, len(folds)))

    leaders: list[Trial] = []
    with suppress(_OutOfTimeError):
        leaders += [run(default, reserve=(deadline - started) / 2)] if folds else []
        tried = [default.flat()]
        while leaders and (options := _next(leaders[-1].options, given, tried, training_set.shape)):
            tried.append(options.flat())
            with suppress(TextcatError):  # such as a method that would not fit in memory
                trial = run(options, reserve=_training_seconds(leaders[-1]))
                leaders += [trial] if trial.lead_over(leaders[-1]) > _WORTH_FOLLOWING else []
    is_better = leaders and leaders[-1].lead_over(leaders[0]) > _REALLY_BETTER
    return leaders[-1].options if is_better else default


def _next(
    best: Options, fixed: Changes, tried: list[Changes], shape: CorpusShape
) -> Options | None:
    """Return `best` with the first untried change that spares what the user set, or None."""
    for changes in _changes(best, shape):
        if not (changes.keys() - {"method"}) & fixed.keys():
            with suppress(OptionError):
                if (options := _changed(best, changes).for_data(shape)).flat() not in tried:
                    return options
    return None


def _changes(options: Options, shape: CorpusShape) -> Iterator[Changes]:
    yield from options.learner.alternatives()
    yield from _FEATURE_CHANGES
    if not shape.calls_for_a_tree or shape.texts * shape.labels <= _TOO_LARGE_WHEN_FLAT:
        yield from ({"method": name} for name, group in METHODS.items() if group.contender)


def _changed(options: Options, changes: Changes) -> Options:
    given, learner = dict(options.given), options.learner
    if changes.get("method", learner.method) != learner.method:
        given = {name: given[name] for name in given.keys() - type(learner).model_fields}
    return Options.parse(given | changes)


def _training_seconds(trial: Trial) -> float:
    """Estimate a training's seconds: the folds again, a larger fit, and building the model."""
    return trial.seconds * (1.2 + 2 / len(trial.folds))


def with_usual_weights(training_set: TrainingSet, options: Options) -> Options:
    """`options`, complete for the data, with the usual weight where one is needed and not given."""
    usual = {name: _WEIGHTS[name].usual for name in _open_weights(training_set, options)}
    return replace(options, given={**options.given, **usual}).for_data(training_set.shape)


def _open_weights(training_set: TrainingSet, options: Options) -> list[str]:
    is_needed = {
        "encoder_weight": training_set.embeddings is not None,
        "field_weight": training_set.fields is not None,
    }
    return [name for name in _WEIGHTS if is_needed[name] and options.flat()[name] is None]


def with_weights(training_set: TrainingSet, options: Options, progress: Progress | None) -> Options:
    """`options`, complete for the data, with a weight for any encoder and for any fields."""
    names = _open_weights(training_set, options)
    folds, numbers = training_set.split.enough_folds(), count()
    # Borrowing from parents takes a fit for each level, and hardly moves the best weight.
    labels = replace(training_set.examples.label_set, separator=None)
    flat = replace(training_set, examples=replace(training_set.examples, label_set=labels))
    most_trials = sum(2 + len(_WEIGHTS[name].lighter) for name in names)

    def weighted(changes: Changes) -> Options:
        return replace(options, given={**options.given, **changes}).for_data(training_set.shape)

    def run(changes: Changes) -> Trial:
        start = next(numbers) / most_trials
        meter = Meter(progress, "Trying weights", start, start + 1 / most_trials, len(folds))
        return Trial.run(flat, weighted(changes), folds, meter)

    if not names:
        return options
    options = with_usual_weights(training_set, options)
    if (
        "field_weight" in names
        and training_set.fields
        and not len(training_set.fields.terms.columns)
    ):
        options, names = weighted({"field_weight": 0.0}), names[:-1]
    for name in names if folds else ():
        best = usual = run({})
        for steps in _WEIGHTS[name].lighter, _WEIGHTS[name].heavier:
            for weight in steps:
                if (trial := run({name: weight})).lead_over(best) <= 0:
                    break
                best = trial
            if best is not usual:
                break
        options = best.options if best.lead_over(usual) > _WORTH_A_CHANGE else usual.options
    return options

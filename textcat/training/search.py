"""Choosing options on held-out folds: the search behind `method="auto"`, and an encoder's weight.

Both are greedy, one change at a time, and compare candidates row by row on the same folds. The
default stays unless the best of them beats it by clearly more than chance would.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count

from textcat.errors import OptionError, TextcatError
from textcat.options.methods import METHODS, Changes
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import DEFAULT_METHOD, Options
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

# The values of `encoder_weight` to try.
_USUAL = 1.5  # the best, or nearly, on held-out short texts, be they ten a label or a hundred
_HEAVIER, _LIGHTER = (2.5,), (1.0, 0.5, 0.25, 0.0)
_WORTH_A_CHANGE = 0.5  # standard errors
_MOST_TRIALS = 1 + len(_LIGHTER)


class _OutOfTimeError(Exception):
    pass


def search(
    training_set: TrainingSet, auto: Options, deadline: float, progress: Progress | None
) -> Options:
    """The options to train with. `deadline`, on `time.monotonic`, includes that training."""
    given = {name: value for name, value in auto.given.items() if name != "time_budget"}
    default = Options.parse(given | {"method": DEFAULT_METHOD}).for_data(training_set.shape)
    default = with_encoder_weight(training_set, default, Phases(progress).uncounted())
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
    for changes in _changes(best):
        if not (changes.keys() - {"method"}) & fixed.keys():
            with suppress(OptionError):
                if (options := _changed(best, changes).for_data(shape)).flat() not in tried:
                    return options
    return None


def _changes(options: Options) -> Iterator[Changes]:
    yield from options.learner.alternatives()
    yield from _FEATURE_CHANGES
    yield from ({"method": name} for name, group in METHODS.items() if group.contender)


def _changed(options: Options, changes: Changes) -> Options:
    given, learner = dict(options.given), options.learner
    if changes.get("method", learner.method) != learner.method:
        given = {name: given[name] for name in given.keys() - type(learner).model_fields}
    return Options.parse(given | changes)


def _training_seconds(trial: Trial) -> float:
    """Estimate a training's seconds: the folds again, a larger fit, and building the model."""
    return trial.seconds * (1.2 + 2 / len(trial.folds))


def with_encoder_weight(
    training_set: TrainingSet, options: Options, progress: Progress | None
) -> Options:
    """`options`, complete for the data, with `encoder_weight` set if there is an encoder."""
    if training_set.embeddings is None or options.features.encoder_weight is not None:
        return options
    folds, numbers = training_set.split.enough_folds(), count()

    def weighted(weight: float) -> Options:
        given = {**options.given, "encoder_weight": weight}
        return replace(options, given=given).for_data(training_set.shape)

    def run(weight: float) -> Trial:
        start = next(numbers) / _MOST_TRIALS
        meter = Meter(progress, "Weighing the encoder", start, start + 1 / _MOST_TRIALS, len(folds))
        return Trial.run(training_set, weighted(weight), folds, meter)

    if not folds:
        return weighted(_USUAL)
    best = usual = run(_USUAL)
    for steps in _LIGHTER, _HEAVIER:
        for weight in steps:
            if (trial := run(weight)).lead_over(best) <= 0:
                break
            best = trial
        if best is not usual:
            break
    return best.options if best.lead_over(usual) > _WORTH_A_CHANGE else usual.options

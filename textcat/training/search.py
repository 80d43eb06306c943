"""`method="auto"`: a greedy search from the default, one change at a time, on held-out folds.

Candidates are compared row by row on the same folds. The default stays unless the best of them
beats it by clearly more than chance would.
"""

import time
from collections.abc import Iterator
from contextlib import suppress

from textcat.errors import OptionError, TextcatError
from textcat.options.methods import METHODS, Changes
from textcat.options.resolved import DEFAULT_METHOD, Options
from textcat.options.shape import Shape
from textcat.training.blend import with_encoder_weight
from textcat.training.held_out import enough_folds
from textcat.training.problem import Problem
from textcat.training.progress import Meter, Phases, Progress
from textcat.training.trials import Trial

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


class _OutOfTimeError(Exception):
    pass


def search(problem: Problem, auto: Options, deadline: float, progress: Progress | None) -> Options:
    """The options to train with. `deadline`, on `time.monotonic`, includes that training."""
    given = {name: value for name, value in auto.given.items() if name != "time_budget"}
    default = Options.parse(given | {"method": DEFAULT_METHOD}).for_data(problem.shape)
    default = with_encoder_weight(problem, default, Phases(progress).uncounted())
    folds, started = enough_folds(problem), time.monotonic()

    def run(options: Options, reserve: float) -> Trial:
        def watch(_stage: str, _done: float) -> None:
            now = time.monotonic()
            if now > deadline - reserve:
                raise _OutOfTimeError
            if progress:
                progress("Searching", (now - started) / (deadline - started))

        watch("", 0)
        return Trial.run(problem, options, folds, Meter(watch, "", 0, 1, len(folds)))

    leaders: list[Trial] = []
    with suppress(_OutOfTimeError):
        leaders += [run(default, reserve=(deadline - started) / 2)] if folds else []
        tried = [default.flat()]
        while leaders and (options := _next(leaders[-1].options, given, tried, problem.shape)):
            tried.append(options.flat())
            with suppress(TextcatError):  # such as a method that would not fit in memory
                trial = run(options, reserve=_training_seconds(leaders[-1]))
                leaders += [trial] if trial.lead_over(leaders[-1]) > _WORTH_FOLLOWING else []
    is_better = leaders and leaders[-1].lead_over(leaders[0]) > _REALLY_BETTER
    return leaders[-1].options if is_better else default


def _next(best: Options, fixed: Changes, tried: list[Changes], shape: Shape) -> Options | None:
    """The first change to `best` that is new, and leaves alone what the user set."""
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
    """A training repeats the folds, and adds a larger fit and the building of the model."""
    return trial.seconds * (1.2 + 2 / len(trial.folds))

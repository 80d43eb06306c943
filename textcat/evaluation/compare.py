"""Methods side by side, on the same held-out folds."""

import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textcat.corpus import Corpus
from textcat.display.blocks import Block, Displayable
from textcat.errors import DataError, OptionError, TextcatError, TextcatWarning
from textcat.examples import Examples
from textcat.learners.protocol import Context
from textcat.options.methods import METHODS
from textcat.options.resolved import Options
from textcat.runtime.threads import available_threads
from textcat.training.blend import with_encoder_weight
from textcat.training.folds import NEVER_HELD_OUT
from textcat.training.problem import Problem
from textcat.training.progress import Meter, Phases, Progress
from textcat.training.size import fit_within_size, stored_size
from textcat.training.trials import Trial, credit


@dataclass(frozen=True)
class MethodFigures:
    method: str
    accuracy: float
    """Multi-label: the share of a row's r labels that is among its r best scores."""
    spread: float
    """The standard deviation of accuracy between folds."""
    seconds: float
    """For one fit to all rows, once they are tokenised."""
    size: int
    """Of the model, in bytes."""


@dataclass(frozen=True, repr=False)
class Comparison(Displayable):
    methods: list[MethodFigures]
    """The most accurate first."""
    folds: int
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _blocks(self) -> Iterator[Block]:
        from textcat.display.comparison import describe_comparison

        return describe_comparison(self)

    def __repr__(self) -> str:
        ranking = ", ".join(f"{row.method} {row.accuracy:.1%}" for row in self.methods)
        return f"<Comparison: {ranking}>"


def compare(
    texts: Corpus | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    methods: str | Sequence[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Cross-validate `methods`: a list of names, "all", or by default the usual contenders.

    Each method gets its own defaults, changed by whichever of `options` it takes.
    """
    candidates = candidate_options(methods, options)
    examples = Examples.of(texts, labels)
    phases = Phases(progress)
    problem = Problem.of(examples, candidates, phases.until(0.05))
    folds = np.unique(problem.folds[problem.folds != NEVER_HELD_OUT]).tolist()
    if not folds:
        raise DataError("No label has two distinct texts, so none can be held out. Add more texts.")
    figures, notes = [], list(examples.warnings)
    ends = np.linspace(0.05, 1, len(candidates) + 1)[1:].tolist()
    for candidate, end in zip(candidates, ends, strict=True):
        try:
            completed = candidate.for_data(problem.shape)
            completed = with_encoder_weight(problem, completed, phases.uncounted())
            figures.append(_measure(problem, completed, folds, phases.until(end)))
        except TextcatError as error:
            if len(candidates) == 1:
                raise
            notes.append(f"{candidate.learner.method} is left out. {error}")
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=2)
    return Comparison(sorted(figures, key=lambda row: -row.accuracy), len(folds), notes)


def candidate_options(
    methods: str | Sequence[str] | None, options: dict[str, Any]
) -> list[Options]:
    if "method" in options or "auto" in (methods or ()):
        raise OptionError("compare takes methods, a list of learners such as ['svm', 'knn'].")
    if not methods or methods == "all":
        names = [name for name, group in METHODS.items() if group.contender or methods]
        names = [name for name in names if name != "auto"]
    else:
        names = methods.replace(",", " ").split() if isinstance(methods, str) else list(methods)
    own = {name: type(Options.parse({"method": name}).learner).model_fields for name in names}
    of_some = {option for fields in own.values() for option in fields}
    return [
        Options.parse(
            {key: options[key] for key in options if key in own[name] or key not in of_some}
            | {"method": name}
        )
        for name in own
    ]


def _measure(
    problem: Problem, options: Options, folds: list[int], progress: Progress | None
) -> MethodFigures:
    method, training = options.learner.method, options.training
    trial = Trial.run(problem, options, folds, Meter(progress, method, 0, 0.8, len(folds)))
    threads, meter = training.threads or available_threads(), Meter(progress, method, 0.8, 1)
    started = time.perf_counter()
    context = Context(training.seed, threads, meter.of_job())
    fitted = fit_within_size(problem, problem.all_rows, options, context)
    seconds = time.perf_counter() - started
    size = stored_size(fitted.scorer(narrow=training.max_size is not None))
    spread = np.std([credit(fold).mean() for fold in trial.folds])
    return MethodFigures(method, float(trial.credits().mean()), float(spread), seconds, size)

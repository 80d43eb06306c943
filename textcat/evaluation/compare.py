"""Methods side by side, on the same held-out folds."""

import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textcat.data.arguments import as_corpus
from textcat.data.corpus import Corpus
from textcat.data.labels import MANY_LABELS
from textcat.data.training_examples import training_examples
from textcat.display.render import Displayable
from textcat.display.tables import Section, TextTable, percent
from textcat.errors import DataError, OptionError, TextcatError, TextcatWarning
from textcat.learners.protocol import Context
from textcat.metrics.report import SplitKind
from textcat.options.methods import METHODS
from textcat.options.resolved import Options
from textcat.runtime.threads import Progress, available_threads
from textcat.training.cross_validation import Trial, row_accuracies
from textcat.training.progress import Meter, Phases
from textcat.training.search import with_weights
from textcat.training.size import fit_within_size, stored_size
from textcat.training.training_set import TrainingSet


@dataclass(frozen=True)
class MethodFigures:
    method: str
    accuracy: float
    """Multi-label: the share of a row's r labels that is among its r best scores."""
    spread: float
    """The standard deviation of accuracy between folds or, with one fold, its standard error."""
    seconds: float
    """For one fit to all rows, once they are tokenised."""
    size: int
    """The model's size in bytes."""


@dataclass(frozen=True, repr=False)
class Comparison(Displayable):
    """The cross-validated accuracy, time and size of several methods."""

    methods: list[MethodFigures]
    """The most accurate first."""
    folds: int
    warnings: list[str]
    split: SplitKind
    """How the rows were held out."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain dicts and lists, ready for JSON."""
        return asdict(self)

    def _describe(self) -> Iterator[Section]:
        if self.split != "shuffled":
            yield f"Measured on {self.split.replace('_', ' ')}."
        yield TextTable(
            [
                "Method",
                "accuracy",
                f"spread over {self.folds} folds" if self.folds > 1 else "standard error",
                "seconds",
                "MB",
            ],
            [
                [
                    row.method,
                    percent(row.accuracy),
                    f"±{100 * row.spread:.1f}",
                    f"{row.seconds:.2f}",
                    f"{row.size / 1e6:.1f}",
                ]
                for row in self.methods
            ],
        )

    def __repr__(self) -> str:
        ranking = ", ".join(f"{row.method} {row.accuracy:.1%}" for row in self.methods)
        return f"<Comparison: {ranking}>"


def compare(
    texts: Corpus | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    times: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    fields: Any = None,
    methods: str | Sequence[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Cross-validate methods on the same folds, and return a `Comparison`, the best first.

    Args:
        texts: A corpus, as from `textcat.read`, or the texts alone.
        labels: For each text a label or a list of labels. Leave it out with a corpus.
        times: When each row came about. The latest rows are then the one fold.
        groups: Whose each row is. Whole groups are then held out.
        fields: Further columns to learn from: a frame, columns by name, or a mapping for each row.
        methods: Their names, or "all". By default the usual contenders.
        progress: Called with the stage's name and the share done, from any thread.
        **options: Those of `train`. Each method gets its own defaults, changed by those it takes.
    """
    candidates = candidate_options(methods, options)
    examples = training_examples(
        as_corpus(texts, labels, times, groups, fields, candidates[0].training.hierarchy)
    )
    if not methods and len(examples.label_set) > MANY_LABELS:
        names = ["label_tree", *(each.learner.method for each in candidates)]
        candidates = candidate_options(names, options)
    phases = Phases(progress)
    training_set = TrainingSet.of(examples, candidates, phases.until(0.05))
    folds = training_set.split.all_folds()
    if not folds:
        raise DataError("No label has two distinct texts, so none can be held out. Add more texts.")
    figures, notes = [], [*examples.warnings, *training_set.split.notes]
    ends = np.linspace(0.05, 1, len(candidates) + 1)[1:].tolist()
    for candidate, end in zip(candidates, ends, strict=True):
        try:
            completed = candidate.for_data(training_set.shape)
            completed = with_weights(training_set, completed, phases.uncounted())
            figures.append(_measure(training_set, completed, folds, phases.until(end)))
        except TextcatError as error:
            if len(candidates) == 1:
                raise
            notes.append(f"{candidate.learner.method} is left out. {error}")
    for note in notes:
        warnings.warn(note, TextcatWarning, stacklevel=2)
    return Comparison(
        sorted(figures, key=lambda row: -row.accuracy), len(folds), notes, training_set.split.kind
    )


def candidate_options(
    methods: str | Sequence[str] | None, options: dict[str, Any]
) -> list[Options]:
    """The options of each method to compare, checked."""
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
    training_set: TrainingSet, options: Options, folds: list[int], progress: Progress | None
) -> MethodFigures:
    method, training = options.learner.method, options.training
    trial = Trial.run(training_set, options, folds, Meter(progress, method, 0, 0.8, len(folds)))
    threads, meter = training.threads or available_threads(), Meter(progress, method, 0.8, 1)
    started = time.perf_counter()
    context = Context(training.seed, threads, meter.of_fit())
    fitted = fit_within_size(training_set, training_set.all_rows, options, context)
    seconds = time.perf_counter() - started
    size = stored_size(fitted.scorer(narrow=training.max_size is not None))
    accuracies = trial.accuracies()
    spread = np.std([row_accuracies(fold).mean() for fold in trial.folds])
    if len(folds) == 1:
        spread = accuracies.std() / np.sqrt(len(accuracies))
    return MethodFigures(method, float(accuracies.mean()), float(spread), seconds, size)

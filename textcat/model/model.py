"""What users hold: a trained classifier."""

import copy
import numbers
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from textcat.data.corpus import as_texts, check_text
from textcat.data.fields import Columns, as_columns, check_names, one_row
from textcat.data.labels import MANY_LABELS, Label
from textcat.display.render import Displayable
from textcat.display.tables import Section
from textcat.errors import ModelFileError, OptionError, TextcatWarning
from textcat.metrics.report import Report
from textcat.model.decision import Decision
from textcat.model.pipeline import AnswerColumns, AnswerOptions, Pipeline, fill_in_values
from textcat.model.prediction import Prediction
from textcat.model.stages import Stages
from textcat.model.summary import label_table, overview, top_terms
from textcat.runtime.arrays import Array
from textcat.runtime.machine_code import is_compiling
from textcat.runtime.memory import require_memory
from textcat.scoring.fused import FusedScorer
from textcat.scoring.scorer import in_chunks
from textcat.storage import model_file
from textcat.storage.atomic import replacing
from textcat.storage.part import as_errors_of
from textcat.storage.s3 import as_place

if TYPE_CHECKING:
    from textcat.scoring.with_fields import FieldRows

_SHOWN_LABELS = 10
_SHOWN_TERMS = 5
_NO_FIELDS: Mapping[str, Any] = {}

Result = TypeVar("Result")
Within = Iterable[Label] | None
Confidence = float | Mapping[Any, float] | None


class Model(Displayable):
    """A trained classifier, from `train` or `load`. It is immutable, so threads can share it."""

    def __init__(self, stages: Stages, threads: int | None = None) -> None:
        """Use `train` or `load` instead: `Stages` is private, and may change in any release."""
        self._stages = stages
        self._threads = threads
        self._pipeline = Pipeline(stages)

    @property
    def labels(self) -> list[Label]:
        """The labels, sorted, as the columns of `predict_proba` and `decision_function` are."""
        return list(self._stages.labels)

    @property
    def multi_label(self) -> bool:
        """Whether the model gives a text any number of labels, rather than one."""
        return self._stages.labels.multi_label

    @property
    def text_columns(self) -> list[str]:
        """The columns of the file that it was trained on; empty if it was given plain lists."""
        return list(self._stages.text_columns)

    @property
    def fields(self) -> list[str]:
        """The names of the fields that it was trained with."""
        return list(self._stages.field_names)

    @property
    def options(self) -> dict[str, Any]:
        """Every option, with the defaults that training chose filled in."""
        return copy.deepcopy(dict(self._stages.options))

    @property
    def warnings(self) -> list[str]:
        """The warnings about the data from reading and training."""
        return self._stages.warnings

    @property
    def diagnostics(self) -> dict[str, Any]:
        """What the method found out in fitting, such as whether its solver converged."""
        return copy.deepcopy(dict(self._stages.diagnostics))

    @cached_property
    def report(self) -> Report | None:
        """What to expect on new texts. None with `calibrate=False`, or with too few texts."""
        stages = self._stages
        return stages.report_on(stages.outcomes, stages.labels) if stages.outcomes else None

    def classify(
        self,
        text: str,
        *,
        fields: Mapping[str, Any] | None = None,
        within: Within = None,
        top_k: int = 3,
        explain: bool = False,
        min_confidence: Confidence = None,
    ) -> Prediction:
        """Return the `Prediction` for one text.

        Args:
            text: The text to classify.
            fields: Its value for any of the model's fields.
            within: Choose only among these labels or, with a hierarchy, those below them.
            top_k: How many labels the prediction's `ranking` lists.
            explain: Whether to fill in its `explanation`.
            min_confidence: Abstain below this probability, in place of the model's threshold. It
                is one number, or a mapping from labels to numbers. 0 accepts the best guess.
        """
        check_text(text)
        if fields is not None and (type(fields) is not dict or self._stages.fields is None):
            fields = one_row(fields, self.fields)
        top_k, rule = count_argument(top_k, "top_k"), self._rule(min_confidence)
        allowed = None if within is None else self._allowed(within)
        return self._pipeline.one(text, fields or _NO_FIELDS, top_k, explain, rule, allowed)

    def classify_many(
        self,
        texts: Iterable[str],
        *,
        fields: Any = None,
        within: Within = None,
        top_k: int = 3,
        explain: bool = False,
        min_confidence: Confidence = None,
    ) -> list[Prediction]:
        """Return a `Prediction` for each text, in order. It uses all cores.

        Args:
            texts: The texts to classify.
            fields: The texts' fields: a frame, a mapping of columns, or a mapping for each text.
            within: Choose only among these labels or, with a hierarchy, those below them.
            top_k: How many labels the prediction's `ranking` lists.
            explain: Whether to fill in its `explanation`.
            min_confidence: Abstain below this probability, in place of the model's threshold. It
                is one number, or a mapping from labels to numbers. 0 accepts the best guess.
        """
        rule, allowed = self._rule(min_confidence), self._allowed(within)
        answer = partial(
            self._pipeline.many,
            options=AnswerOptions(count_argument(top_k, "top_k"), explain, rule, allowed),
        )
        texts, columns = self._checked(texts, fields)
        predictions = list(chain.from_iterable(self._in_chunks(texts, columns, answer)))
        for row, prediction in enumerate(predictions if explain else ()):
            fill_in_values(prediction, {name: column[row] for name, column in columns.items()})
        return predictions

    def predict(
        self, texts: Iterable[str], *, fields: Any = None, within: Within = None
    ) -> list[Any]:
        """Return each text's best label, never abstaining. Multi-label: its accepted labels.

        `costs` and `target_recall` change which label is best.

        Args:
            texts: The texts to classify.
            fields: The texts' fields: a frame, a mapping of columns, or a mapping for each text.
            within: Choose only among these labels or, with a hierarchy, those below them.
        """
        if self.multi_label:
            return [
                p.labels for p in self.classify_many(texts, fields=fields, within=within, top_k=1)
            ]
        labels = self._stages.labels.names
        guess = partial(self._pipeline.guesses, allowed=self._allowed(within))
        return [
            labels[best]
            for part in self._in_chunks(*self._checked(texts, fields), guess)
            for best in part
        ]

    def predict_proba(
        self, texts: Iterable[str], *, fields: Any = None, within: Within = None
    ) -> Array:
        """Return probabilities, texts × labels. Rows sum to 1 unless the model is multi-label.

        Args:
            texts: The texts to classify.
            fields: The texts' fields: a frame, a mapping of columns, or a mapping for each text.
            within: Give 0 to all but these labels or, with a hierarchy, those below them.
        """
        stages, allowed = self._stages, self._allowed(within)
        labels = np.arange(len(stages.labels))
        stages.require_probabilities()

        def of_part(part: Sequence[str], rows: "FieldRows | None") -> Array:
            cleaned = stages.cleaned(part)
            scores, unknown = stages.scorer.scores(cleaned, rows, allowed)
            chances = stages.probabilities(cleaned, scores, unknown, allowed)
            table = chances.of_labels(labels)
            return table if allowed is None else table * allowed

        return self._table(texts, fields, of_part)

    def decision_function(self, texts: Iterable[str], *, fields: Any = None) -> Array:
        """Return the method's own scores, such as cosines, votes or margins, texts × labels.

        Args:
            texts: The texts to classify.
            fields: The texts' fields: a frame, a mapping of columns, or a mapping for each text.
        """
        stages = self._stages
        return self._table(
            texts,
            fields,
            lambda *part: stages.scores(*part)[0].of_labels(np.arange(len(stages.labels))),
        )

    def top_terms(self, label: Label, n: int = 20) -> list[tuple[str, float]]:
        """Return the words, phrases and field values that speak most for a label, with weights.

        Args:
            label: One of the model's labels, or a branch of its taxonomy.
            n: The most terms to return.
        """
        return top_terms(self._stages, label, count_argument(n, "n"))

    def with_options(self, **options: Any) -> "Model":
        """Return a model that decides differently, without training again.

        Args:
            **options: Any of `target_precision`, `min_confidence`, `target_recall`, `costs`,
                `max_labels` and `threads`.
        """
        from textcat.options.resolved import change_decision

        decision, threads = change_decision(self._stages.options, options, self._threads)
        stages = self._stages.with_decision(decision)
        for note in stages.decision.warnings:
            if note not in self.warnings:
                warnings.warn(note, TextcatWarning, stacklevel=2)
        return Model(stages, threads)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. A file already there stays whole until the new one is.

        Args:
            path: Where to write it: a path, or an s3:// address.
        """
        try:
            with replacing(as_place(path)) as file:
                file.writelines(model_file.encode(self._stages.to_parts()))
        except OSError as error:
            raise ModelFileError(
                f"Cannot write {path}: {error.strerror}. Choose another place."
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (b"".join(model_file.encode(self._stages.to_parts())), self._threads)

    def _describe(self) -> Iterator[Section]:
        yield from overview(self._stages, self.report, f"This {self.options['method']} model")
        yield label_table(self._stages, _SHOWN_TERMS, _SHOWN_LABELS)

    def __repr__(self) -> str:
        stages = self._stages
        terms = len(stages.scorer.featurizer)
        return (
            f"<Model: {stages.options['method']}, {len(stages.labels):,} labels, {terms:,} terms>"
        )

    def _rule(self, min_confidence: Confidence) -> Decision:
        stages = self._stages
        if min_confidence is None:
            return stages.decision
        if not (threshold := _threshold(min_confidence)):
            return stages.guessing_rule()
        stages.require_probabilities()
        return stages.decision.with_thresholds(threshold, stages.labels)

    def _allowed(self, within: Within) -> Array | None:
        if within is None:
            return None
        names = [within] if isinstance(within, str) or not isinstance(within, Iterable) else within
        labels = self._stages.labels
        if not (numbers := labels.numbered(dict.fromkeys(map(str, names), 1), "within")):
            raise OptionError("within names no label. Give at least one, or leave it out.")
        return np.isin(np.arange(len(labels)), list(numbers))

    def _checked(self, texts: Iterable[str], fields: Any) -> tuple[list[str], Columns]:
        texts = as_texts(texts)
        if fields is None:
            return texts, {}
        # A frame with all the fields may hold more, such as the texts: none is a misspelt field.
        if self.fields and set(self.fields) <= set(getattr(fields, "columns", ())):
            fields = {name: fields[name] for name in self.fields}
        check_names(columns := as_columns(fields, len(texts)), self.fields)
        return texts, columns

    def _table(
        self,
        texts: Iterable[str],
        fields: Any,
        work: Callable[[Sequence[str], "FieldRows | None"], Array],
    ) -> Array:
        """Return texts × labels, or raise if that cannot fit in memory."""
        texts, columns = self._checked(texts, fields)
        if (labels := len(self._stages.labels)) > MANY_LABELS:
            require_memory(
                16 * len(texts) * labels,
                f"A table of {len(texts):,} texts by {labels:,} labels",
                "Use classify_many with top_k, or give fewer texts at a time.",
            )
        return np.vstack(list(self._in_chunks(texts, columns, work)))

    def _in_chunks(
        self,
        texts: Sequence[str],
        columns: Columns | None,
        work: Callable[[Sequence[str], "FieldRows | None"], Result],
    ) -> Iterator[Result]:
        stages, fields = self._stages, self._stages.field_rows(columns, len(texts))
        return in_chunks(work, stages.scorer, texts, fields, len(stages.labels), self._threads)


def stages_of(model: Model) -> Stages:
    """Return a model's stages, for the engine's own modules.

    It is a function because an attribute of `Model` would be public.
    """
    return model._stages


def answer_columns(
    model: Model, texts: Sequence[str], fields: Any, min_confidence: Confidence
) -> AnswerColumns:
    """Return each text's label, confidence and abstention, with no `Prediction` for each."""
    judge = partial(model._pipeline.columns, rule=model._rule(min_confidence))
    labels, *rest = zip(*model._in_chunks(*model._checked(texts, fields), judge), strict=True)
    return AnswerColumns(list(chain.from_iterable(labels)), *map(np.concatenate, rest))


def is_quick(model: Model) -> bool:
    """Whether a short text takes microseconds: the model is linear, and no kernel is awaited."""
    return isinstance(model._stages.scorer, FusedScorer) and not is_compiling()


def _unpickle(content: bytes, threads: int | None) -> Model:
    with as_errors_of("The pickled model"):
        stages = Stages.from_parts(model_file.decode(content))
        return Model(stages.with_encoder_among(None), threads)


def _threshold(given: float | Mapping[Any, float]) -> float | dict[str, float]:
    # Values that are plainly right need no pydantic, which the small install lacks.
    shares = given.values() if type(given) is dict else [given]
    if all(type(share) in (int, float) and 0 <= share <= 1 for share in shares):  # type: ignore[operator]
        if isinstance(given, Mapping):
            return {str(label): float(share) for label, share in given.items()}
        return float(given)
    from textcat.options.common import DecisionOptions

    return DecisionOptions.parse({"min_confidence": given}).min_confidence


def count_argument(value: int, name: str) -> int:
    """Return the argument `name` as an int, or raise unless it is 1 or more."""
    if type(value) is int and 0 < value < 2**31:
        return value
    if not isinstance(value, numbers.Integral) or value < 1:
        raise OptionError(f"{name} cannot be {value!r}: it should be a whole number, 1 or more.")
    return min(int(value), 2**31)

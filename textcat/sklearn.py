"""textcat as a scikit-learn estimator. No other module imports scikit-learn."""

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from textcat.batch.train import train
from textcat.data.corpus import as_list
from textcat.data.fields import as_value
from textcat.display.wording import listing, needs_extra
from textcat.errors import DataError, OptionError
from textcat.model.model import Model
from textcat.options.catalogue import catalogue
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(needs_extra("textcat.sklearn", "sklearn"), name=error.name) from error

__all__ = ["TextClassifier"]

Result = TypeVar("Result")

# Defaults depend on the method and the data, and None is a value of its own, as in max_terms=None.
_DEFAULT = "default"
_OPTIONS = [*(option.name for option in catalogue()), "text"]


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of raw texts, in the place of both a vectorizer and a learner.

    Its parameters are the options of `textcat.train`. One that is "default" is left to textcat.
    In a frame, `text` names the column of texts, by default the longest. The others are fields.

    Attributes:
        classes_: The labels, sorted. For an indicator matrix, its column numbers.
        model_: The fitted `textcat.Model`, to explain, abstain, save or serve with.
    """

    classes_: Array
    model_: Model
    _text_column: Any = None

    def __init__(self, **options: Any) -> None:
        if unknown := {name: value for name, value in options.items() if name not in _OPTIONS}:
            Options.parse(unknown)  # raises, with the option that was probably meant
        for name in _OPTIONS:
            setattr(self, name, options.get(name, _DEFAULT))

    # scikit-learn finds an estimator's parameters in this signature.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=_DEFAULT) for name in _OPTIONS),
        ]
    )

    def fit(self, X: Any, y: Any, sample_weight: Iterable[float] | None = None) -> Self:
        """Train a model, and return this estimator.

        Args:
            X: The texts, or a frame of them and any fields.
            y: A label or a list of labels for each text, or an indicator matrix.
            sample_weight: How much each row counts.
        """
        labels, matrix_width = _labels(y)
        self._text_column = self._text_column_of(X)
        texts, fields = self._split(X)
        self.model_ = train(
            texts, labels, fields=fields, sample_weight=sample_weight, **self._options()
        )
        self._predicts_matrix = matrix_width is not None
        if matrix_width is not None:
            self.classes_ = np.arange(matrix_width)
        elif self.model_.options["hierarchy"]:  # It may spell a path otherwise than `y` does.
            self.classes_ = np.array(self.model_.labels)
        else:
            flat = (label for row in labels for label in row) if self.model_.multi_label else labels
            self.classes_ = np.array(sorted(set(flat)))
        return self

    def predict(self, X: Any) -> Array:
        """Return the best guess for each text, never abstaining, in the form that `y` had.

        Args:
            X: The texts, or a frame of them and any fields.
        """
        check_is_fitted(self)
        guesses = self._ask(self.model_.predict, X)
        if not self.model_.multi_label:
            return np.array(guesses, self.classes_.dtype)
        if not self._predicts_matrix:
            return np.fromiter(guesses, object, len(guesses))
        matrix = np.zeros((len(guesses), len(self.classes_)), int)
        for row, columns in zip(matrix, guesses, strict=True):
            row[columns] = 1
        return matrix

    def _has_probabilities(self) -> bool:
        if hasattr(self, "model_"):
            return self.model_._stages.calibrator.has_probabilities
        # Meta-estimators choose between the methods before they fit.
        try:
            options = Options.parse(self._options())
        except OptionError:
            return True  # so that `fit` is reached, and explains the mistake
        return options.training.calibrate or options.learner.gives_log_odds

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """Return probabilities, texts × `classes_`. Rows sum to 1 unless `y` was multi-label.

        With `calibrate=False` it exists only for methods whose scores are log-odds.

        Args:
            X: The texts, or a frame of them and any fields.
        """
        check_is_fitted(self)
        return self._for_every_class(self._ask(self.model_.predict_proba, X), 0)

    def decision_function(self, X: Any) -> Array:
        """Return scores, texts × `classes_`. With two classes, one number: the second's lead.

        Args:
            X: The texts, or a frame of them and any fields.
        """
        check_is_fitted(self)
        scores = self._ask(self.model_.decision_function, X)
        if len(self.classes_) == 2 and not self.model_.multi_label:
            return scores[:, 1] - scores[:, 0]
        return self._for_every_class(scores, np.finfo(np.float32).min)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. Multi-label: the share of texts whose whole list is right.

        Args:
            X: The texts, or a frame of them and any fields.
            y: A label or a list of labels for each text, or an indicator matrix.
            sample_weight: How much each row counts.
        """
        check_is_fitted(self)
        if not self.model_.multi_label:
            return float(super().score(X, y, sample_weight))
        # scikit-learn's metrics refuse lists of labels.
        guesses, (truths, _) = self._ask(self.model_.predict, X), _labels(y)
        check_consistent_length(guesses, truths)
        right = [set(guess) == set(truth) for guess, truth in zip(guesses, truths, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def _text_column_of(self, X: Any) -> Any:
        """Return the column of a frame that holds the texts, or None if there are only texts."""
        columns = list(getattr(X, "columns", ()))
        if (named := self.get_params()["text"]) not in (None, _DEFAULT):
            return named
        lengths = [sum(len(cell) for cell in X[name] if isinstance(cell, str)) for name in columns]
        return columns[int(np.argmax(lengths))] if len(columns) > 1 and any(lengths) else None

    def _split(self, X: Any) -> tuple[Any, dict[str, Any] | None]:
        """Return the texts and the fields."""
        columns, text = list(getattr(X, "columns", ())), self._text_column
        if text is None or not columns:
            return _texts(X), None
        if text not in columns:
            raise DataError(f"X has no column {text!r} for the texts. It has {listing(columns)}.")
        texts = [cell if isinstance(cell, str) else str(as_value(cell) or "") for cell in X[text]]
        return texts, {str(name): X[name] for name in columns if name != text}

    def _ask(self, method: Callable[..., Result], X: Any) -> Result:
        texts, fields = self._split(X)
        return method(texts, fields=fields)

    def _options(self) -> dict[str, Any]:
        return {
            name: value.tolist() if isinstance(value, np.generic | np.ndarray) else value
            for name, value in self.get_params().items()
            if name != "text" and not (isinstance(value, str) and value == _DEFAULT)
        }

    def _for_every_class(self, values: Array, unlearned: Any) -> Array:
        """`values` with a column for each class, also for one that had no rows or no weight."""
        widened = np.full((len(values), len(self.classes_)), unlearned, np.float64)
        widened[:, np.searchsorted(self.classes_, self.model_.labels)] = values
        return widened


def _texts(given: Any) -> Any:
    shape: tuple[int, ...] = getattr(given, "shape", ())
    if len(shape) != 2:
        return given
    if sparse.issparse(given) or shape[1] != 1:
        raise DataError(
            f"X is a table of {shape[1]:,} columns, but TextClassifier takes the texts themselves. "
            "Pass one column of them, with no vectorizer before it."
        )
    return np.asarray(given, object)[:, 0]


def _labels(y: Any) -> tuple[list[Any], int | None]:
    """The labels as textcat takes them and, if `y` is an indicator matrix, its width."""
    if len(getattr(y, "shape", ())) == 2:
        table = y.toarray() if sparse.issparse(y) else np.asarray(y)
        if table.shape[1] == 1:
            return list(column_or_1d(table, warn=True)), None
    else:
        table = as_list(y, "y")
    if not _is_indicator_matrix(table):
        return list(table), None
    return [np.flatnonzero(row).tolist() for row in table], len(table[0])


def _is_indicator_matrix(rows: Any) -> bool:
    widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in rows}
    return len(widths) == 1 and widths.pop() > 1 and bool(np.isin(rows, (0, 1)).all())

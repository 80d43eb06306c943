"""Meeting `max_size`: keeping the terms that matter most, and fitting again without the rest."""

import json

import numpy as np

from textcat.errors import OptionError
from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.terms.vocabulary import highest
from textcat.learners.protocol import Context
from textcat.options.resolved import Options
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array
from textcat.scoring.scorer import Scorer
from textcat.training.training_set import Fitted, TrainingSet

OUTCOMES_SHARE = 0.1
"""The largest share of a model file that its held-out outcomes may take."""

_FIXED_BYTES, _BYTES_PER_LABEL = 5_000, 24


def fit_within_size(
    training_set: TrainingSet, rows: Array, options: Options, context: Context
) -> Fitted:
    fitted, limit = training_set.fit(rows, options, context), options.training.max_size
    if limit is None:
        return fitted
    labels = list(training_set.examples.label_set)
    fixed = _FIXED_BYTES + len(json.dumps(json.dumps(labels))) + _BYTES_PER_LABEL * len(labels)
    if stop_words := options.features.stop_words:  # the one option that has no bound on its size
        fixed += len(json.dumps(json.dumps(stop_words)))
    budget = limit * (1 - OUTCOMES_SHARE * options.training.calibrate) - fixed
    while (size := stored_size(fitted.scorer(narrow=True), fitted.field_vocabulary)) > budget:
        # Cutting in steps lets the ranking adjust to what is gone.
        kept = int(len(fitted.space.vocabulary) * max(0.3, 0.98 * budget / size))
        if kept < len(labels) or budget <= 0:
            raise OptionError(
                f"No {options.learner.method} model of these {len(labels):,} labels fits in "
                f"{limit:,} bytes. Raise max_size."
            )
        vocabulary = fitted.space.vocabulary.only(highest(_importance(fitted), kept))
        fitted = training_set.fit(rows, options, context, vocabulary)
    return fitted


def stored_size(scorer: Scorer, fields: FieldVocabulary | None = None) -> int:
    """The bytes that a scorer takes in a model file."""
    parts = [scorer.featurizer.to_part(), scorer.predictor_part()]
    parts += [scorer.embedder.to_part()] if scorer.embedder else []
    parts += [fields.to_part()] if fields else []
    settings = len(json.dumps(json.dumps([part.settings for part in parts], separators=(",", ":"))))
    return settings + sum(array.nbytes for part in parts for array in part.arrays.values())


def _importance(fitted: Fitted) -> Array:
    """About how much the scores of all texts would change without each term."""
    vocabulary, predictor = fitted.space.vocabulary, fitted.fit.predictor
    importance: Array = np.sqrt(vocabulary.frequencies) * np.square(vocabulary.weights)
    if isinstance(predictor, Linear):
        weights = predictor.weights[: len(vocabulary)]
        # What a term adds to all labels alike decides nothing.
        importance *= (weights * weights).sum(axis=1) - weights.sum(axis=1) ** 2 / weights.shape[1]
    return importance

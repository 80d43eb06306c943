"""A training set, counted once, and the fitting of a model to any part of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textcat.arrays import Array
from textcat.examples import Examples
from textcat.features.counting import Counts
from textcat.features.filtered_counts import count_filtered
from textcat.features.vocabulary import Vocabulary
from textcat.learners.protocol import Context, Fit, Targets, learn, learn_latent
from textcat.options.resolved import Options
from textcat.options.shape import Shape
from textcat.predictors.linear import Linear
from textcat.runtime.memory import require_memory
from textcat.scoring.batches import Scorer
from textcat.scoring.fused import FusedScorer
from textcat.scoring.separations import Separations
from textcat.scoring.staged import StagedScorer
from textcat.scoring.weights import Weights
from textcat.training.folds import NEVER_HELD_OUT, assign_folds

_BYTES_PER_CHARACTER = 4  # for each length of phrase, as measured on long and on short texts


@dataclass(frozen=True)
class Fitted:
    vocabulary: Vocabulary
    fit: Fit
    multi_label: bool

    def scores(self, rows: Array) -> tuple[Array, Array]:
        """The scores of counted rows, and the share of each one's words that is unknown."""
        features, unknown = self.vocabulary.features(rows)
        return np.ascontiguousarray(self.fit.predictor.scores(features), np.float32), unknown

    def scorer(self, *, narrow: bool = False) -> Scorer:
        featurizer, predictor = self.vocabulary.featurizer(), self.fit.predictor
        if not isinstance(predictor, Linear):
            return StagedScorer(featurizer, predictor, self.multi_label)
        folded = self.vocabulary.fold(predictor.weights)
        weights = Weights.of(folded, predictor.intercept, narrow=narrow)
        separations = None if self.multi_label else Separations.of(predictor.weights)
        return FusedScorer(featurizer, weights, separations)


@dataclass(frozen=True)
class Problem:
    examples: Examples
    shape: Shape
    counts: Counts
    seed: int

    @classmethod
    def of(
        cls, examples: Examples, wanted: Sequence[Options], progress: Callable[[float], None]
    ) -> "Problem":
        """Counted widely enough for each of the `wanted` options, which filter words alike."""
        examples, training = examples.in_canonical_order(), wanted[0].training
        shape = Shape.of(examples.texts, len(examples.labels), examples.multi_label)
        features = [options.for_data(shape).features for options in wanted]
        ngrams, subwords = max(f.ngrams for f in features), any(f.subwords for f in features)
        require_memory(
            sum(map(len, examples.texts)) * ngrams * _BYTES_PER_CHARACTER,
            f"Training on these {len(examples):,} texts",
            "Use a sample of them, or ngrams=1.",
        )
        widest = features[0].model_copy(update={"ngrams": ngrams, "subwords": subwords})
        counts = count_filtered(examples.texts, widest, training.threads, progress)
        return cls(examples, shape, counts, training.seed)

    @property
    def all_rows(self) -> Array:
        return np.arange(len(self.examples))

    @property
    def representative_rows(self) -> Array:
        return np.flatnonzero(~self.examples.is_correction)

    @cached_property
    def folds(self) -> Array:
        rows, folds = self.representative_rows, np.full(len(self.examples), NEVER_HELD_OUT)
        fingerprints, targets = self.counts.fingerprints[rows], self.examples.targets[rows]
        folds[rows] = assign_folds(fingerprints, targets, self.seed)
        return folds

    def rows_outside(self, fold: int) -> Array:
        """Those to train on while `fold` is held out. A correction may repeat one of its texts."""
        fingerprints = self.counts.fingerprints
        return np.flatnonzero(~np.isin(fingerprints, fingerprints[self.folds == fold]))

    def targets(self, rows: Array, options: Options) -> Targets:
        examples = self.examples
        matrix, weights = examples.targets[rows], examples.weights[rows]
        if options.training.class_weight == "balanced":
            sizes = weights @ matrix
            boosts = sizes.sum() / np.count_nonzero(sizes) / np.maximum(sizes, 1e-300)
            labels_of_row = np.diff(matrix.indptr)
            weights = weights * np.where(labels_of_row, matrix @ boosts / labels_of_row.clip(1), 1)
        ids = list(map(examples.ids.__getitem__, rows.tolist()))
        return Targets(matrix, weights, ids, examples.multi_label, examples.labels)

    def fit(
        self, rows: Array, options: Options, context: Context, vocabulary: Vocabulary | None = None
    ) -> Fitted:
        targets = self.targets(rows, options)
        if vocabulary is None:
            vocabulary = Vocabulary.fit(self.counts, rows, targets.matrix, options.features)
        context = replace(context, normalised=options.features.norm == "l2")
        problem = vocabulary.features(rows)[0], targets, options.learner, context
        dimensions = options.features.svd
        fit = learn_latent(*problem, dimensions) if dimensions else learn(*problem)
        return Fitted(vocabulary, fit, targets.multi_label)

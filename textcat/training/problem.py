"""A training set, counted once, and the fitting of a model to any part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textcat.arrays import Array
from textcat.examples import Examples
from textcat.features.counting import Counts
from textcat.features.encoder_block import Embeddings
from textcat.features.filtered_counts import count_filtered
from textcat.features.vocabulary import Vocabulary
from textcat.learners.dispatch import learn, learn_latent
from textcat.learners.protocol import Context, Targets
from textcat.options.resolved import Options
from textcat.options.shape import Shape
from textcat.runtime.memory import require_memory
from textcat.training.fitted import Fitted, Space
from textcat.training.folds import NEVER_HELD_OUT, assign_folds
from textcat.training.progress import Meter, Progress

_BYTES_PER_CHARACTER = 4  # for each length of phrase, as measured on long and on short texts
_COUNTING_SHARE = 0.05  # of the time, beside embedding


@dataclass(frozen=True)
class Problem:
    examples: Examples
    shape: Shape
    counts: Counts
    embeddings: Embeddings | None
    seed: int

    @classmethod
    def of(
        cls, examples: Examples, wanted: Sequence[Options], progress: Progress | None
    ) -> "Problem":
        """Counted widely enough for each of the `wanted` options, which read texts alike."""
        examples, training = examples.in_canonical_order(), wanted[0].training
        shape = Shape.of(examples.texts, len(examples.labels), examples.multi_label)
        # Alone, options that do not suit are refused before any work. Among others they drop out.
        complete = Options.for_data if len(wanted) == 1 else Options.with_defaults
        features = [complete(options, shape).features for options in wanted]
        ngrams, subwords = max(f.ngrams for f in features), any(f.subwords for f in features)
        require_memory(
            sum(map(len, examples.texts)) * ngrams * _BYTES_PER_CHARACTER,
            f"Training on these {len(examples):,} texts",
            "Use a sample of them, or ngrams=1.",
        )
        widest = features[0].model_copy(update={"ngrams": ngrams, "subwords": subwords})
        encoder = widest.encoder if widest.encoder_weight != 0 else None
        counting = Meter(progress, "Counting terms", 0, _COUNTING_SHARE if encoder else 1).of_job()
        counts = count_filtered(examples.texts, widest, training.threads, counting)
        embeddings = None
        if encoder:
            embedding = Meter(progress, "Embedding texts", _COUNTING_SHARE, 1).of_job()
            embeddings = Embeddings.of(encoder, examples.texts, training.threads, embedding)
        return cls(examples, shape, counts, embeddings, training.seed)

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
        embeddings, weight = self.embeddings, options.features.encoder_weight
        block = embeddings.block(rows, weight) if embeddings and weight else None
        space = Space(vocabulary, block, embeddings)
        context = replace(context, normalised=options.features.norm == "l2" and not block)
        problem = space.features(rows)[0], targets, options.learner, context
        dimensions = options.features.svd
        fit = learn_latent(*problem, dimensions) if dimensions else learn(*problem)
        return Fitted(space, fit, targets.multi_label)

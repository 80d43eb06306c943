"""A training set, counted once, and the fitting of a model to any part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textcat.data.corpus import take
from textcat.data.examples import Examples
from textcat.data.labels import LabelSet
from textcat.features.cleaning.cleaner import Cleaner, evenly
from textcat.features.encoder.embedder import Embedder, Embeddings
from textcat.features.matrix import Features
from textcat.features.terms import chunks
from textcat.features.terms.counting import CorpusCounts, count_filtered
from textcat.features.terms.fingerprints import fingerprints
from textcat.features.terms.vocabulary import Vocabulary
from textcat.learners.protocol import Context, Fit, Targets, learn, learn_latent
from textcat.metrics.comparison import PairedTest
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import Options
from textcat.predictors.linear import Linear
from textcat.runtime.arrays import Array, as_dense
from textcat.runtime.memory import require_memory
from textcat.runtime.threads import Progress
from textcat.scoring.blended import BlendedScorer
from textcat.scoring.fused import FusedScorer
from textcat.scoring.scorer import Scorer
from textcat.scoring.staged import StagedScorer
from textcat.scoring.weights import Separations, Weights
from textcat.training.probe import Probe
from textcat.training.progress import Meter
from textcat.training.splitting import Split


@dataclass(frozen=True)
class FeatureSpace:
    """The vocabulary and embedder fitted to some rows. It gives features for any counted row."""

    vocabulary: Vocabulary
    embedder: Embedder | None
    embeddings: Embeddings | None

    def features(self, rows: Array) -> tuple[Features, Array]:
        features, unknown = self.vocabulary.features(rows)
        if not (self.embedder and self.embeddings):
            return features, unknown
        dense, unknown = self.embedder.of_embeddings(self.embeddings.vectors[rows], unknown)
        return replace(features, dense=dense), unknown


@dataclass(frozen=True)
class Fitted:
    """A predictor, with the features that it was fitted on."""

    space: FeatureSpace
    fit: Fit
    labels: LabelSet

    def scores(self, rows: Array) -> tuple[Array, Array]:
        """The scores of counted rows, and the share of each one's words that is unknown."""
        features, unknown = self.space.features(rows)
        return np.ascontiguousarray(self.fit.predictor.scores(features), np.float32), unknown

    def scorer(self, *, narrow: bool = False) -> Scorer:
        """Return the scorer that a model keeps.

        With `narrow`, linear weights take one byte each.
        """
        vocabulary, embedder, predictor = (
            self.space.vocabulary,
            self.space.embedder,
            self.fit.predictor,
        )
        featurizer, terms = vocabulary.featurizer(), len(vocabulary)
        if not isinstance(predictor, Linear):
            return StagedScorer(featurizer, predictor, embedder)
        summed = vocabulary.serving_weights(
            predictor.weights[:terms] if embedder else predictor.weights
        )
        weights = Weights.of(summed, predictor.intercept, narrow=narrow)
        separations = None if self.labels.multi_label else Separations.of(predictor.weights)
        fused = FusedScorer(featurizer, weights, separations)
        if embedder is None:
            return fused
        dense = np.ascontiguousarray(as_dense(predictor.weights[terms:]), np.float32)
        return BlendedScorer(fused, embedder, dense)


_BYTES_PER_CHARACTER = 4  # for each length of phrase, as measured on long and on short texts
_COUNTING_SHARE = 0.05  # of the time, beside embedding
_CLEANED_AT_ONCE = 1 << 22  # characters
_REALLY_BETTER = 1.5  # standard errors


@dataclass(frozen=True)
class TrainingSet:
    examples: Examples
    cleaner: Cleaner
    shape: CorpusShape
    counts: CorpusCounts
    """Of the cleaned texts."""
    fingerprints: Array
    """Of the texts as they came, so that another version knows them however it cleans."""
    embeddings: Embeddings | None
    split: Split

    @classmethod
    def of(
        cls,
        examples: Examples,
        wanted: Sequence[Options],
        progress: Progress | None,
        *,
        by_time: bool = True,
    ) -> "TrainingSet":
        """Clean, count and embed the texts, with all terms that the `wanted` options need."""
        examples, training = examples.in_canonical_order(), wanted[0].training
        labels = examples.label_set
        cleaner = _fit_cleaner(examples, wanted[0].features.clean)
        texts = _cleaned(examples.texts, cleaner, Meter(progress, "Cleaning texts", 0, 0))
        shape = CorpusShape.of(texts, len(labels), labels.multi_label)
        # One unsuitable set of options is refused before any work. One of several drops out later.
        complete = Options.for_data if len(wanted) == 1 else Options.with_defaults
        features = [complete(options, shape).features for options in wanted]
        ngrams, subwords = max(f.ngrams for f in features), any(f.subwords for f in features)
        require_memory(
            sum(map(len, texts)) * ngrams * _BYTES_PER_CHARACTER,
            f"Training on these {len(examples):,} texts",
            "Use a sample of them, or ngrams=1.",
        )
        widest = features[0].model_copy(update={"ngrams": ngrams, "subwords": subwords})
        encoder = widest.encoder if widest.encoder_weight != 0 else None
        counting = Meter(progress, "Counting terms", 0, _COUNTING_SHARE if encoder else 1).of_fit()
        counts = count_filtered(texts, widest, training.threads, counting)
        embeddings = None
        if encoder:
            embedding = Meter(progress, "Embedding texts", _COUNTING_SHARE, 1).of_fit()
            prefix = widest.encoder_prefix
            embeddings = Embeddings.of(encoder, prefix, texts, training.threads, embedding)
        as_given = _fingerprints_as_given(examples.texts, texts, counts, training.threads)
        split = Split.of(examples, counts, training.seed, by_time=by_time)
        return cls(examples, cleaner, shape, counts, as_given, embeddings, split)

    @property
    def all_rows(self) -> Array:
        return np.arange(len(self.examples))

    def targets(self, rows: Array, options: Options) -> Targets:
        examples = self.examples
        matrix, weights = examples.targets[rows], examples.weights[rows]
        if class_weight := options.training.class_weight:
            if isinstance(class_weight, str):
                sizes = weights @ matrix
                boosts = sizes.sum() / np.count_nonzero(sizes) / np.maximum(sizes, 1e-300)
            else:
                given = examples.label_set.numbered(class_weight, "class_weight")
                boosts = np.array([given.get(label, 1.0) for label in range(matrix.shape[1])])
            labels_of_row = np.diff(matrix.indptr)
            weights = weights * np.where(labels_of_row, matrix @ boosts / labels_of_row.clip(1), 1)
        ids = list(map(examples.ids.__getitem__, rows.tolist()))
        return Targets(matrix, weights, ids, examples.label_set)

    def fit(
        self, rows: Array, options: Options, context: Context, vocabulary: Vocabulary | None = None
    ) -> Fitted:
        """Fit the method that `options` name to some rows, by default with their own vocabulary."""
        targets = self.targets(rows, options)
        if vocabulary is None:
            vocabulary = Vocabulary.fit(self.counts, rows, targets.matrix, options.features)
        embeddings, weight = self.embeddings, options.features.encoder_weight
        embedder = embeddings.embedder(rows, weight) if embeddings and weight else None
        space = FeatureSpace(vocabulary, embedder, embeddings)
        context = replace(context, normalised=options.features.norm == "l2" and not embedder)
        inputs = space.features(rows)[0], targets, options.learner, context
        dimensions = options.features.svd
        fit = learn_latent(*inputs, dimensions) if dimensions else learn(*inputs)
        return Fitted(space, fit, targets.labels)


def _fit_cleaner(examples: Examples, mode: str) -> Cleaner:
    """Return the cleaner for the option `clean`. E-mails keep their quotes if that really helps."""
    sample = take(examples, range(len(examples))[evenly(len(examples))])
    labels = [tuple(numbers) for numbers in sample.label_numbers()]
    cleaner = Cleaner.fit(mode, sample.texts, labels)
    if cleaner.mode != "email":
        return cleaner
    candidates = cleaner, replace(cleaner, keeps_quotes=True)
    trials = [Probe.run(each.clean_all(sample.texts), labels).accuracies for each in candidates]
    return candidates[PairedTest.of(*trials).z > _REALLY_BETTER]


def _cleaned(texts: Sequence[str], cleaner: Cleaner, meter: Meter) -> list[str]:
    cleaned: list[str] = []
    tick = meter.of_fit()
    for part in chunks.cut(texts, _CLEANED_AT_ONCE):
        cleaned += cleaner.clean_all(texts[part])
        if cleaner.mode != "none":
            tick(0)  # A caller may cancel.
    return cleaned


def _fingerprints_as_given(
    given: Sequence[str], cleaned: Sequence[str], counts: CorpusCounts, threads: int | None
) -> Array:
    """Return `fingerprints(given)`, taking from `counts` those that are the same there."""
    pairs = enumerate(zip(given, cleaned, strict=True))
    rows = [row for row, (before, after) in pairs if before != after or "ı" in before]
    found = counts.fingerprints.copy()
    found[rows] = fingerprints([given[row] for row in rows], threads)
    return found

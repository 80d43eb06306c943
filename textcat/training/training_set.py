"""A training set, counted once, and the fitting of a model to any part of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from textcat.data.examples import Examples
from textcat.data.fields import rows_spelt_out
from textcat.data.labels import LabelSet
from textcat.data.scores import Scores
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.encoder.embedder import Embedder, Embeddings
from textcat.features.fields.fitting import fit_fields
from textcat.features.fields.vocabulary import FieldVocabulary
from textcat.features.matrix import Features
from textcat.features.terms.counting import CorpusCounts, count_filtered
from textcat.features.terms.economy import drops_rare_terms
from textcat.features.terms.fingerprints import fingerprints
from textcat.features.terms.vocabulary import Vocabulary
from textcat.learners.protocol import Context, Fit, Targets, learn, learn_latent
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import Options
from textcat.predictors.linear import Linear
from textcat.predictors.protocol import scores_of
from textcat.runtime.arrays import Array, as_dense
from textcat.runtime.memory import release_memory, require_memory
from textcat.runtime.threads import Progress
from textcat.scoring.blended import BlendedScorer
from textcat.scoring.fused import FusedScorer
from textcat.scoring.scorer import Scorer
from textcat.scoring.staged import StagedScorer
from textcat.scoring.weights import Separations, Weights
from textcat.scoring.with_fields import FieldRows, FieldWeights
from textcat.training.added_rows import AddedRows
from textcat.training.borrowing import with_parents
from textcat.training.class_weights import boosted, boosts
from textcat.training.cleaning import cleaned_texts, fingerprints_as_given, fit_cleaner
from textcat.training.progress import Meter
from textcat.training.splitting import Split


@dataclass(frozen=True)
class FeatureSpace:
    """The vocabulary and embedder fitted to some rows. It gives features for any counted row."""

    vocabulary: Vocabulary
    embedder: Embedder | None
    embeddings: Embeddings | None
    fields: FieldRows | None

    def features(self, rows: Array) -> tuple[Features, Array]:
        features, unknown = self.vocabulary.features(rows)
        if self.embedder and self.embeddings:
            dense, unknown = self.embedder.of_embeddings(self.embeddings.vectors[rows], unknown)
            features = replace(features, dense=dense)
        if self.fields:
            own = self.fields[rows]
            features, unknown = own.joined_to(features), own.unknown(unknown)
        return features, unknown


@dataclass(frozen=True)
class Fitted:
    """A predictor, with the features that it was fitted on."""

    space: FeatureSpace
    fit: Fit
    labels: LabelSet

    @property
    def field_vocabulary(self) -> FieldVocabulary | None:
        return self.space.fields.vocabulary if self.space.fields else None

    def scores(self, rows: Array) -> tuple[Scores, Array]:
        """The scores of counted rows, and the share of each one's words that is unknown."""
        features, unknown = self.space.features(rows)
        return scores_of(self.fit.predictor, features), unknown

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
        fields, field_weights, intercept = self.space.fields, None, predictor.intercept
        end = terms + (fields.vocabulary.width if fields else 0)
        if fields:
            field_weights = FieldWeights.of(fields.vocabulary, predictor.weights[terms:end])
            intercept = intercept + field_weights.by_field.sum(axis=0)
        summed = vocabulary.serving_weights(
            predictor.weights[:terms] if embedder or fields else predictor.weights
        )
        weights = Weights.of(summed, intercept, narrow=narrow)
        separations = None if self.labels.multi_label else Separations.of(predictor.weights)
        fused = FusedScorer(featurizer, weights, separations, field_weights)
        if embedder is None:
            return fused
        dense = np.ascontiguousarray(as_dense(predictor.weights[end:]), np.float32)
        return BlendedScorer(fused, embedder, dense)


_BYTES_PER_CHARACTER = 4  # for each length of phrase, as measured on long and on short texts
_BYTES_FOR_A_FIELD_TERM = 500  # and 80 for each label, which leaves them a tenth of `max_size`
_COUNTING_SHARE = 0.05  # of the time, beside embedding


@dataclass(frozen=True)
class TrainingSet:
    examples: Examples
    cleaner: Cleaner
    shape: CorpusShape
    counts: CorpusCounts
    """Of the cleaned texts."""
    fingerprints: Array
    """Of the texts as they came and their fields, so that any version knows the rows."""
    embeddings: Embeddings | None
    make_split: Callable[[], Split]
    """Cached, and called only by a training that holds rows out."""
    fields: FieldRows | None
    added: AddedRows | None
    """The `embeddings` and `fields` go on past the examples, with these rows'."""

    @classmethod
    def of(
        cls,
        examples: Examples,
        wanted: Sequence[Options],
        progress: Progress | None,
        *,
        pool: Sequence[str] = (),
        to_audit: bool = False,
    ) -> "TrainingSet":
        """Clean, count and embed the texts, with all terms that the `wanted` options need."""
        examples, training = examples.in_canonical_order(), wanted[0].training
        labels = examples.label_set
        cleaner = fit_cleaner(examples, pool, wanted[0].features.clean)
        cleaning = Meter(progress, "Cleaning texts", 0, 0)
        own, pool = (cleaned_texts(each, cleaner, cleaning) for each in (examples.texts, pool))
        texts = [*own, *examples.descriptions.values(), *pool]
        shape = CorpusShape.of(texts, len(labels), labels.multi_label)
        # One unsuitable set of options is refused before any work. One of several drops out later.
        complete = Options.for_data if len(wanted) == 1 else Options.with_defaults
        completed = [complete(options, shape) for options in wanted]
        features = [options.features for options in completed]
        width = max(options.learner.scores_per_text(len(labels)) for options in completed)
        ngrams, subwords = max(f.ngrams for f in features), any(f.subwords for f in features)
        require_memory(
            sum(map(len, texts)) * ngrams * _BYTES_PER_CHARACTER,
            f"Training on these {len(texts):,} texts",
            "Use a sample of them, or ngrams=1.",
        )
        widest = features[0].model_copy(update={"ngrams": ngrams, "subwords": subwords})
        encoder = widest.encoder if widest.encoder_weight != 0 else None
        counting = Meter(progress, "Counting terms", 0, _COUNTING_SHARE if encoder else 1).of_fit()
        # `auto` goes on to try options of its own.
        may_drop = wanted[0].learner.method != "auto" and all(map(drops_rare_terms, features))
        counts = count_filtered(texts, widest, training.threads, counting, may_drop)
        embeddings = added = None
        if encoder:
            embedding = Meter(progress, "Embedding texts", _COUNTING_SHARE, 1).of_fit()
            prefix = widest.encoder_prefix
            embeddings = Embeddings.of(encoder, prefix, texts, training.threads, embedding, pool)
        if len(texts) > len(own):
            rows = np.split(np.arange(len(own), len(texts)), [len(examples.descriptions)])
            added = AddedRows(counts, examples.described, rows[0], rows[1])
            counts = counts.first(len(own))
        as_given = fingerprints_as_given(examples.texts, own, counts.fingerprints, training.threads)
        fields = None
        if examples.fields:
            most_terms = training.max_size and max(
                2,
                training.max_size
                // (_BYTES_FOR_A_FIELD_TERM + 80 * len(labels))
                // len(examples.fields),
            )
            encoded = fit_fields(examples.fields, examples.targets, most_terms)
            terms = encoded.terms(examples.fields, len(examples))
            indptr = np.pad(terms.indptr, (0, len(texts) - len(examples)), mode="edge")
            fields = FieldRows(encoded, terms._replace(indptr=indptr))
            as_given = fingerprints(
                rows_spelt_out(examples.texts, examples.fields), training.threads
            )
            # Rows without a text would all be repeats of each other.
            told_apart = np.where(counts.fingerprints, counts.fingerprints, as_given)
            counts = replace(counts, fingerprints=told_apart)
        split = cache(partial(Split.of, examples, counts, training.seed, width, to_audit=to_audit))
        if training.calibrate:  # It may refuse the rows, which should not wait for any fit.
            split()
        return cls(examples, cleaner, shape, counts, as_given, embeddings, split, fields, added)

    @property
    def split(self) -> Split:
        return self.make_split()

    def with_split(self, split: Split) -> "TrainingSet":
        return replace(self, make_split=lambda: split)

    @property
    def all_rows(self) -> Array:
        return np.arange(len(self.examples))

    def _taught(self, rows: Array, options: Options, context: Context) -> tuple[Array, Targets]:
        """Return all the rows to learn from, given the labelled ones, and their targets."""
        examples = self.examples
        ids = list(map(examples.ids.__getitem__, rows.tolist()))
        targets = Targets(examples.targets[rows], examples.weights[rows], ids, examples.label_set)
        if self.added:
            rows, targets = self.added.joined_to(rows, targets, context)
        matrix, weights = targets.matrix, targets.weights
        if class_weight := options.training.class_weight:
            labels = replace(examples.label_set, separator=examples.hierarchy)
            weights = boosted(weights, matrix, boosts(class_weight, weights @ matrix, labels))
        return rows, replace(targets, weights=weights)

    def fit(
        self, rows: Array, options: Options, context: Context, vocabulary: Vocabulary | None = None
    ) -> Fitted:
        """Fit the method that `options` name to some rows, by default with their own vocabulary."""
        rows, targets = self._taught(rows, options, context)
        if vocabulary is None:
            counts = self.added.counts if self.added else self.counts
            vocabulary = Vocabulary.fit(counts, rows, targets.matrix, options.features)
        embeddings, weight = self.embeddings, options.features.encoder_weight
        embedder = None
        if embeddings and weight and not options.training.distil:
            embedder = embeddings.embedder(rows, weight)
        fields = self.fields and self.fields.weighted(options.training.field_weight or 0)
        space = FeatureSpace(vocabulary, embedder, embeddings, fields)
        is_plain = not (embedder or (fields and len(fields.vocabulary.owners)))
        context = replace(context, normalised=options.features.norm == "l2" and is_plain)
        fit = _learn(space.features(rows)[0], targets, options, context)
        release_memory()
        return Fitted(space, fit, targets.labels)


def _learn(features: Features, targets: Targets, options: Options, context: Context) -> Fit:
    def learnt(targets: Targets) -> Fit:
        inputs, dimensions = (features, targets, options.learner, context), options.features.svd
        return learn_latent(*inputs, dimensions) if dimensions else learn(*inputs)

    release_memory()
    fit = learnt(targets)
    return with_parents(fit, targets, learnt, calibrated=options.training.calibrate)

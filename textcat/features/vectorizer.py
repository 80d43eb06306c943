"""The feature stage on its own, for use with other tools."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat.data.arguments import as_corpus
from textcat.data.corpus import Corpus, as_texts
from textcat.data.examples import Examples
from textcat.data.training_examples import training_examples
from textcat.errors import DataError, OptionError, TextcatWarning
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.encoder.files import EncoderFiles
from textcat.features.encoder.onnx import Encoder
from textcat.features.latent import latent_components, rank_warnings
from textcat.features.matrix import Features, unit_rows
from textcat.features.terms import chunks
from textcat.features.terms.counting import count_filtered
from textcat.features.terms.featurizer import Featurizer
from textcat.features.terms.vocabulary import Vocabulary
from textcat.options.common import TERMS_TO_PROJECT, FeatureOptions
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.threads import map_in_threads


class Vectorizer:
    """Turns texts into sparse TF-IDF vectors, for use with other tools.

    Args:
        **options: The feature options of `train`, such as `ngrams`. Entropy weights need labels,
            so without them `idf` defaults to "smooth".
    """

    def __init__(self, **options: Any) -> None:
        defaults = {"max_terms": TERMS_TO_PROJECT} if options.get("svd") else {}
        self._options = FeatureOptions.parse(defaults | options)
        self._cleaner = Cleaner("none")
        self._columns: _Columns | None = None

    def fit(self, texts: Corpus | Iterable[str], labels: Iterable[Any] | None = None) -> Self:
        """Choose the terms and their weights, and return this vectorizer.

        Args:
            texts: A corpus, or the texts alone.
            labels: For each text a label or a list of labels, for entropy weights.
        """
        options, targets = self._options, None
        documents: Sequence[str]
        if labels is not None or isinstance(texts, Corpus):
            check = training_examples if options.idf == "entropy" else Examples.of
            examples = check(as_corpus(texts, labels))
            documents, targets = examples.texts, examples.targets
        else:
            documents = as_texts(texts)
            if options.idf == "entropy":
                if "idf" in options.model_fields_set:
                    raise OptionError("idf='entropy' uses the labels: call fit(texts, labels).")
                options = options.model_copy(update={"idf": "smooth"})
        cleaner = Cleaner.fit(options.clean, documents)
        documents = cleaner.clean_all(documents)
        counts = count_filtered(documents, options, threads=None)
        vocabulary = Vocabulary.fit(counts, np.arange(len(documents)), targets, options)
        self._columns = _fit_columns(vocabulary.featurizer(), documents, options)
        self._cleaner = cleaner
        return self

    @property
    def terms(self) -> list[str]:
        """The columns' names, sorted, and then any encoder's. With `svd`, numbered by strength."""
        return self._fitted().names

    def transform(self, texts: Iterable[str]) -> Sparse:
        """Return a float32 CSR array, texts × terms.

        Args:
            texts: The texts to turn into vectors.
        """
        return self._fitted().of(self._cleaner.clean_all(as_texts(texts)))

    def _fitted(self) -> "_Columns":
        if self._columns is None:
            raise DataError("This Vectorizer has no terms yet. Call fit(texts) first.")
        return self._columns


@dataclass(frozen=True)
class _Columns:
    featurizer: Featurizer
    names: list[str]
    order: Array
    """The featurizer's columns, sorted by name."""
    encoder: Encoder | None
    encoder_weight: float
    encoder_prefix: str | None
    components: Array | None = None

    def of(self, texts: Sequence[str]) -> Sparse:
        parts = [texts[part] for part in chunks.cut(texts, 1 << 18)]
        matrices = map_in_threads(
            lambda part: self.featurizer.vectors(part)[0], parts, threads=None
        )
        matrix = sparse.vstack(list(matrices), format="csr")[:, self.order]
        matrix.sort_indices()
        matrix.eliminate_zeros()
        if self.featurizer.weighting.normalise:
            matrix = unit_rows(matrix)
        if self.encoder:
            embeddings = self.encoder.embed(texts, self.encoder_prefix, threads=None)
            dense = self.encoder_weight * embeddings
            matrix = sparse.hstack([matrix, sparse.csr_array(dense)], format="csr")
        return matrix if self.components is None else sparse.csr_array(matrix @ self.components)


def _fit_columns(featurizer: Featurizer, texts: Sequence[str], options: FeatureOptions) -> _Columns:
    terms, dimensions = featurizer.terms(), options.svd
    order = sorted(range(len(terms)), key=terms.__getitem__)
    encoder = Encoder.of(EncoderFiles.find(options.encoder)) if options.encoder else None
    if encoder:
        encoder.require_room_after(options.encoder_prefix)
    names = [terms[column] for column in order]
    names += [f"encoder{number:04}" for number in range(encoder.dimensions if encoder else 0)]
    weight = 1.0 if options.encoder_weight is None else options.encoder_weight
    columns = _Columns(featurizer, names, np.array(order), encoder, weight, options.encoder_prefix)
    if dimensions is None:
        return columns
    components = latent_components(Features.of(columns.of(texts)), dimensions, seed=0)
    for message in rank_warnings(components, dimensions):
        warnings.warn(message, TextcatWarning, stacklevel=3)
    names = [f"svd{number:04}" for number in range(components.shape[1])]
    return replace(columns, names=names, components=components)

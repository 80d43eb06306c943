"""The feature stage on its own, for use with other tools."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat.arrays import Array, Sparse
from textcat.corpus import Corpus
from textcat.errors import DataError, OptionError
from textcat.examples import Examples
from textcat.features import chunks
from textcat.features.blocks import unit_rows
from textcat.features.featurizer import Featurizer
from textcat.features.filtered_counts import count_filtered
from textcat.features.vocabulary import Vocabulary
from textcat.options.common import FeatureOptions
from textcat.runtime.threads import map_in_threads
from textcat.texts import as_texts


class Vectorizer:
    """Sparse TF-IDF vectors, with the feature options of `train`.

    Without labels there can be no entropy weights, so `idf` then defaults to "smooth".
    """

    def __init__(self, **options: Any) -> None:
        self._options = FeatureOptions.parse(options)
        self._state: tuple[Featurizer, list[str], Array] | None = None

    def fit(self, texts: Corpus | Iterable[str], labels: Iterable[Any] | None = None) -> Self:
        options, targets = self._options, None
        documents: Sequence[str]
        if labels is not None or isinstance(texts, Corpus):
            check = Examples.of if options.idf == "entropy" else Examples.labelled
            examples = check(texts, labels)
            documents, targets = examples.texts, examples.targets
        else:
            documents = as_texts(texts)
            if options.idf == "entropy":
                if "idf" in options.model_fields_set:
                    raise OptionError("idf='entropy' uses the labels: call fit(texts, labels).")
                options = options.model_copy(update={"idf": "smooth"})
        counts = count_filtered(documents, options, threads=None)
        vocabulary = Vocabulary.fit(counts, np.arange(len(documents)), targets, options)
        featurizer = vocabulary.featurizer()
        terms = featurizer.terms()
        order = sorted(range(len(terms)), key=terms.__getitem__)
        self._state = featurizer, [terms[column] for column in order], np.array(order)
        return self

    @property
    def terms(self) -> list[str]:
        """The columns' names, sorted."""
        return self._fitted()[1]

    def transform(self, texts: Iterable[str]) -> Sparse:
        """A float32 CSR array, texts × terms."""
        featurizer, _, order = self._fitted()
        documents = as_texts(texts)
        parts = [documents[part] for part in chunks.cut(documents, 1 << 18)]
        blocks = map_in_threads(lambda part: featurizer.vectors(part)[0], parts, threads=None)
        matrix = sparse.vstack(list(blocks), format="csr")[:, order]
        matrix.sort_indices()
        matrix.eliminate_zeros()
        return unit_rows(matrix) if self._options.norm == "l2" else matrix

    def _fitted(self) -> tuple[Featurizer, list[str], Array]:
        if self._state is None:
            raise DataError("This Vectorizer has no terms yet. Call fit(texts) first.")
        return self._state

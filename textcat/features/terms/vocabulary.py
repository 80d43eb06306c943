"""The terms and weights that some training rows choose, applied to rows already counted.

Each held-out fold has a vocabulary of its own, since the weights have seen the labels.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.errors import DataError
from textcat.features.matrix import Compressed, Features, room_for, to_csr
from textcat.features.terms.counting import CorpusCounts
from textcat.features.terms.featurizer import (
    VARIANTS,
    Featurizer,
    Weighting,
    normalise,
    term_frequency,
    unknown_share,
)
from textcat.features.terms.hashing import build_table
from textcat.features.terms.names import Names
from textcat.features.terms.weights import document_frequencies, inverse_frequencies, kind_weights
from textcat.options.common import FeatureOptions
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.kernels import kernel


class NoTermsError(DataError):
    """The rows leave the vocabulary empty."""


@dataclass(frozen=True)
class Vocabulary:
    counts: CorpusCounts
    weighting: Weighting
    terms: Array
    """Each column's number in `counts`, ascending, so subwords come last."""
    weights: Array
    frequencies: Array

    @classmethod
    def fit(
        cls, counts: CorpusCounts, rows: Array, targets: Sparse, options: FeatureOptions
    ) -> "Vocabulary":
        """The terms and weights that `rows` give. Entropy weights use their labels, `targets`."""
        frequencies = document_frequencies(counts, rows)
        wanted = (counts.lengths <= options.ngrams) & (counts.lengths >= (not options.subwords))
        is_word, economy, min_df = counts.lengths == 1, counts.economy, options.min_df or 1
        if economy.drops_terms(options):
            wanted &= is_word | (frequencies >= economy.least_texts)
        terms = np.flatnonzero(wanted & (frequencies >= min_df))
        if not len(terms):
            raise NoTermsError(f"No term occurs in {min_df} texts. Lower min_df.")
        if options.max_terms and len(terms) > options.max_terms:
            terms = terms[highest(2 * frequencies[terms] + is_word[terms], options.max_terms)]
        weights = inverse_frequencies(options.idf, counts, rows, targets, frequencies, terms)
        if economy.drops_terms(options):
            kept = is_word[terms] | (weights >= economy.least_weight)
            terms, weights = terms[kept], weights[kept]
        weights *= kind_weights(options.idf, counts, terms)
        weighting = Weighting(
            VARIANTS.index(options.tf),
            options.norm == "l2",
            options.ngrams,
            options.subwords,
            max(1.0, float(counts.word_totals[rows].mean())),
            economy.subword_sizes,
        )
        return cls(counts, weighting, terms, weights, frequencies[terms])

    def __len__(self) -> int:
        return len(self.terms)

    def only(self, columns: Array) -> "Vocabulary":
        terms, weights, frequencies = self.terms, self.weights, self.frequencies
        return replace(
            self, terms=terms[columns], weights=weights[columns], frequencies=frequencies[columns]
        )

    def features(self, rows: Array) -> tuple[Features, Array]:
        """The rows' features, and the share of each row's words that is unknown."""
        ngrams = self.counts.ngrams.matrix
        direct, words, unknown = _weigh(
            Compressed.of(ngrams),
            rows,
            self.counts.word_totals,
            self.weighting,
            self._lookup,
            int(np.diff(ngrams.indptr)[rows].sum()),
        )
        links = self._links
        return Features(to_csr(direct, len(self)), to_csr(words, links.shape[0]), links), unknown

    def serving_weights(self, weights: Array | Sparse) -> Array | Sparse:
        """Return `weights` with the term weights, and each known word's subwords, summed in."""
        words = self._lookup.word_numbers[self.terms[: self._ngram_terms]]
        columns = np.flatnonzero(words >= 0)
        inherited = self._links[words[columns]]
        sizes = np.zeros(len(self) + 1, np.int32)
        sizes[columns + 1] = np.diff(inherited.indptr)
        indptr = np.cumsum(sizes, dtype=np.int32)
        spread = sparse.csr_array((inherited.data, inherited.indices, indptr), (len(self),) * 2)
        return (spread + sparse.diags_array(self.weights, format="csr")) @ weights

    def featurizer(self) -> Featurizer:
        ngrams, subwords = np.split(self.terms, [self._ngram_terms])
        taken = list(
            zip(self.counts.by_kind, (ngrams, subwords - self._counted_ngrams), strict=False)
        )
        squared_lengths = np.square(self.weights)
        squared_lengths[: len(ngrams)] = self._lookup.squared_lengths[ngrams]
        return Featurizer(
            self.weighting,
            build_table(np.concatenate([kind.keys[numbers] for kind, numbers in taken])),
            self.weights,
            squared_lengths,
            Names.join([kind.names.take(numbers) for kind, numbers in taken]),
            len(ngrams),
            self.counts.word_filter,
        )

    @property
    def _counted_ngrams(self) -> int:
        return len(self.counts.ngrams.keys)

    @cached_property
    def _ngram_terms(self) -> int:
        return int(np.searchsorted(self.terms, self._counted_ngrams))

    @cached_property
    def _columns(self) -> Array:
        columns = np.full(len(self.counts.lengths), -1, np.int32)
        columns[self.terms] = np.arange(len(self), dtype=np.int32)
        return columns

    @cached_property
    def _links(self) -> Sparse:
        """Words × columns: the weights of each word's subwords, be the word itself known or not."""
        subwords = Compressed.of(self.counts.subword_matrix)
        return to_csr(
            _link(subwords, self._columns[self._counted_ngrams :], self.weights), len(self)
        )

    @cached_property
    def _lookup(self) -> "_Lookup":
        weights = np.zeros(self._counted_ngrams, np.float32)
        weights[self.terms[: self._ngram_terms]] = self.weights[: self._ngram_terms]
        links, squared_lengths = self._links, np.square(weights)
        squares = sparse.csr_array(
            (np.square(links.data), links.indices, links.indptr), links.shape
        )
        squared_lengths[self.counts.words] += squares.sum(axis=1)
        words, is_evidence = self.counts.words, np.zeros(self._counted_ngrams, bool)
        is_evidence[words] = (self._columns[words] >= 0) | (np.diff(links.indptr) > 0)
        is_evidence[self.counts.signs] = False
        word_numbers = self.counts.word_numbers
        return _Lookup(self._columns, word_numbers, weights, squared_lengths, is_evidence)


def highest(values: Array, count: int) -> Array:
    """The positions of the `count` highest values, ascending. Ties go to the first."""
    lowest = np.partition(values, -count)[-count]
    chosen = values > lowest
    chosen[np.flatnonzero(values == lowest)[: count - chosen.sum()]] = True
    return np.flatnonzero(chosen)


class _Lookup(NamedTuple):
    """Arrays for `_weigh`, indexed by the numbers of the n-grams in `CorpusCounts`."""

    columns: Array
    word_numbers: Array
    weights: Array
    squared_lengths: Array
    is_evidence: Array


@kernel
def _link(subwords: Compressed, columns: Array, weights: Array) -> Compressed:
    links = room_for(len(subwords.indptr) - 1, len(subwords.columns))
    size = 0
    for word in range(len(subwords.indptr) - 1):
        for subword in subwords.columns[subwords.indptr[word] : subwords.indptr[word + 1]]:
            column = columns[subword]
            if column >= 0:
                links.columns[size], links.values[size] = column, weights[column]
                size += 1
        links.indptr[word + 1] = size
    return links


@kernel
def _weigh(
    ngrams: Compressed, rows: Array, totals: Array, weighting: Weighting, lookup: _Lookup, most: int
) -> tuple[Compressed, Compressed, Array]:
    """Weigh counted rows, by the same routines with which `featurizer.encode` weighs a new text."""
    direct, words = room_for(len(rows), most), room_for(len(rows), most * weighting.subwords)
    unknown = np.empty(len(rows), np.float32)
    size = word_count = 0
    for output, row in enumerate(rows):
        start, end = ngrams.indptr[row], ngrams.indptr[row + 1]
        largest, known, squared_norm, has_evidence = 0, 0, 0.0, False
        for at in range(start, end):
            largest = max(largest, int(ngrams.values[at]))
        for at in range(start, end):
            ngram, count = ngrams.columns[at], int(ngrams.values[at])
            value = term_frequency(weighting.tf, count, largest, totals[row] / weighting.mean_words)
            squared_norm += value * value * lookup.squared_lengths[ngram]
            has_evidence = has_evidence or lookup.is_evidence[ngram]
            column, word = lookup.columns[ngram], lookup.word_numbers[ngram]
            if column >= 0:
                direct.columns[size], direct.values[size] = column, value * lookup.weights[ngram]
                size += 1
                known += count * (word >= 0)
            if word >= 0 and weighting.subwords:
                words.columns[word_count], words.values[word_count] = word, value
                word_count += 1
        if weighting.normalise:
            normalise(direct.values, direct.indptr[output], size, squared_norm)
            normalise(words.values, words.indptr[output], word_count, squared_norm)
        direct.indptr[output + 1], words.indptr[output + 1] = size, word_count
        unknown[output] = unknown_share(known, totals[row], has_evidence)
    return direct, words, unknown

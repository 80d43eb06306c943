"""The terms and weights that some training rows choose, applied to rows already counted.

Each held-out fold has a vocabulary of its own, since the weights have seen the labels.

Terms are numbered as words and phrases first, then subwords. A subword's figures are derived from
those of the words that hold it, which spares a pass twelve times the size of the corpus.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.errors import DataError
from textcat.features.matrix import Features
from textcat.features.terms.counting import CorpusCounts
from textcat.features.terms.economy import drops_rare_terms
from textcat.features.terms.featurizer import (
    SMALL_ALPHABETS_END,
    TELLING_SUBWORD,
    VARIANTS,
    Featurizer,
    Weighting,
)
from textcat.features.terms.hashing import build_table
from textcat.features.terms.names import Names
from textcat.features.terms.weigher import NGRAM, Lookup, Weigher
from textcat.options.common import FeatureOptions
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, room_for, to_csr
from textcat.runtime.kernels import deferred_kernel, kernel, routine

# Chosen on held-out training rows. A word has a dozen subwords, which together weigh about as much
# as the word itself.
_SUBWORD_WEIGHT = 0.35
_PHRASE_WEIGHT = 0.7
_PRIOR_TEXTS = 0.15  # spread evenly over the labels of every term


class NoTermsError(DataError):
    """The rows leave the vocabulary empty."""


class TermTotals(NamedTuple):
    """What a vocabulary is chosen by. Each item adds up over parts of the rows."""

    texts: int
    words: int
    found_in: Array
    """How many texts have each word or phrase."""
    by_label: Sparse
    """labels × words and phrases: the same among each label's texts."""
    label_sizes: Array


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
        cls, counts: CorpusCounts, rows: Array, targets: Sparse | None, options: FeatureOptions
    ) -> "Vocabulary":
        """The terms and weights that `rows` give. Entropy weights use their labels, `targets`."""
        ngrams = counts.ngrams.matrix
        found_in = count_rows(Compressed.of(ngrams), rows, ngrams.shape[1])
        concentration = partial(_concentration_in_rows, counts, rows, targets)
        mean_words = float(counts.word_totals[rows].mean())
        return cls._chosen(counts, len(rows), mean_words, found_in, concentration, options)

    @classmethod
    def of_totals(
        cls, counts: CorpusCounts, totals: TermTotals, options: FeatureOptions
    ) -> "Vocabulary":
        """Return what `fit` would, for rows of which only the `totals` are at hand."""
        concentration = partial(_concentration_in_totals, counts, totals)
        mean_words = totals.words / totals.texts
        return cls._chosen(
            counts, totals.texts, mean_words, totals.found_in, concentration, options
        )

    @classmethod
    def _chosen(
        cls,
        counts: CorpusCounts,
        texts: int,
        mean_words: float,
        found_in: Array,
        concentration: Callable[[Array], Array],
        options: FeatureOptions,
    ) -> "Vocabulary":
        frequencies = _with_subwords(found_in, counts, texts)
        wanted = (counts.lengths <= options.ngrams) & (counts.lengths >= (not options.subwords))
        is_word, economy, min_df = counts.lengths == 1, counts.economy, options.min_df or 1
        if drops_rare_terms(options):
            wanted &= is_word | (frequencies >= economy.least_texts)
        terms = np.flatnonzero(wanted & (frequencies >= min_df))
        if not len(terms):
            raise NoTermsError(f"No term occurs in {min_df} texts. Lower min_df.")
        if options.max_terms and len(terms) > options.max_terms:
            terms = terms[highest(2 * frequencies[terms] + is_word[terms], options.max_terms)]
        weights = _inverse_frequencies(options.idf, texts, frequencies[terms])
        if options.idf == "entropy":
            weights = np.sqrt(weights * concentration(terms))
        if economy.drops_weak_terms(options):
            kept = is_word[terms] | (weights >= economy.least_weight)
            terms, weights = terms[kept], weights[kept]
        weights *= kind_weights(options.idf, counts, terms)
        weighting = Weighting(
            VARIANTS.index(options.tf),
            options.norm == "l2",
            options.ngrams,
            options.subwords,
            max(1.0, mean_words),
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
        ngrams = Compressed.of(self.counts.ngrams.matrix)
        return self.weigher.features(ngrams, self.counts.word_totals, rows)

    @property
    def weigher(self) -> Weigher:
        return Weigher(self.weighting, self._lookup, self._links)

    def serving_weights(self, weights: Array | Sparse) -> Array | Sparse:
        """Return `weights` with the term weights, and each known word's subwords, summed in."""
        words = self.counts.word_numbers[self.terms[: self._ngram_terms]]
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
        squared_lengths[: len(ngrams)] = self._lookup.ngrams["squared_length"][ngrams]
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

    @property
    def _lookup(self) -> Lookup:
        # Not kept, or it would stay through the solver's run, where memory peaks.
        weights = np.zeros(self._counted_ngrams, np.float32)
        weights[self.terms[: self._ngram_terms]] = self.weights[: self._ngram_terms]
        links, squared_lengths = self._links, np.square(weights)
        squares = sparse.csr_array(
            (np.square(links.data), links.indices, links.indptr), links.shape
        )
        squared_lengths[self.counts.words] += squares.sum(axis=1)
        words, is_evidence = self.counts.words, np.zeros(self._counted_ngrams, bool)
        has_subword = (np.diff(links.indptr) > 0) & (self.counts.initials >= SMALL_ALPHABETS_END)
        is_evidence[words] = (self._columns[words] >= 0) | has_subword
        is_evidence[self.counts.signs] = False
        is_telling = self.counts.subword_sizes >= TELLING_SUBWORD
        is_known = is_telling & (self._columns[self._counted_ngrams :] >= 0)
        telling = self.counts.subword_matrix @ np.column_stack([is_known, is_telling])
        numbers = self._columns[: self._counted_ngrams], self.counts.word_numbers
        ngrams = np.rec.fromarrays([*numbers, weights, squared_lengths], NGRAM).view(
            NGRAM, np.ndarray
        )
        return Lookup(ngrams, is_evidence[words], telling.astype(np.int32))


def highest(values: Array, count: int) -> Array:
    """The positions of the `count` highest values, ascending. Ties go to the first."""
    lowest = np.partition(values, -count)[-count]
    chosen = values > lowest
    chosen[np.flatnonzero(values == lowest)[: count - chosen.sum()]] = True
    return np.flatnonzero(chosen)


@deferred_kernel(lambda subwords, *_: 5e-7 * len(subwords.columns))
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


def _with_subwords(found_in: Array, counts: CorpusCounts, texts: int) -> Array:
    """In how many texts each term occurs. A subword's words are taken to be independent."""
    if counts.subwords is None:
        return found_in
    absent = np.log1p(-np.minimum(found_in[counts.words] / texts, 0.999999))
    present = -np.expm1(absent @ counts.subwords.matrix)
    return np.append(found_in, np.rint(texts * present).astype(found_in.dtype))


def _inverse_frequencies(idf: str, texts: int, frequencies: Array) -> Array:
    found_in = frequencies.astype(np.float32)
    if idf == "none":
        return np.ones_like(found_in)
    weights: Array = (
        np.log(texts / found_in) if idf == "plain" else np.log((1 + texts) / (1 + found_in)) + 1
    )
    return weights


def kind_weights(idf: str, counts: CorpusCounts, terms: Array) -> Array:
    """Return a factor for each of `terms`, by whether it is a word, a phrase or a subword."""
    lengths, weights = counts.lengths[terms], np.ones(len(terms), np.float32)
    if idf == "entropy":
        weights[lengths > 1] = _PHRASE_WEIGHT
    shortest, longest = counts.economy.subword_sizes
    weights[lengths == 0] = _SUBWORD_WEIGHT * math.sqrt(3 / (longest - shortest + 1))
    return weights


def _concentration_in_rows(
    counts: CorpusCounts, rows: Array, targets: Sparse, terms: Array
) -> Array:
    labels = targets.shape[1]
    members = Compressed.of(targets.T.tocsr())
    ngrams = Compressed.of(counts.ngrams.matrix)
    subwords = Compressed.of(counts.subword_matrix)
    prior = _PRIOR_TEXTS / labels
    sums = _label_sums(
        ngrams, rows, members, counts.word_numbers, subwords, len(counts.lengths), prior
    )
    return _concentration(sums[terms], labels)


def _concentration_in_totals(counts: CorpusCounts, totals: TermTotals, terms: Array) -> Array:
    sizes = totals.label_sizes
    masses = sparse.diags_array(sizes.mean() / sizes.clip(1)) @ totals.by_label
    masses = sparse.hstack([masses, masses[:, counts.words] @ counts.subword_matrix], format="csr")
    prior = _PRIOR_TEXTS / len(sizes)
    logs = (masses.data + prior) * np.log(masses.data + prior) - prior * math.log(prior)
    sums = [np.bincount(masses.indices, each, masses.shape[1]) for each in (masses.data, logs)]
    return _concentration(np.column_stack(sums)[terms], len(sizes))


def _concentration(sums: Array, labels: int) -> Array:
    """1 − H / ln c, where H is the entropy of a term's labels once their sizes are evened out.

    `sums` are as `_label_sums` gives them.
    """
    mass, weighted_logs = sums.T
    mass, prior = mass + _PRIOR_TEXTS, _PRIOR_TEXTS / labels
    entropy = np.log(mass) - (weighted_logs + _PRIOR_TEXTS * math.log(prior)) / mass
    # The floor keeps a text of evenly spread words from becoming empty.
    concentration: Array = np.maximum(1 - entropy / math.log(labels), 1e-4, dtype=np.float32)
    return concentration


@deferred_kernel(lambda ngrams, *_: 3e-7 * len(ngrams.columns))
def count_rows(ngrams: Compressed, rows: Array, terms: int) -> Array:
    """Return how many of `rows` have each n-gram."""
    frequencies = np.zeros(terms, np.int32)
    for row in rows:
        for at in range(ngrams.indptr[row], ngrams.indptr[row + 1]):
            frequencies[ngrams.columns[at]] += 1
    return frequencies


@kernel
def _label_sums(
    ngrams: Compressed,
    rows: Array,
    members: Compressed,
    word_numbers: Array,
    subwords: Compressed,
    terms: int,
    prior: float,
) -> Array:
    """Per term: Σ m and Σ (m + prior) ln(m + prior) − prior ln prior, over its labels' masses m."""
    sums = np.zeros((terms, 2), np.float32)
    texts_with = np.zeros(terms, np.int32)
    seen = np.empty(terms + 1, np.uint32)
    labels = len(members.indptr) - 1
    for label in range(labels):
        count = 0
        for member in members.columns[members.indptr[label] : members.indptr[label + 1]]:
            for at in range(ngrams.indptr[rows[member]], ngrams.indptr[rows[member] + 1]):
                count = _add(ngrams.columns[at], 1, texts_with, seen, count)
        for place in range(count):
            ngram = seen[place]
            word = word_numbers[ngram]
            if word >= 0:
                for at in range(subwords.indptr[word], subwords.indptr[word + 1]):
                    subword = len(word_numbers) + subwords.columns[at]
                    count = _add(subword, texts_with[ngram], texts_with, seen, count)
        size = members.indptr[label + 1] - members.indptr[label]
        scale = len(members.columns) / labels / max(size, 1)
        for term in seen[:count]:
            mass = scale * texts_with[term]
            sums[term, 0] += mass
            sums[term, 1] += (mass + prior) * math.log(mass + prior) - prior * math.log(prior)
            texts_with[term] = 0
    return sums


@routine
def _add(term: int, texts: int, texts_with: Array, seen: Array, count: int) -> int:
    seen[count] = term
    count += bool(texts_with[term] == 0)
    texts_with[term] += texts
    return count

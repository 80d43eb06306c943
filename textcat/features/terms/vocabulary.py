"""The terms and weights that some training rows choose, applied to rows already counted.

Each held-out fold has a vocabulary of its own, since the weights have seen the labels.

Terms are numbered as words and phrases first, then subwords. A subword's figures are derived from
those of the words that hold it, which spares a pass twelve times the size of the corpus.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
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
    normalise,
    term_frequency,
    unknown_share,
)
from textcat.features.terms.hashing import build_table
from textcat.features.terms.names import Names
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
        frequencies = document_frequencies(counts, rows)
        wanted = (counts.lengths <= options.ngrams) & (counts.lengths >= (not options.subwords))
        is_word, economy, min_df = counts.lengths == 1, counts.economy, options.min_df or 1
        if drops_rare_terms(options):
            wanted &= is_word | (frequencies >= economy.least_texts)
        terms = np.flatnonzero(wanted & (frequencies >= min_df))
        if not len(terms):
            raise NoTermsError(f"No term occurs in {min_df} texts. Lower min_df.")
        if options.max_terms and len(terms) > options.max_terms:
            terms = terms[highest(2 * frequencies[terms] + is_word[terms], options.max_terms)]
        weights = inverse_frequencies(options.idf, counts, rows, targets, frequencies, terms)
        if economy.drops_weak_terms(options):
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
        has_subword = (np.diff(links.indptr) > 0) & (self.counts.initials >= SMALL_ALPHABETS_END)
        is_evidence[words] = (self._columns[words] >= 0) | has_subword
        is_evidence[self.counts.signs] = False
        is_telling = self.counts.subword_sizes >= TELLING_SUBWORD
        is_known = is_telling & (self._columns[self._counted_ngrams :] >= 0)
        telling = self.counts.subword_matrix @ np.column_stack([is_known, is_telling])
        numbers = self._columns, self.counts.word_numbers
        return _Lookup(*numbers, weights, squared_lengths, is_evidence, telling.astype(np.int32))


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
    telling: Array
    """For each word, how many of its longer subwords are known, and how many it has."""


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
        known_telling = telling = 0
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
                known_telling += lookup.telling[word, 0]
                telling += lookup.telling[word, 1]
        if weighting.normalise:
            normalise(direct.values, direct.indptr[output], size, squared_norm)
            normalise(words.values, words.indptr[output], word_count, squared_norm)
        direct.indptr[output + 1], words.indptr[output + 1] = size, word_count
        unknown[output] = unknown_share(known, totals[row], has_evidence, known_telling, telling)
    return direct, words, unknown


def document_frequencies(counts: CorpusCounts, rows: Array) -> Array:
    """In how many of `rows` each term occurs. A subword's words are taken to be independent."""
    ngrams = counts.ngrams.matrix
    frequencies = count_rows(Compressed.of(ngrams), rows, ngrams.shape[1])
    if counts.subwords is None:
        return frequencies
    absent = np.log1p(-np.minimum(frequencies[counts.words] / len(rows), 0.999999))
    present = -np.expm1(absent @ counts.subwords.matrix)
    return np.append(frequencies, np.rint(len(rows) * present).astype(np.int32))


def inverse_frequencies(
    idf: str,
    counts: CorpusCounts,
    rows: Array,
    targets: Sparse | None,
    frequencies: Array,
    terms: Array,
) -> Array:
    """Return the idf weights of `terms`, from `rows` alone. `targets` has those rows' labels."""
    texts, found_in = len(rows), frequencies[terms].astype(np.float32)
    weights: Array
    if idf == "none":
        weights = np.ones_like(found_in)
    elif idf == "plain":
        weights = np.log(texts / found_in)
    else:
        weights = np.log((1 + texts) / (1 + found_in)) + 1
    if idf == "entropy":
        weights = np.sqrt(weights * _concentration(counts, rows, targets, terms))
    return weights


def kind_weights(idf: str, counts: CorpusCounts, terms: Array) -> Array:
    """Return a factor for each of `terms`, by whether it is a word, a phrase or a subword."""
    lengths, weights = counts.lengths[terms], np.ones(len(terms), np.float32)
    if idf == "entropy":
        weights[lengths > 1] = _PHRASE_WEIGHT
    shortest, longest = counts.economy.subword_sizes
    weights[lengths == 0] = _SUBWORD_WEIGHT * math.sqrt(3 / (longest - shortest + 1))
    return weights


def _concentration(counts: CorpusCounts, rows: Array, targets: Sparse, terms: Array) -> Array:
    """1 − H / ln c, where H is the entropy of a term's labels once their sizes are evened out."""
    labels = targets.shape[1]
    members = Compressed.of(targets.T.tocsr())
    ngrams = Compressed.of(counts.ngrams.matrix)
    subwords = Compressed.of(counts.subword_matrix)
    prior = _PRIOR_TEXTS / labels
    sums = _label_sums(
        ngrams, rows, members, counts.word_numbers, subwords, len(counts.lengths), prior
    )
    mass, weighted_logs = sums[terms].T
    mass = mass + _PRIOR_TEXTS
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

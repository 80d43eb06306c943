"""The terms and weights that some training rows choose, applied to rows already counted.

Each held-out fold has a vocabulary of its own, since the weights have seen the labels.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.arrays import Array, Sparse
from textcat.errors import DataError
from textcat.features.blocks import Compressed, Features, room_for, to_csr
from textcat.features.counting import Counts
from textcat.features.featurizer import NOTHING_KNOWN, Featurizer, Recipe
from textcat.features.hashing import build_table
from textcat.features.names import Names
from textcat.features.term_frequency import VARIANTS, term_frequency
from textcat.features.term_weights import document_frequencies, inverse_frequencies, kind_weights
from textcat.options.common import FeatureOptions
from textcat.runtime.kernels import kernel

_TOO_WEAK = 0.5  # over half of all subword occurrences weigh less, and decide nothing


class NoTermsError(DataError):
    """The rows leave the vocabulary empty."""


@dataclass(frozen=True)
class Vocabulary:
    counts: Counts
    recipe: Recipe
    terms: Array
    """Each column's number in `counts`, ascending, so subwords come last."""
    weights: Array
    frequencies: Array

    @classmethod
    def fit(
        cls, counts: Counts, rows: Array, targets: Sparse, options: FeatureOptions
    ) -> "Vocabulary":
        """`targets` has a row for each of `rows`. Only entropy weights look at it."""
        frequencies = document_frequencies(counts, rows)
        wanted = (counts.lengths <= options.ngrams) & (counts.lengths >= (not options.subwords))
        # A large corpus can spare its rarest and its weakest phrases and subwords, but no word.
        is_word, economical = counts.lengths == 1, counts.is_large and options.idf == "entropy"
        if economical:
            wanted &= is_word | (frequencies > 1)
        terms = np.flatnonzero(wanted & (frequencies >= options.min_df))
        if not len(terms):
            raise NoTermsError(f"No term occurs in {options.min_df} texts. Lower min_df.")
        if options.max_terms and len(terms) > options.max_terms:
            terms = terms[highest(2 * frequencies[terms] + is_word[terms], options.max_terms)]
        weights = inverse_frequencies(options.idf, counts, rows, targets, frequencies, terms)
        if economical:
            kept = is_word[terms] | (weights >= _TOO_WEAK)
            terms, weights = terms[kept], weights[kept]
        weights *= kind_weights(options.idf, counts, terms)
        recipe = Recipe(
            VARIANTS.index(options.tf),
            options.norm == "l2",
            options.ngrams,
            options.subwords,
            max(1.0, float(counts.word_totals[rows].mean())),
            counts.subword_sizes,
        )
        return cls(counts, recipe, terms, weights, frequencies[terms])

    def __len__(self) -> int:
        return len(self.terms)

    def only(self, columns: Array) -> "Vocabulary":
        terms, weights, frequencies = self.terms, self.weights, self.frequencies
        return replace(
            self, terms=terms[columns], weights=weights[columns], frequencies=frequencies[columns]
        )

    def features(self, rows: Array) -> tuple[Features, Array]:
        """The rows' features, and the share of each row's words that is unknown."""
        runs = self.counts.runs.matrix
        direct, words, unknown = _weigh(
            Compressed.of(runs),
            rows,
            self.counts.word_totals,
            self.recipe,
            self._lookup,
            int(np.diff(runs.indptr)[rows].sum()),
        )
        links = self._links
        return Features(to_csr(direct, len(self)), to_csr(words, links.shape[0]), links), unknown

    def fold(self, weights: Array | Sparse) -> Array | Sparse:
        """Linear weights with the term weights, and each known word's subwords, summed in."""
        words = self._lookup.word_numbers[self.terms[: self._runs]]
        columns = np.flatnonzero(words >= 0)
        inherited = self._links[words[columns]]
        sizes = np.zeros(len(self) + 1, np.int32)
        sizes[columns + 1] = np.diff(inherited.indptr)
        bounds = np.cumsum(sizes, dtype=np.int32)
        spread = sparse.csr_array((inherited.data, inherited.indices, bounds), (len(self),) * 2)
        return (spread + sparse.diags_array(self.weights, format="csr")) @ weights

    def featurizer(self) -> Featurizer:
        runs, subwords = np.split(self.terms, [self._runs])
        taken = list(zip(self.counts.tallies, (runs, subwords - self._all_runs), strict=False))
        squared_lengths = np.square(self.weights)
        squared_lengths[: len(runs)] = self._lookup.squared_lengths[runs]
        return Featurizer(
            self.recipe,
            build_table(np.concatenate([tally.keys[numbers] for tally, numbers in taken])),
            self.weights,
            squared_lengths,
            Names.join([tally.names.take(numbers) for tally, numbers in taken]),
            len(runs),
            self.counts.word_filter,
        )

    @property
    def _all_runs(self) -> int:
        return len(self.counts.runs.keys)

    @cached_property
    def _runs(self) -> int:
        return int(np.searchsorted(self.terms, self._all_runs))

    @cached_property
    def _columns(self) -> Array:
        columns = np.full(len(self.counts.lengths), -1, np.int32)
        columns[self.terms] = np.arange(len(self), dtype=np.int32)
        return columns

    @cached_property
    def _links(self) -> Sparse:
        """Words × columns: the weights of each word's subwords, be the word itself known or not."""
        subwords = Compressed.of(self.counts.subword_matrix)
        return to_csr(_link(subwords, self._columns[self._all_runs :], self.weights), len(self))

    @cached_property
    def _lookup(self) -> "_Lookup":
        weights = np.zeros(self._all_runs, np.float32)
        weights[self.terms[: self._runs]] = self.weights[: self._runs]
        links, squared_lengths = self._links, np.square(weights)
        squares = sparse.csr_array(
            (np.square(links.data), links.indices, links.indptr), links.shape
        )
        squared_lengths[self.counts.words] += squares.sum(axis=1)
        words, is_evidence = self.counts.words, np.zeros(self._all_runs, bool)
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
    """By the numbers of the words and phrases in `Counts`."""

    columns: Array
    word_numbers: Array
    weights: Array
    squared_lengths: Array
    is_evidence: Array


@kernel
def _link(subwords: Compressed, columns: Array, weights: Array) -> Compressed:
    links = room_for(len(subwords.bounds) - 1, len(subwords.columns))
    size = 0
    for word in range(len(subwords.bounds) - 1):
        for subword in subwords.columns[subwords.bounds[word] : subwords.bounds[word + 1]]:
            column = columns[subword]
            if column >= 0:
                links.columns[size], links.values[size] = column, weights[column]
                size += 1
        links.bounds[word + 1] = size
    return links


@kernel
def _weigh(
    runs: Compressed, rows: Array, totals: Array, recipe: Recipe, lookup: _Lookup, most: int
) -> tuple[Compressed, Compressed, Array]:
    """As `featurizer.encode` weighs a new text. tests/features/test_vocabulary.py compares them."""
    direct, words = room_for(len(rows), most), room_for(len(rows), most * recipe.subwords)
    unknown = np.empty(len(rows), np.float32)
    size = word_count = 0
    for output, row in enumerate(rows):
        start, end = runs.bounds[row], runs.bounds[row + 1]
        largest, known, squared_norm, has_evidence = 0, 0, 0.0, False
        for at in range(start, end):
            largest = max(largest, int(runs.values[at]))
        for at in range(start, end):
            run, count = runs.columns[at], int(runs.values[at])
            value = term_frequency(recipe.tf, count, largest, totals[row] / recipe.mean_words)
            squared_norm += value * value * lookup.squared_lengths[run]
            has_evidence = has_evidence or lookup.is_evidence[run]
            column, word = lookup.columns[run], lookup.word_numbers[run]
            if column >= 0:
                direct.columns[size], direct.values[size] = column, value * lookup.weights[run]
                size += 1
                known += count * (word >= 0)
            if word >= 0 and recipe.subwords:
                words.columns[word_count], words.values[word_count] = word, value
                word_count += 1
        scale = np.float32(squared_norm**-0.5 if recipe.normalise and squared_norm else 1.0)
        for at in range(direct.bounds[output], size):
            direct.values[at] *= scale
        for at in range(words.bounds[output], word_count):
            words.values[at] *= scale
        direct.bounds[output + 1], words.bounds[output + 1] = size, word_count
        unknown[output] = 1 - known / totals[row] if has_evidence else NOTHING_KNOWN
    return direct, words, unknown

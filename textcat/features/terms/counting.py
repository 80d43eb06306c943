"""Counting the terms of a training set, once, for every fold and candidate that follows.

Threads count chunks of texts against tables of their own. The chunks' terms are then numbered in
order, so the result is the same at any thread count.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.errors import DataError
from textcat.features.terms import chunks, hashing
from textcat.features.terms.characters import (
    SIGN,
    Characters,
    casefold,
    characters,
    write_utf8,
)
from textcat.features.terms.economy import Economy
from textcat.features.terms.featurizer import seconds_to_encode
from textcat.features.terms.fingerprints import fingerprint_and_template
from textcat.features.terms.hashing import count_distinct, intern
from textcat.features.terms.names import END, Names
from textcat.features.terms.tokenizer import (
    Tokens,
    most_subwords,
    ngram_keys,
    split,
    subwords,
)
from textcat.features.terms.word_filter import WordFilter
from textcat.options.common import FeatureOptions
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.runtime.threads import map_in_threads

_SUBWORDS = 0  # passed as `longest_ngram`, to count subwords instead
_CHUNK_CHARACTERS = 1 << 20
_ANY_SIZES = Economy().subword_sizes  # for a count that makes no subwords


@dataclass(frozen=True)
class TermCounts:
    matrix: Sparse
    """How often each term occurs in each row. Terms are numbered in order of first appearance."""
    keys: Array
    names: Names
    lengths: Array
    """Each term's number of tokens; 0 for a subword."""


@dataclass(frozen=True)
class CorpusCounts:
    ngrams: TermCounts
    """Texts × words and phrases."""
    subwords: TermCounts | None
    """Words × subwords, with a row for each of `words`."""
    economy: Economy
    word_totals: Array
    """How many words each text has."""
    fingerprints: Array
    """Equal for texts with the same tokens; 0 for a text with nothing but signs."""
    templates: Array
    """Equal for texts with the same words in the same order, whatever their numbers."""
    word_filter: WordFilter | None = None
    """What rewrote the texts before they were counted."""

    def with_subwords(self, threads: int | None) -> "CorpusCounts":
        words, sizes = self.ngrams.names.take(self.words).to_list(), self.economy.subword_sizes
        return replace(self, subwords=_count(words, _SUBWORDS, sizes, threads, lambda _: None)[0])

    def first(self, rows: int) -> "CorpusCounts":
        """Return the counts of so many rows, with the terms of all."""
        return replace(
            self,
            ngrams=replace(self.ngrams, matrix=self.ngrams.matrix[:rows]),
            word_totals=self.word_totals[:rows],
            fingerprints=self.fingerprints[:rows],
            templates=self.templates[:rows],
        )

    def commonest_first(self) -> list[str]:
        """Return the spellings of the words and phrases, by how many texts have each."""
        order = np.argsort(-np.bincount(self.ngrams.matrix.indices), kind="stable")
        return self.ngrams.names.take(order).to_list()

    @cached_property
    def words(self) -> Array:
        return np.flatnonzero(self.ngrams.lengths == 1)

    @cached_property
    def word_numbers(self) -> Array:
        """Each n-gram's position among `words`; -1 for a phrase."""
        numbers = np.full(len(self.ngrams.lengths), -1, np.int32)
        numbers[self.words] = np.arange(len(self.words))
        return numbers

    @cached_property
    def initials(self) -> Array:
        """The first code point of each of `words`."""
        return self.ngrams.names.take(self.words).initials()

    @cached_property
    def signs(self) -> Array:
        """The words that are signs such as ? and $, which are no evidence on their own."""
        signs: Array = self.words[characters().kinds[self.initials] == SIGN]
        return signs

    @cached_property
    def subword_sizes(self) -> Array:
        """How many code points each subword has."""
        names = self.subwords.names if self.subwords else Names.join([])
        return names.tally((names.data & 0xC0 != 0x80) & (names.data != END))

    @cached_property
    def subword_matrix(self) -> Sparse:
        nothing = sparse.csr_array((len(self.words), 0), dtype=np.float32)
        return self.subwords.matrix if self.subwords else nothing

    @property
    def by_kind(self) -> list[TermCounts]:
        """The n-grams' counts and the subwords', in the order in which all terms are numbered."""
        return [self.ngrams, self.subwords] if self.subwords else [self.ngrams]

    @cached_property
    def lengths(self) -> Array:
        return np.concatenate([kind.lengths for kind in self.by_kind])


def count_terms(
    texts: Sequence[str],
    longest_ngram: int,
    with_subwords: bool,
    threads: int | None,
    progress: Callable[[float], None] = lambda _done: None,
    may_drop: bool = False,
) -> CorpusCounts:
    """With `may_drop`, a large corpus forgets the phrases that its `Economy` would never choose."""
    counts = count_ngrams(texts, longest_ngram, threads, progress, may_drop)
    if not counts.fingerprints.any():
        raise nothing_to_learn(len(texts))
    return counts.with_subwords(threads) if with_subwords else counts


def count_ngrams(
    texts: Sequence[str],
    longest_ngram: int,
    threads: int | None,
    progress: Callable[[float], None] = lambda _done: None,
    may_drop: bool = False,
) -> CorpusCounts:
    """Count the words and phrases alone, of texts that may have none."""
    ngrams, whole = _count(texts, longest_ngram, _ANY_SIZES, threads, progress, may_drop)
    economy = Economy.for_corpus(int(whole.word_totals.sum()))
    return CorpusCounts(
        ngrams, None, economy, whole.word_totals, whole.fingerprints, whole.templates
    )


def nothing_to_learn(texts: int) -> DataError:
    cause = "hold only white space or punctuation" if texts else "are missing"
    return DataError(f"The texts {cause}, so there is nothing to learn. Check the text column.")


class _Chunk(NamedTuple):
    row_sizes: Array
    columns: Array
    counts: Array
    keys: Array
    names: Array
    lengths: Array
    word_totals: Array
    fingerprints: Array
    templates: Array


def _count(
    texts: Sequence[str],
    longest_ngram: int,
    sizes: tuple[int, int],
    threads: int | None,
    progress: Callable[[float], None],
    may_drop: bool = False,
) -> tuple[TermCounts, _Chunk]:
    def count(part: slice) -> _Chunk:
        return _count_chunk(*chunks.pack(texts[part]), longest_ngram, sizes, alphabet)

    alphabet = characters()
    slices = chunks.cut(texts, _CHUNK_CHARACTERS)
    table, terms = np.zeros(0, np.uint64), 0
    merged: list[_Chunk] = []
    for chunk in map_in_threads(count, slices, threads):
        needed = terms + len(chunk.keys)
        if needed > hashing.MOST_TERMS:
            raise DataError("These texts hold too many distinct terms. Train with a lower ngrams.")
        if 1.5 * needed >= len(table):
            table = np.zeros(5 * needed + 1, np.uint64)
            hashing.intern_all(
                table, np.concatenate([chunk.keys[:0], *(m.keys for m in merged)]), 0
            )
        numbers = hashing.intern_all(table, chunk.keys, terms)
        new = np.flatnonzero(numbers >= terms)
        terms += len(new)
        merged.append(
            chunk._replace(
                columns=numbers.take(chunk.columns),
                keys=chunk.keys[new],
                names=Names(chunk.names).take(new).data,
                lengths=chunk.lengths[new],
            )
        )
        progress(len(merged) / len(slices))
    del table
    economy = Economy.for_corpus(sum(int(chunk.word_totals.sum()) for chunk in merged))
    if may_drop and longest_ngram > 1 and economy.least_texts > 1:
        terms = _drop_phrases(merged, terms, economy.least_texts, threads)
    whole = _Chunk(*(np.concatenate(field) for field in zip(*merged, strict=True)))
    if len(whole.columns) >= 2**31:
        raise DataError("These texts hold over two billion terms. Use a sample, or a lower ngrams.")
    indptr = np.cumsum(np.append(0, whole.row_sizes), dtype=np.int32)
    matrix = sparse.csr_array((whole.counts, whole.columns, indptr), shape=(len(texts), terms))
    return TermCounts(matrix, whole.keys, Names(whole.names), whole.lengths), whole


def _drop_phrases(merged: list[_Chunk], terms: int, least_texts: int, threads: int | None) -> int:
    """Take the phrases that are in fewer texts out of the chunks. Return how many terms remain."""
    frequencies = np.zeros(terms, np.int32)
    for chunk in merged:
        np.add.at(frequencies, chunk.columns, np.int32(1))
    is_word = np.concatenate([chunk.lengths for chunk in merged]) == 1
    is_kept = is_word | (frequencies >= least_texts)
    numbers = np.cumsum(is_kept, dtype=np.int32) - 1
    kept_of_chunk = np.split(is_kept, np.cumsum([len(chunk.keys) for chunk in merged]))

    def thinned(at: int) -> _Chunk:
        chunk, own = merged[at], kept_of_chunk[at]
        places = np.flatnonzero(is_kept.take(chunk.columns))
        return chunk._replace(
            row_sizes=np.diff(places.searchsorted(np.cumsum(chunk.row_sizes)), prepend=0),
            columns=numbers.take(chunk.columns.take(places)),
            counts=chunk.counts.take(places),
            keys=chunk.keys[own],
            names=Names(chunk.names).take(np.flatnonzero(own)).data,
            lengths=chunk.lengths[own],
        )

    for at, chunk in enumerate(map_in_threads(thinned, range(len(merged)), threads)):
        merged[at] = chunk
    return int(is_kept.sum())


@deferred_kernel(seconds_to_encode)
def _count_chunk(
    data: bytes, offsets: Array, longest_ngram: int, sizes: tuple[int, int], alphabet: Characters
) -> _Chunk:
    texts = [
        split(casefold(data, offsets[text], offsets[text + 1], alphabet)[0], alphabet.kinds)
        for text in range(len(offsets) - 1)
    ]
    most = letters = 0
    for tokens in texts:
        most += (
            longest_ngram * len(tokens.keys) if longest_ngram else most_subwords(len(tokens.line))
        )
        letters += len(tokens.line)
    table = np.zeros(most + most // 2 + 1, np.uint64)
    row_sizes, word_totals = np.zeros(len(texts), np.int32), np.zeros(len(texts), np.int32)
    fingerprints, templates = np.zeros(len(texts), np.uint64), np.zeros(len(texts), np.uint64)
    columns, counts = np.empty(most, np.int32), np.empty(most, np.float32)
    keys, lengths = np.empty(most, np.uint64), np.empty(most, np.uint8)
    # A letter takes up to 4 bytes, and is in 1 + 2 + ... + n n-grams, or 12 subwords, at most.
    names = np.empty(4 * letters * max(12, longest_ngram**2) + most, np.uint8)
    size = terms = written = 0
    for text, tokens in enumerate(texts):
        word_totals[text] = len(tokens.keys) - 2
        fingerprints[text], templates[text] = fingerprint_and_template(tokens, alphabet.kinds)
        for length in range(min(1, longest_ngram), longest_ngram + 1):
            found, spans, times = _terms(tokens, length, sizes)
            row_sizes[text] += len(found)
            for term in range(len(found)):
                columns[size], counts[size] = intern(table, found[term], terms), times[term]
                if columns[size] == terms:
                    keys[terms], lengths[terms] = found[term], length
                    written = write_utf8(
                        tokens.line, spans[term, 0], spans[term, 1], names, written
                    )
                    names[written] = END
                    written += 1
                    terms += 1
                size += 1
    return _Chunk(
        row_sizes,
        columns[:size],
        counts[:size].copy(),
        keys[:terms],
        names[:written],
        lengths[:terms],
        word_totals,
        fingerprints,
        templates,
    )


@routine
def _terms(tokens: Tokens, length: int, sizes: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The keys, spans and counts of a text's n-grams of one length, or of a word's subwords."""
    starts = tokens.starts
    if length == _SUBWORDS:
        keys, spans = subwords(tokens.line, starts[1], starts[-2] - 1, sizes)
        return keys, spans, np.ones(len(keys), np.int32)
    ngrams, offset = ngram_keys(tokens, length)
    firsts, counts = count_distinct(ngrams)
    keys, spans = np.empty(len(firsts), np.uint64), np.empty((len(firsts), 2), np.int32)
    for term in range(len(firsts)):
        token = firsts[term] + offset
        keys[term] = ngrams[firsts[term]]
        spans[term, 0], spans[term, 1] = starts[token], starts[token + length] - 1
    return keys, spans, counts


def count_filtered(
    texts: Sequence[str],
    options: FeatureOptions,
    threads: int | None,
    progress: Callable[[float], None] = lambda _done: None,
    may_drop: bool = False,
) -> CorpusCounts:
    """Count the terms that `options` ask for, after dropping stop words and stemming."""
    if not (options.stop_words or options.stem):
        return count_terms(texts, options.ngrams, options.subwords, threads, progress, may_drop)
    written = count_terms(texts, 1, False, threads, lambda done: progress(0.1 * done))
    words = written.commonest_first()
    word_filter = WordFilter.fit(options.stop_words or (), options.stem, words)
    rewritten: list[str] = []
    for part in chunks.cut(texts, _CHUNK_CHARACTERS):
        rewritten += map(word_filter.rewrite, texts[part])
        progress(0.1 + 0.7 * len(rewritten) / len(texts))
    signs = written.ngrams.names.take(written.signs).to_list()
    if word_filter.stop_words.union(signs).issuperset(words):
        raise DataError("The texts hold only stop words, so there is nothing to learn. Use fewer.")
    counts = count_terms(
        rewritten,
        options.ngrams,
        options.subwords,
        threads,
        lambda done: progress(0.8 + done / 5),
        may_drop,
    )
    # Which texts are repeats, and so the folds, must not depend on the options being compared.
    return replace(
        counts,
        fingerprints=written.fingerprints,
        templates=written.templates,
        word_filter=word_filter,
    )

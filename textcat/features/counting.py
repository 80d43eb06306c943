"""Counting the terms of a training set, once, for every fold and candidate that follows.

Threads count chunks of texts against tables of their own. The chunks' terms are then numbered in
order, so the result is the same at any thread count.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.arrays import Array, Sparse
from textcat.errors import DataError
from textcat.features import chunks, hashing
from textcat.features.characters import SIGN, Characters, characters, fold, write_utf8
from textcat.features.hashing import extend, finish, intern, tally
from textcat.features.names import END, Names
from textcat.features.tokenizer import (
    LONGEST_SUBWORD,
    SHORTEST_SUBWORD,
    Tokens,
    most_subwords,
    run_keys,
    split,
    subwords,
)
from textcat.features.word_filter import WordFilter
from textcat.runtime.kernels import kernel, routine
from textcat.runtime.threads import map_in_threads

_SUBWORDS = 0  # in place of the longest run
_CHUNK_CHARACTERS = 1 << 20
# With this many words to learn from, one size of subword does as well as three.
_MANY_WORDS = 1_500_000
_ALL_SIZES, _ONE_SIZE = (SHORTEST_SUBWORD, LONGEST_SUBWORD), (4, 4)


@dataclass(frozen=True)
class Tally:
    matrix: Sparse
    """How often each term occurs in each row. Terms are numbered in order of first appearance."""
    keys: Array
    names: Names
    lengths: Array
    """Each term's number of tokens; 0 for a subword."""


@dataclass(frozen=True)
class Counts:
    runs: Tally
    """Texts × words and phrases."""
    subwords: Tally | None
    """Words × subwords, with a row for each of `words`."""
    subword_sizes: tuple[int, int]
    word_totals: Array
    """How many words each text has."""
    fingerprints: Array
    """Equal for texts with the same tokens; 0 for a text with nothing but signs."""
    is_large: bool
    """Whether there are words enough for the weakest phrases and subwords to add only cost."""
    word_filter: WordFilter | None = None
    """What rewrote the texts before they were counted."""

    @cached_property
    def words(self) -> Array:
        return np.flatnonzero(self.runs.lengths == 1)

    @cached_property
    def word_numbers(self) -> Array:
        """Each run's position among `words`; -1 for a phrase."""
        numbers = np.full(len(self.runs.lengths), -1, np.int32)
        numbers[self.words] = np.arange(len(self.words))
        return numbers

    @cached_property
    def signs(self) -> Array:
        """The words that are signs such as ? and $, which are no evidence on their own."""
        initials = self.runs.names.take(self.words).initials()
        signs: Array = self.words[characters().kinds[initials] == SIGN]
        return signs

    @cached_property
    def subword_matrix(self) -> Sparse:
        nothing = sparse.csr_array((len(self.words), 0), dtype=np.float32)
        return self.subwords.matrix if self.subwords else nothing

    @property
    def tallies(self) -> list[Tally]:
        """In the order in which all terms are numbered."""
        return [self.runs, self.subwords] if self.subwords else [self.runs]

    @cached_property
    def lengths(self) -> Array:
        return np.concatenate([kind.lengths for kind in self.tallies])


def count_terms(
    texts: Sequence[str],
    longest_run: int,
    with_subwords: bool,
    threads: int | None,
    progress: Callable[[float], None] = lambda _done: None,
) -> Counts:
    runs, whole = _tally(texts, longest_run, _ALL_SIZES, threads, progress)
    if not whole.fingerprints.any():
        cause = "hold only white space or punctuation" if texts else "are missing"
        raise DataError(f"The texts {cause}, so there is nothing to learn. Check the text column.")
    is_large = bool(whole.word_totals.sum() > _MANY_WORDS)
    of_words, sizes = None, _ONE_SIZE if is_large else _ALL_SIZES
    if with_subwords:
        words = runs.names.take(np.flatnonzero(runs.lengths == 1)).to_list()
        of_words, _ = _tally(words, _SUBWORDS, sizes, threads, lambda _done: None)
    return Counts(runs, of_words, sizes, whole.word_totals, whole.fingerprints, is_large)


def fingerprints(texts: Sequence[str], threads: int | None) -> Array:
    """As `Counts` has them."""
    return _tally(texts, 1, _ALL_SIZES, threads, lambda _done: None)[1].fingerprints


class _Chunk(NamedTuple):
    row_sizes: Array
    columns: Array
    counts: Array
    keys: Array
    names: Array
    lengths: Array
    word_totals: Array
    fingerprints: Array


def _tally(
    texts: Sequence[str],
    longest_run: int,
    sizes: tuple[int, int],
    threads: int | None,
    progress: Callable[[float], None],
) -> tuple[Tally, _Chunk]:
    def count(part: slice) -> _Chunk:
        return _count_chunk(*chunks.pack(texts[part]), longest_run, sizes, alphabet)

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
    whole = _Chunk(*(np.concatenate(field) for field in zip(*merged, strict=True)))
    if len(whole.columns) >= 2**31:
        raise DataError("These texts hold over two billion terms. Use a sample, or a lower ngrams.")
    bounds = np.cumsum(np.append(0, whole.row_sizes), dtype=np.int32)
    matrix = sparse.csr_array((whole.counts, whole.columns, bounds), shape=(len(texts), terms))
    return Tally(matrix, whole.keys, Names(whole.names), whole.lengths), whole


@kernel
def _count_chunk(
    data: bytes, bounds: Array, longest_run: int, sizes: tuple[int, int], alphabet: Characters
) -> _Chunk:
    texts = [
        split(fold(data, bounds[text], bounds[text + 1], alphabet)[0], alphabet.kinds)
        for text in range(len(bounds) - 1)
    ]
    most = letters = 0
    for tokens in texts:
        most += longest_run * len(tokens.keys) if longest_run else most_subwords(len(tokens.line))
        letters += len(tokens.line)
    table = np.zeros(most + most // 2 + 1, np.uint64)
    row_sizes, word_totals = np.zeros(len(texts), np.int32), np.zeros(len(texts), np.int32)
    fingerprints = np.zeros(len(texts), np.uint64)
    columns, counts = np.empty(most, np.int32), np.empty(most, np.float32)
    keys, lengths = np.empty(most, np.uint64), np.empty(most, np.uint8)
    # A letter is in at most 1 + 2 + ... + longest_run runs, or 12 subwords, at up to 4 bytes each.
    names = np.empty(4 * letters * max(12, longest_run**2) + most, np.uint8)
    size = terms = written = 0
    for text, tokens in enumerate(texts):
        word_totals[text] = len(tokens.keys) - 2
        fingerprints[text] = _fingerprint(tokens, alphabet.kinds)
        for length in range(min(1, longest_run), longest_run + 1):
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
    )


@routine
def _terms(tokens: Tokens, length: int, sizes: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The keys, spans and counts of a text's runs of one length, or of a word's subwords."""
    starts = tokens.starts
    if length == _SUBWORDS:
        keys, spans = subwords(tokens.line, starts[1], starts[-2] - 1, sizes)
        return keys, spans, np.ones(len(keys), np.int32)
    runs, offset = run_keys(tokens, length)
    firsts, counts = tally(runs)
    keys, spans = np.empty(len(firsts), np.uint64), np.empty((len(firsts), 2), np.int32)
    for term in range(len(firsts)):
        token = firsts[term] + offset
        keys[term] = runs[firsts[term]]
        spans[term, 0], spans[term, 1] = starts[token], starts[token + length] - 1
    return keys, spans, counts


@routine
def _fingerprint(tokens: Tokens, kinds: Array) -> hashing.Key:
    state, has_word = np.uint64(0), False
    for token in range(1, len(tokens.keys) - 1):
        state = finish(extend(state, tokens.keys[token]))
        has_word = has_word or kinds[tokens.line[tokens.starts[token]]] != SIGN
    return state | np.uint64(1) if has_word else np.uint64(0)

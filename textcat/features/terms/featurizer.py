"""A model's second stage: from a new text to the columns and values of its vector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textcat.features.terms import chunks, hashing
from textcat.features.terms.characters import (
    SIGN,
    TOKENIZER_VERSION,
    Characters,
    casefold,
    characters,
)
from textcat.features.terms.hashing import count_distinct, find, find_each
from textcat.features.terms.names import Names
from textcat.features.terms.tokenizer import (
    LONGEST_SUBWORD,
    SHORTEST_SUBWORD,
    most_subwords,
    ngram_keys,
    split,
    subwords,
    token_spans,
)
from textcat.features.terms.word_filter import WordFilter
from textcat.runtime.arrays import Array, Sparse, frozen
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.storage.part import Part, require, require_known

VARIANTS = ("raw", "boolean", "log", "augmented", "max", "bm25")
_RAW, _BOOLEAN, _LOG, _AUGMENTED, _MAX, _BM25 = range(len(VARIANTS))

_SMALL_LOGS = np.log1p(np.arange(64))
_K1, _B = 1.2, 0.75  # Robertson and Zaragoza's usual values


NOTHING_KNOWN = -1.0
"""In place of the share of unknown words, for a text like none of the training texts' words."""

# Random letters share a short subword with any vocabulary, and now and then a longer one. A word
# with a typing error keeps over a fifth of its longer ones. Larger alphabets than those below
# Devanagari give chance too little room to need the test.
TELLING_SUBWORD, SMALL_ALPHABETS_END = 4, 0x900
_TELLING_SHARE = 0.2


class Weighting(NamedTuple):
    tf: int
    normalise: bool
    ngrams: int
    subwords: bool
    mean_words: float
    subword_sizes: tuple[int, int]
    refuses_gibberish: bool = True
    """False in a model from 0.1.0, for which any known subword is enough."""


class Encoded(NamedTuple):
    """Texts as rows of a sparse matrix, before the term weights. A column may repeat in a row."""

    indptr: Array
    columns: Array
    values: Array
    owners: Array
    """For each value, the first token and the length of the word or phrase that gave it."""
    unknown: Array
    """The share of each text's words that is unknown, or NOTHING_KNOWN."""


@dataclass(frozen=True)
class Featurizer:
    """Turns texts into weighted term vectors, scaled as if no two words shared a subword.

    That keeps a vector linear in its words, so a linear model can sum each known word's subwords
    ahead of time. It makes the length of a vector with subwords a little more than 1.
    """

    weighting: Weighting
    table: Array
    weights: Array
    squared_lengths: Array
    """What each term adds to a vector's squared length. A word's includes its subwords."""
    names: Names
    ngram_terms: int
    """How many columns are words and phrases. The rest are subwords."""
    word_filter: WordFilter | None
    tokenizer: int = TOKENIZER_VERSION

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def lexicon(self) -> "Lexicon":
        return Lexicon(*self.weighting, frozen(self.table), frozen(self.squared_lengths))

    @property
    def alphabet(self) -> Characters:
        return characters(self.tokenizer)

    def pack(self, texts: Sequence[str]) -> tuple[bytes, Array]:
        """Return the texts, after any word filter, as UTF-8 bytes and offsets for the kernels."""
        word_filter = self.word_filter
        return chunks.pack(list(map(word_filter.rewrite, texts)) if word_filter else texts)

    def token_spans(self, text: str) -> Array:
        """Where in `text` each token that `Encoded.owners` counts came from."""
        word_filter = self.word_filter
        return word_filter.token_spans(text) if word_filter else token_spans(text, self.alphabet)

    def encode(self, texts: Sequence[str], *, expand: bool) -> Encoded:
        """Return the texts' terms and values, before the term weights.

        With `expand`, known words give their subwords too, as unknown words always do.
        """
        return _encode_all(*self.pack(texts), self.alphabet, self.lexicon, expand)

    def vectors(self, texts: Sequence[str]) -> tuple[Sparse, Array]:
        """The texts × terms matrix, and the share of each text's words that is unknown."""
        from scipy import sparse  # linear models answer without it, and start sooner

        indptr, columns, values, _, unknown = self.encode(texts, expand=True)
        shape = len(texts), len(self)
        matrix = sparse.csr_array((values * self.weights[columns], columns, indptr), shape)
        if self.weighting.subwords:
            matrix.sum_duplicates()
        return matrix, unknown

    def terms(self) -> list[str]:
        """Return each column's name.

        `<` and `>` stand for the ends of the text, and a hyphen for the rest of a word.
        """
        names = self.names.to_list()
        subword_names = (
            f"-{name}-".removeprefix("- ").removesuffix(" -") for name in names[self.ngram_terms :]
        )
        return [*names[: self.ngram_terms], *subword_names]

    def to_part(self) -> Part:
        settings = self.weighting._asdict() | {
            "tf": VARIANTS[self.weighting.tf],
            "runs": self.ngram_terms,
        }
        arrays = {
            "table": self.table,
            "weights": self.weights,
            "squared_lengths": self.squared_lengths,
            "names": self.names.data,
        }
        settings["tokenizer"] = self.tokenizer
        if self.word_filter:  # a kind of its own, so that no reader can overlook the filter
            return Part("filtered_tfidf", settings, arrays).holding(
                words=self.word_filter.to_part()
            )
        return Part("tfidf", settings, arrays)

    @classmethod
    def from_part(cls, part: Part) -> "Featurizer":
        require_known(part.kind in ("tfidf", "filtered_tfidf"), "a kind of features")
        tokenizer = part.setting("tokenizer", int)
        require_known(1 <= tokenizer <= TOKENIZER_VERSION, "a tokeniser")
        require_known(part.setting("tf", str) in VARIANTS, "a kind of tf")
        sizes = part.list_of("subword_sizes", int)
        require(
            len(sizes) == 2 and SHORTEST_SUBWORD <= sizes[0] <= sizes[1] <= LONGEST_SUBWORD,
            "bad subword sizes",
        )
        weighting = Weighting(
            VARIANTS.index(part.setting("tf", str)),
            part.setting("normalise", bool),
            part.integer("ngrams", 1, 5),
            part.setting("subwords", bool),
            max(1.0, part.setting("mean_words", float)),
            (sizes[0], sizes[1]),
            "refuses_gibberish" in part.settings and part.setting("refuses_gibberish", bool),
        )
        weights = part.array("weights", np.float32, None, within=(-1e6, 1e6))
        table = part.array("table", np.uint64, None)
        squared_lengths = part.array("squared_lengths", np.float32, len(weights))
        names = Names(part.array("names", np.uint8, None))
        require(hashing.is_sound(table, len(weights)), "its table of terms is unsound")
        require(len(names) == len(weights) > 0, "its terms and their names differ in number")
        # Normalising divides by these.
        shortest = squared_lengths.min(where=squared_lengths != 0, initial=1)
        require(shortest >= 1e-24, "a term has a negative or vanishing length")
        ngram_terms = part.integer("runs", 0, len(weights))
        words = (
            None if part.kind == "tfidf" else WordFilter.from_part(part.inner("words"), tokenizer)
        )
        return cls(weighting, table, weights, squared_lengths, names, ngram_terms, words, tokenizer)


class Lexicon(NamedTuple):
    """A `Featurizer` as kernels take it."""

    tf: int
    normalise: bool
    ngrams: int
    subwords: bool
    mean_words: float
    subword_sizes: tuple[int, int]
    refuses_gibberish: bool
    table: Array
    squared_lengths: Array


@routine
def term_frequency(variant: int, count: int, largest: int, relative_length: float) -> float:
    """Return the tf weight of a term that occurs `count` times in a text.

    `largest` is the text's highest count, and `relative_length` its words over the mean text's.
    """
    if variant == _LOG:
        return float(_SMALL_LOGS[count]) if count < len(_SMALL_LOGS) else math.log1p(count)
    if variant == _RAW:
        return float(count)
    if variant == _BOOLEAN:
        return 1.0
    if variant == _AUGMENTED:
        return 0.5 + 0.5 * count / largest
    if variant == _MAX:
        return count / largest
    return count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * relative_length))


@routine
def normalise(values: Array, start: int, end: int, squared_norm: float) -> None:
    """Divide values[start:end] by their vector's norm, unless that is 0."""
    if squared_norm > 0:
        scale = np.float32(1 / np.sqrt(squared_norm))
        for at in range(start, end):
            values[at] *= scale


@routine
def unknown_share(
    known_words: int, words: int, has_evidence: bool, known_telling: int, telling: int
) -> float:
    """Return the share of a text's words that is unknown, or NOTHING_KNOWN.

    The last two count the longer subwords of its words: those that are known, and all.
    """
    is_like_words = known_telling > 0 and known_telling >= _TELLING_SHARE * telling
    return 1 - known_words / words if has_evidence or is_like_words else NOTHING_KNOWN


def seconds_to_encode(data: bytes, offsets: Array, *_: object) -> float:
    """Estimate how long `encode` takes over packed texts in plain Python."""
    return 15e-6 * len(data) + 1e-4 * len(offsets)


@routine
def encode(
    data: bytes, start: int, end: int, alphabet: Characters, lexicon: Lexicon, expand: bool
) -> tuple[Array, Array, Array, float]:
    """One text's row of `Encoded`: its columns, values, owners and unknown share."""
    tokens = split(casefold(data, start, end, alphabet)[0], alphabet.kinds)
    line, starts, words = tokens.line, tokens.starts, len(tokens.keys) - 2
    table, squared_lengths = lexicon.table, lexicon.squared_lengths
    most = lexicon.ngrams * len(tokens.keys) + lexicon.subwords * most_subwords(len(line))
    columns, values = np.empty(most, np.uint32), np.empty(most, np.float32)
    owners = np.empty((most, 2), np.int32)
    size = largest = known_words = telling = known_telling = 0
    squared_norm, has_evidence = 0.0, False
    for length in range(1, lexicon.ngrams + 1):
        keys, offset = ngram_keys(tokens, length)
        firsts, counts = count_distinct(keys)
        found = find_each(table, keys, firsts)
        for count in counts:
            largest = max(largest, count)
        for term in range(len(firsts)):
            token, before = firsts[term] + offset, size
            value = term_frequency(lexicon.tf, counts[term], largest, words / lexicon.mean_words)
            # Whether a term is known is hard to guess, so it is written either way, with no branch.
            column, is_known = found[term], found[term] >= 0
            columns[size] = max(column, 0)
            values[size], owners[size, 0], owners[size, 1] = value, token, length
            squared_norm += value * value * np.float64(squared_lengths[columns[size]]) * is_known
            size += is_known
            if length > 1:
                continue
            known_words += counts[term] * is_known
            if lexicon.subwords and (expand or column < 0):
                pieces, spans = subwords(
                    line, starts[token], starts[token + 1] - 1, lexicon.subword_sizes
                )
                for piece in range(len(pieces)):
                    subword = find(table, pieces[piece])
                    is_telling = spans[piece, 1] - spans[piece, 0] >= TELLING_SUBWORD
                    telling += is_telling
                    if subword >= 0:
                        known_telling += is_telling
                        columns[size], values[size] = subword, value
                        owners[size, 0], owners[size, 1] = token, length
                        size += 1
                        own = np.float64(squared_lengths[subword])
                        squared_norm += value * value * own * (column < 0)
            if not has_evidence and size > before:
                initial = line[starts[token]]
                may_be_chance = column < 0 and initial < SMALL_ALPHABETS_END
                is_doubted = may_be_chance and lexicon.refuses_gibberish
                has_evidence = alphabet.kinds[initial] != SIGN and not is_doubted
    if lexicon.normalise:
        normalise(values, 0, size, squared_norm)
    unknown = unknown_share(known_words, words, has_evidence, known_telling, telling)
    return columns[:size], values[:size], owners[:size], unknown


@deferred_kernel(seconds_to_encode)
def _encode_all(
    data: bytes, offsets: Array, alphabet: Characters, lexicon: Lexicon, expand: bool
) -> Encoded:
    rows = [
        encode(data, offsets[text], offsets[text + 1], alphabet, lexicon, expand)
        for text in range(len(offsets) - 1)
    ]
    ends, unknown = np.zeros(len(offsets), np.int32), np.empty(len(rows), np.float32)
    for text, row in enumerate(rows):
        ends[text + 1], unknown[text] = ends[text] + len(row[0]), row[3]
    columns, values = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.float32)
    owners = np.empty((ends[-1], 2), np.int32)
    for text, row in enumerate(rows):
        for entry, at in enumerate(range(ends[text], ends[text + 1])):
            columns[at], values[at] = row[0][entry], row[1][entry]
            owners[at, 0], owners[at, 1] = row[2][entry, 0], row[2][entry, 1]
    return Encoded(ends, columns, values, owners, unknown)

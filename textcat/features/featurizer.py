"""A model's first stage: from a new text to the columns and values of its vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textcat.arrays import Array, Sparse, frozen
from textcat.features import chunks, hashing
from textcat.features.characters import SIGN, TOKENIZER_VERSION, Characters, characters, fold
from textcat.features.hashing import find, tally
from textcat.features.names import Names
from textcat.features.term_frequency import VARIANTS, term_frequency
from textcat.features.tokenizer import (
    LONGEST_SUBWORD,
    SHORTEST_SUBWORD,
    most_subwords,
    run_keys,
    split,
    subwords,
    token_spans,
)
from textcat.features.word_filter import WordFilter
from textcat.runtime.kernels import kernel, routine
from textcat.storage.part import Part, require, require_known

NOTHING_KNOWN = -1.0
"""In place of the share of unknown words, for a text that has no known word or subword."""


class Recipe(NamedTuple):
    tf: int
    normalise: bool
    ngrams: int
    subwords: bool
    mean_words: float
    subword_sizes: tuple[int, int]


class Encoded(NamedTuple):
    """Texts as rows of a sparse matrix, before the term weights. A column may repeat in a row."""

    bounds: Array
    columns: Array
    values: Array
    owners: Array
    """For each value, the first token and the length of the word or phrase that gave it."""
    unknown: Array
    """The share of each text's words that is unknown, or NOTHING_KNOWN."""


@dataclass(frozen=True)
class Featurizer:
    """Vectors are scaled as if no two words shared a subword.

    That keeps a vector linear in its words, so a linear model can sum each known word's subwords
    ahead of time. It makes the length of a vector with subwords a little more than 1.
    """

    recipe: Recipe
    table: Array
    weights: Array
    squared_lengths: Array
    """What each term adds to a vector's squared length. A word's includes its subwords."""
    names: Names
    runs: int
    """How many columns are words and phrases. The rest are subwords."""
    word_filter: WordFilter | None

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def lexicon(self) -> "Lexicon":
        return Lexicon(*self.recipe, frozen(self.table), frozen(self.squared_lengths))

    def pack(self, texts: Sequence[str]) -> tuple[bytes, Array]:
        """The texts as kernels take them."""
        word_filter = self.word_filter
        return chunks.pack(list(map(word_filter.rewrite, texts)) if word_filter else texts)

    def token_spans(self, text: str) -> Array:
        """Where in `text` each token that `Encoded.owners` counts came from."""
        return self.word_filter.token_spans(text) if self.word_filter else token_spans(text)

    def encode(self, texts: Sequence[str], *, expand: bool) -> Encoded:
        """With `expand`, known words give their subwords too, as unknown words always do."""
        return _encode_all(*self.pack(texts), characters(), self.lexicon, expand)

    def vectors(self, texts: Sequence[str]) -> tuple[Sparse, Array]:
        """The texts × terms matrix, and the share of each text's words that is unknown."""
        from scipy import sparse  # linear models answer without it, and start sooner

        bounds, columns, values, _, unknown = self.encode(texts, expand=True)
        shape = len(texts), len(self)
        matrix = sparse.csr_array((values * self.weights[columns], columns, bounds), shape)
        if self.recipe.subwords:
            matrix.sum_duplicates()
        return matrix, unknown

    def terms(self) -> list[str]:
        """`<` and `>` stand for the ends of the text, and a hyphen for the rest of a word."""
        names = self.names.to_list()
        subword_names = (
            f"-{name}-".removeprefix("- ").removesuffix(" -") for name in names[self.runs :]
        )
        return [*names[: self.runs], *subword_names]

    def to_part(self) -> Part:
        settings = self.recipe._asdict() | {"tf": VARIANTS[self.recipe.tf], "runs": self.runs}
        arrays = {
            "table": self.table,
            "weights": self.weights,
            "squared_lengths": self.squared_lengths,
            "names": self.names.data,
        }
        settings["tokenizer"] = TOKENIZER_VERSION
        if self.word_filter:  # a kind of its own, so that no reader can overlook the filter
            return Part("filtered_tfidf", settings, arrays).holding(
                words=self.word_filter.to_part()
            )
        return Part("tfidf", settings, arrays)

    @classmethod
    def from_part(cls, part: Part) -> "Featurizer":
        require_known(part.kind in ("tfidf", "filtered_tfidf"), "a kind of features")
        part.integer("tokenizer", 1, TOKENIZER_VERSION)
        require_known(part.setting("tf", str) in VARIANTS, "a kind of tf")
        sizes = part.list_of("subword_sizes", int)
        require(
            len(sizes) == 2 and SHORTEST_SUBWORD <= sizes[0] <= sizes[1] <= LONGEST_SUBWORD,
            "bad subword sizes",
        )
        recipe = Recipe(
            VARIANTS.index(part.setting("tf", str)),
            part.setting("normalise", bool),
            part.integer("ngrams", 1, 5),
            part.setting("subwords", bool),
            max(1.0, part.setting("mean_words", float)),
            (sizes[0], sizes[1]),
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
        runs = part.integer("runs", 0, len(weights))
        word_filter = None if part.kind == "tfidf" else WordFilter.from_part(part.inner("words"))
        return cls(recipe, table, weights, squared_lengths, names, runs, word_filter)


class Lexicon(NamedTuple):
    """A `Featurizer` as kernels take it."""

    tf: int
    normalise: bool
    ngrams: int
    subwords: bool
    mean_words: float
    subword_sizes: tuple[int, int]
    table: Array
    squared_lengths: Array


@routine
def encode(
    data: bytes, start: int, end: int, alphabet: Characters, lexicon: Lexicon, expand: bool
) -> tuple[Array, Array, Array, float]:
    """One text's row of `Encoded`: its columns, values, owners and unknown share.

    `vocabulary._weigh` weighs counted rows alike. tests/features/test_vocabulary.py compares them.
    """
    tokens = split(fold(data, start, end, alphabet)[0], alphabet.kinds)
    line, starts, words = tokens.line, tokens.starts, len(tokens.keys) - 2
    table, squared_lengths = lexicon.table, lexicon.squared_lengths
    most = lexicon.ngrams * len(tokens.keys) + lexicon.subwords * most_subwords(len(line))
    columns, values = np.empty(most, np.uint32), np.empty(most, np.float32)
    owners = np.empty((most, 2), np.int32)
    size = largest = known_words = 0
    squared_norm, has_evidence = 0.0, False
    for length in range(1, lexicon.ngrams + 1):
        keys, offset = run_keys(tokens, length)
        firsts, counts = tally(keys)
        for count in counts:
            largest = max(largest, count)
        for term in range(len(firsts)):
            token, before = firsts[term] + offset, size
            value = term_frequency(lexicon.tf, counts[term], largest, words / lexicon.mean_words)
            column = find(table, keys[firsts[term]])
            if column >= 0:
                columns[size] = column
                size += 1
                squared_norm += value * value * squared_lengths[column]
                known_words += counts[term] * (length == 1)
            if length == 1 and lexicon.subwords and (expand or column < 0):
                for key in subwords(
                    line, starts[token], starts[token + 1] - 1, lexicon.subword_sizes
                )[0]:
                    subword = find(table, key)
                    if subword >= 0:
                        columns[size] = subword
                        size += 1
                        squared_norm += value * value * squared_lengths[subword] * (column < 0)
            for at in range(before, size):
                values[at], owners[at, 0], owners[at, 1] = value, token, length
            if not has_evidence and length == 1 and size > before:
                has_evidence = alphabet.kinds[line[starts[token]]] != SIGN
    if lexicon.normalise and squared_norm > 0:
        scale = np.float32(1 / np.sqrt(squared_norm))
        for at in range(size):
            values[at] *= scale
    unknown = 1 - known_words / words if has_evidence else NOTHING_KNOWN
    return columns[:size], values[:size], owners[:size], unknown


@kernel
def _encode_all(
    data: bytes, bounds: Array, alphabet: Characters, lexicon: Lexicon, expand: bool
) -> Encoded:
    rows = [
        encode(data, bounds[text], bounds[text + 1], alphabet, lexicon, expand)
        for text in range(len(bounds) - 1)
    ]
    ends, unknown = np.zeros(len(bounds), np.int32), np.empty(len(rows), np.float32)
    for text, row in enumerate(rows):
        ends[text + 1], unknown[text] = ends[text] + len(row[0]), row[3]
    columns, values = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.float32)
    owners = np.empty((ends[-1], 2), np.int32)
    for text, row in enumerate(rows):
        for entry, at in enumerate(range(ends[text], ends[text + 1])):
            columns[at], values[at] = row[0][entry], row[1][entry]
            owners[at, 0], owners[at, 1] = row[2][entry, 0], row[2][entry, 1]
    return Encoded(ends, columns, values, owners, unknown)

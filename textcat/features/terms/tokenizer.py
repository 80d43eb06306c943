"""From a text to its tokens, and from tokens to the keys of words, phrases and subwords.

The tokens of "Where's my card?" are laid out as `< where s my card ? >`. Every term is a span of
that line: a word is one token, a phrase is several, which may take in a marker at either end,
and a subword is three to five code points of a token with the spaces around it.
"""

import unicodedata
from typing import Any, NamedTuple

import numpy as np

from textcat.errors import DataError
from textcat.features.terms.characters import (
    LETTER,
    MARK,
    SIGN,
    SINGLE,
    SUFFIX,
    Characters,
    casefold,
    characters,
    to_utf8,
)
from textcat.features.terms.hashing import extend, finish
from textcat.runtime.arrays import Array
from textcat.runtime.kernels import deferred_kernel, routine

SHORTEST_SUBWORD, LONGEST_SUBWORD = 3, 5

_SPACE, _PLUS, _OPEN, _CLOSE = map(ord, " +<>")
_ONE = np.uint64(1)
_WORD_SEED, _SUBWORD_SEED = np.uint64(0x243F6A8885A308D3), np.uint64(0x13198A2E03707344)


class Tokens(NamedTuple):
    """A text's tokens, the two markers included."""

    line: Array
    starts: Array
    """Token t is line[starts[t]:starts[t + 1] - 1]."""
    keys: Array
    sources: Array
    """Where each token starts among the code points that `casefold` gave."""


def tokenize(text: str) -> list[str]:
    """Return the words of a text as a model sees them: normalised, and in lower case.

    Args:
        text: The text to split.
    """
    if not isinstance(text, str):
        raise DataError(f"tokenize takes one str, not {type(text).__name__}.")
    return tokens_of(text, characters())


def tokens_of(text: str, alphabet: Characters) -> list[str]:
    line, _ = _locate(to_utf8(text), alphabet)
    return unicodedata.normalize("NFC", line.tobytes().decode("utf-32")).split(" ")[1:-1]


def token_spans(text: str, alphabet: Characters) -> Array:
    """Each token's start and end in `text`. The markers' rows are empty spans at its edges."""
    return _locate(to_utf8(text), alphabet)[1]


@deferred_kernel(lambda data, _: 3e-6 * len(data))
def _locate(data: bytes, table: Characters) -> tuple[Array, Array]:
    codes, origins = casefold(data, 0, len(data), table)
    line, starts, _, sources = split(codes, table.kinds)
    spans = np.zeros((len(sources), 2), np.int64)
    for token in range(1, len(sources) - 1):
        last = sources[token] + starts[token + 1] - starts[token] - 2
        spans[token, 0] = origins[sources[token]]
        spans[token, 1] = spans[-1, 0] = spans[-1, 1] = origins[last] + 1
    return line, spans


@routine
def split(codes: Array, kinds: Array) -> Tokens:
    line, keys = np.empty(2 * len(codes) + 3, np.uint32), np.empty(len(codes) + 2, np.uint64)
    starts, sources = np.empty(len(codes) + 3, np.int32), np.empty(len(codes) + 2, np.int32)
    line[0], line[1], starts[0], keys[0], sources[0] = _OPEN, _SPACE, 0, _OPEN, 0
    # Positions are unsigned, which spares every access the test for a negative index.
    at, end, size, count = np.uint64(0), np.uint64(len(codes)), np.uint64(2), _ONE
    while at < end:
        code = codes[at]
        kind = kinds[code]
        if kind != LETTER and kind != SINGLE and kind != SIGN:
            at += _ONE
            continue
        starts[count], sources[count] = size, at
        state, is_word, lowest_follower = _WORD_SEED, kind == LETTER, min(kind, MARK)
        while True:
            line[size], state = code, extend(state, code)
            size, at = size + _ONE, at + _ONE
            code = codes[at] if at < end else np.uint32(_SPACE)
            kind = kinds[code]
            if not lowest_follower <= kind <= MARK:
                break
        if kind == SUFFIX and is_word:
            following = codes[at + _ONE] if at + _ONE < end else _SPACE
            for _ in range(_suffix_length(code, following, kinds[following])):
                line[size], state = code, extend(state, code)
                size += _ONE
        line[size], keys[count] = _SPACE, finish(state)
        size, count = size + _ONE, count + _ONE
    last, close = np.int64(count), np.int64(size)
    line[close], keys[last], sources[last] = _CLOSE, _CLOSE, end
    starts[last], starts[last + 1] = close, close + 2
    return Tokens(line[: close + 1], starts[: last + 2], keys[: last + 1], sources[: last + 1])


@routine
def _suffix_length(sign: Any, following: int, its_kind: int) -> int:
    """Return how many + or # signs stay on a word.

    C++, C# and A+ keep theirs; a+b and order#12 are split at them.
    """
    if sign == _PLUS and following == _PLUS:
        return 2
    return 0 if its_kind == LETTER else 1


@routine
def ngram_keys(tokens: Tokens, length: int) -> tuple[Array, int]:
    """The keys of all n-grams of `length` tokens, and the token that the first one starts at."""
    keys = tokens.keys
    if length == 1 or len(keys) == 2:  # the markers alone are no term
        return keys[1:-1], 1
    ngrams = keys[: max(0, len(keys) - length + 1)].copy()
    for offset in range(1, length):
        for first in range(len(ngrams)):
            ngrams[first] = finish(extend(finish(ngrams[first]), keys[first + offset]))
    return ngrams, 0


@routine
def most_subwords(length: int) -> int:
    return (LONGEST_SUBWORD - SHORTEST_SUBWORD + 1) * length


@routine
def subwords(line: Array, start: int, end: int, sizes: tuple[int, int]) -> tuple[Array, Array]:
    """The keys and spans of the subwords of the token line[start:end].

    The whole token between its spaces is left out, as the word already stands for it.
    """
    shortest, longest = sizes
    keys = np.empty(most_subwords(end - start), np.uint64)
    spans = np.empty((len(keys), 2), np.int32)
    count = 0
    for first in range(start - 1, end + 2 - shortest):
        state = _SUBWORD_SEED
        for last in range(first, min(first + longest, end + (first >= start))):
            state = extend(state, line[last])
            if last - first + 1 >= shortest:
                keys[count], spans[count, 0], spans[count, 1] = finish(state), first, last + 1
                count += 1
    return keys[:count], spans[:count]

"""From a text to its tokens, and from tokens to the keys of words, phrases and subwords.

The tokens of "Where's my card?" are laid out as `< where s my card ? >`. Every term is a span of
that line: a word is one token, a phrase is a run of them that may take in a marker at either end,
and a subword is three to five code points of a token with the spaces around it.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from textcat.arrays import Array
from textcat.errors import DataError
from textcat.features.characters import (
    LETTER,
    MARK,
    SIGN,
    SINGLE,
    SUFFIX,
    Characters,
    characters,
    fold,
    to_utf8,
)
from textcat.features.hashing import extend, finish
from textcat.runtime.kernels import kernel, routine

SHORTEST_SUBWORD, LONGEST_SUBWORD = 3, 5

_SPACE, _PLUS, _OPEN, _CLOSE = map(ord, " +<>")
_WORD_SEED, _SUBWORD_SEED = np.uint64(0x243F6A8885A308D3), np.uint64(0x13198A2E03707344)


class Tokens(NamedTuple):
    """A text's tokens, the two markers included."""

    line: Array
    starts: Array
    """Token t is line[starts[t]:starts[t + 1] - 1]."""
    keys: Array
    sources: Array
    """Where each token starts among the folded code points."""


def tokenize(text: str) -> list[str]:
    """The words of `text` as a model sees them: normalised and in lower case."""
    if not isinstance(text, str):
        raise DataError(f"tokenize takes one str, not {type(text).__name__}.")
    line, _ = _locate(to_utf8(text), characters())
    return unicodedata.normalize("NFC", line.tobytes().decode("utf-32")).split(" ")[1:-1]


def token_spans(text: str) -> Array:
    """Each token's start and end in `text`. The markers' rows are empty spans at its edges."""
    return _locate(to_utf8(text), characters())[1]


@kernel
def _locate(data: bytes, table: Characters) -> tuple[Array, Array]:
    codes, origins = fold(data, 0, len(data), table)
    line, starts, _, sources = split(codes, table.kinds)
    spans = np.zeros((len(sources), 2), np.int64)
    for token in range(1, len(sources) - 1):
        last = sources[token] + starts[token + 1] - starts[token] - 2
        spans[token, 0] = origins[sources[token]]
        spans[token, 1] = spans[-1, 0] = spans[-1, 1] = origins[last] + 1
    return line, spans


@routine
def split(codes: Array, kinds: Array) -> Tokens:
    end = len(codes)
    line = np.empty(2 * end + 3, np.uint32)
    starts = np.empty(end + 3, np.int32)
    keys = np.empty(end + 2, np.uint64)
    sources = np.empty(end + 2, np.int32)
    line[0], line[1], starts[0], keys[0], sources[0] = _OPEN, _SPACE, 0, _OPEN, 0
    size, count, at = 2, 1, 0
    while at < end:
        kind = kinds[codes[at]]
        if kind != LETTER and kind != SINGLE and kind != SIGN:
            at += 1
            continue
        starts[count], sources[count] = size, at
        first_follower = LETTER if kind == LETTER else MARK
        state, stop = _WORD_SEED, at + 1
        while at < stop or (at < end and first_follower <= kinds[codes[at]] <= MARK):
            line[size] = codes[at]
            state = extend(state, codes[at])
            size += 1
            at += 1
        if kind == LETTER and at < end and kinds[codes[at]] == SUFFIX:
            for _ in range(_suffix_length(codes, at, kinds)):
                line[size] = codes[at]
                state = extend(state, codes[at])
                size += 1
                at += 1
        line[size], keys[count] = _SPACE, finish(state)
        size += 1
        count += 1
    line[size], starts[count], keys[count], sources[count] = _CLOSE, size, _CLOSE, end
    starts[count + 1] = size + 2
    return Tokens(line[: size + 1], starts[: count + 2], keys[: count + 1], sources[: count + 1])


@routine
def _suffix_length(codes: Array, at: int, kinds: Array) -> int:
    """C++, C# and A+ keep their signs; a+b and order#12 are split at them."""
    if at + 1 == len(codes):
        return 1
    if codes[at] == _PLUS and codes[at + 1] == _PLUS:
        return 2
    return 0 if kinds[codes[at + 1]] == LETTER else 1


@routine
def run_keys(tokens: Tokens, length: int) -> tuple[Array, int]:
    """The keys of all runs of `length` tokens, and the token that the first run starts at."""
    keys = tokens.keys
    if length == 1 or len(keys) == 2:  # the markers alone are no term
        return keys[1:-1], 1
    runs = keys[: max(0, len(keys) - length + 1)].copy()
    for offset in range(1, length):
        for first in range(len(runs)):
            runs[first] = finish(extend(finish(runs[first]), keys[first + offset]))
    return runs, 0


@routine
def most_subwords(length: int) -> int:
    return (LONGEST_SUBWORD - SHORTEST_SUBWORD + 1) * length


@routine
def subwords(line: Array, start: int, end: int) -> tuple[Array, Array]:
    """The keys and spans of the subwords of the token line[start:end].

    The whole token between its spaces is left out, as the word already stands for it.
    """
    keys = np.empty(most_subwords(end - start), np.uint64)
    spans = np.empty((len(keys), 2), np.int32)
    count = 0
    for first in range(start - 1, end + 2 - SHORTEST_SUBWORD):
        state = _SUBWORD_SEED
        for last in range(first, min(first + LONGEST_SUBWORD, end + (first >= start))):
            state = extend(state, line[last])
            if last - first + 1 >= SHORTEST_SUBWORD:
                keys[count], spans[count, 0], spans[count, 1] = finish(state), first, last + 1
                count += 1
    return keys[:count], spans[:count]

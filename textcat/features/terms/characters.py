"""Decoding and case folding: from UTF-8 to the code points that tokens are made of.

`casefold` does compatibility decomposition (NFKD) and case folding, and drops invisible characters
such as the soft hyphen and the joiners. The tables are a file in this package rather than
Python's own, so that a stored model tokenises the same under every Python.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textcat.runtime.arrays import Array, frozen
from textcat.runtime.kernels import routine

TOKENIZER_VERSION = 2
"""Version 2 reads the dotless ı as i, since I is the capital of both, depending on the language."""

SEPARATOR = 0
LETTER = 1  # letters and digits, which join into words
MARK = 2  # accents and vowel signs, which stay on what they follow
SINGLE = 3  # Han, kana and emoji: a token each
SIGN = 4  # ? ! % and currency signs: a token each, but never evidence on their own
SUFFIX = 5  # + and #, as in C++ and C#

_MOST_CODES_PER_BYTE = 6  # U+FDFA takes 3 bytes and decomposes to 18 code points
_LONGEST_REORDERING = 30  # as in Unicode's stream-safe format; it keeps piles of marks linear
_DOT_ABOVE = 0x307
_STRIDE = 32


class Characters(NamedTuple):
    kinds: Array
    ranks: Array
    """Canonical combining classes, by which marks are put in order."""
    mappings: Array
    """0 for a character that stays; else n, for replacements[offsets[n - 1]:offsets[n]]."""
    offsets: Array
    replacements: Array


@functools.cache
def characters(version: int = TOKENIZER_VERSION) -> Characters:
    with np.load(Path(__file__).with_name("characters-1.npz")) as table:
        kinds, changed = table["kinds"], table["changed"]
        lengths, replacements = table["lengths"], table["replacements"]
        if version > 1:
            changed, lengths = np.append(changed, ord("ı")), np.append(lengths, 1)
            replacements = np.append(replacements, np.uint32(ord("i")))
        mappings = np.zeros(len(kinds), np.uint16)
        mappings[changed] = np.arange(1, len(changed) + 1)
        offsets = np.append(0, np.cumsum(lengths, dtype=np.int64))
        arrays = kinds, table["ranks"], mappings, offsets, replacements
    return Characters(*map(frozen, arrays))


def to_utf8(text: str) -> bytes:
    # JSON and broken exports carry lone surrogates. They decode to separators.
    return text.encode("utf-8", "surrogatepass")


@routine
def casefold(data: bytes, start: int, end: int, table: Characters) -> tuple[Array, Array]:
    """Return the code points of data[start:end] after case folding, with their text indices."""
    text = np.frombuffer(data, np.uint8)[start:end]
    codes = np.empty(len(text) * _MOST_CODES_PER_BYTE, np.uint32)
    origins = np.empty(len(codes), np.int32)
    _, ranks, mappings, offsets, replacements = table
    size = origin = at = 0
    while at < len(text):
        code = np.int64(text[at])
        if code < 0x80:
            length = _casefold_ascii(text[at:], codes[size:], origins[size:], origin)
            at, size, origin = at + length, size + length, origin + length
            continue
        at += 1
        following = 1 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x3F >> following
        for _byte in range(following):
            code = code << 6 | text[at] & 0x3F
            at += 1
        change = mappings[code]
        for part in range(offsets[change] - offsets[change - 1] if change else 1):
            mapped = replacements[offsets[change - 1] + part] if change else code
            # Case folding turns Turkish İ into i and a dot above, but it should match a plain i.
            if mapped == _DOT_ABOVE and size and codes[size - 1] == 105:
                continue
            place, rank = size, ranks[mapped]
            while place > max(0, size - _LONGEST_REORDERING) and 0 < rank < ranks[codes[place - 1]]:
                codes[place] = codes[place - 1]
                place -= 1
            codes[place] = mapped
            origins[size] = origin
            size += 1
        origin += 1
    return codes[:size], origins[:size]


@routine
def _casefold_ascii(text: Array, codes: Array, origins: Array, origin: int) -> int:
    """Apply case folding to the ASCII that `text` starts with, and return its length."""
    length = 0
    # Whole strides are tested without an early exit, so that both loops use vector instructions.
    while length + _STRIDE <= len(text) and text[length + 1] < 0x80:
        bits = np.uint8(0)
        for byte in range(_STRIDE):
            bits = np.uint8(bits | text[np.uint64(length + byte)])
        if bits >= 0x80:
            break
        length += _STRIDE
    while length < len(text) and text[length] < 0x80:
        length += 1
    for at in range(length):
        codes[at] = text[at] + 32 * (np.uint8(text[at] - 65) < 26)
        origins[at] = origin + at
    return length


@routine
def write_utf8(codes: Array, start: int, end: int, output: Array, at: int) -> int:
    """Encode codes[start:end] into `output` at `at`, and return where that ends."""
    for index in range(start, end):
        code = codes[index]
        if code < 0x80:
            output[at] = code
            at += 1
            continue
        following = 1 + (code >= 0x800) + (code >= 0x10000)
        output[at] = (0xFF80 >> following | code >> 6 * following) & 0xFF
        for byte in range(1, following + 1):
            output[at + byte] = 0x80 | code >> 6 * (following - byte) & 0x3F
        at += following + 1
    return at

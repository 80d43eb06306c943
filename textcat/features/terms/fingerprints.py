"""A hash of each text's tokens, by which a model knows a text again without holding it."""

from collections.abc import Sequence

import numpy as np

from textcat.features.terms import chunks
from textcat.features.terms.characters import SIGN, Characters, casefold, characters
from textcat.features.terms.hashing import TermKey, extend, finish
from textcat.features.terms.tokenizer import Tokens, split
from textcat.runtime.arrays import Array
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.runtime.threads import map_in_threads

_CHUNK_CHARACTERS = 1 << 20
_ZERO, _NINE = ord("0"), ord("9")


def fingerprints(texts: Sequence[str], threads: int | None) -> Array:
    """Return those of tokeniser 1, so that models of any release can be compared row by row."""

    def of_part(part: slice) -> Array:
        return of_packed(*chunks.pack(texts[part]), characters(1), False)

    return np.concatenate(
        list(map_in_threads(of_part, chunks.cut(texts, _CHUNK_CHARACTERS), threads))
    )


def templates(texts: Sequence[str], alphabet: Characters) -> Array:
    """Return the fingerprints of the texts without their numbers."""
    return of_packed(*chunks.pack(texts), alphabet, True)


@deferred_kernel(lambda data, *_: 4e-6 * len(data))
def of_packed(data: bytes, offsets: Array, alphabet: Characters, as_templates: bool) -> Array:
    found = np.empty(len(offsets) - 1, np.uint64)
    for text in range(len(found)):
        codes = casefold(data, offsets[text], offsets[text + 1], alphabet)[0]
        found[text] = fingerprint_and_template(split(codes, alphabet.kinds), alphabet.kinds)[
            int(as_templates)
        ]
    return found


@routine
def fingerprint_and_template(tokens: Tokens, kinds: Array) -> tuple[TermKey, TermKey]:
    """Return a hash of all the tokens, and one of the words that start and end with no digit.

    The second is the first if there is no such word. Both are 0 for a text with nothing but signs.
    """
    whole, template, has_word = np.uint64(0), np.uint64(0), False
    for token in range(1, len(tokens.keys) - 1):
        first, last = tokens.line[tokens.starts[token]], tokens.line[tokens.starts[token + 1] - 2]
        whole = finish(extend(whole, tokens.keys[token]))
        if kinds[first] != SIGN:
            has_word = True
            if not (_ZERO <= first <= _NINE or _ZERO <= last <= _NINE):
                template = finish(extend(template, tokens.keys[token])) | np.uint64(1)
    whole = whole | np.uint64(1) if has_word else np.uint64(0)
    return whole, template if template else whole

"""Many texts cut into pieces of work that a kernel takes in one call."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from textcat.features.terms.characters import to_utf8
from textcat.runtime.arrays import Array

_COST_OF_A_TEXT = 64  # in characters: what a text costs before its length counts


def cut(texts: Sequence[str], characters: int, most_texts: int = 1 << 30) -> list[slice]:
    """Consecutive slices of about `characters` each. No texts make one empty slice."""
    if len(texts) < 2:
        return [slice(0, len(texts))]
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    costs = np.maximum(lengths + _COST_OF_A_TEXT, characters // most_texts)
    chunk_of_text = (np.cumsum(costs) - costs) // characters
    starts = np.flatnonzero(np.diff(chunk_of_text, prepend=-1)).tolist()
    return [slice(start, stop) for start, stop in pairwise([*starts, len(texts)])]


def pack(texts: Sequence[str]) -> tuple[bytes, Array]:
    """The texts as UTF-8, and the offset at which each starts and the last one ends."""
    try:
        encoded = list(map(str.encode, texts))
    except UnicodeEncodeError:
        encoded = list(map(to_utf8, texts))
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(texts)), out=offsets[1:])
    return b"".join(encoded), offsets

"""A shard: some rows with their terms counted, and without their texts.

Its `Counts` and its `Rows` are held apart, since many steps need only the much smaller `Rows`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.features.terms.hashing import MOST_TERMS
from textcat.features.terms.weigher import Weigher
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, to_csr
from textcat.runtime.workers import Handle

LAST_KEY = np.uint64(2**64 - 1)

_ROWS_AT_ONCE = 8192


class Counts(NamedTuple):
    ngrams: Compressed
    """rows × words and phrases, in 16 bits."""
    word_totals: Array

    @classmethod
    def join(cls, parts: Sequence["Counts"]) -> "Counts":
        ngrams, word_totals = zip(*parts, strict=True)
        return cls(Compressed.join(ngrams), np.concatenate(word_totals))

    def take(self, rows: Array) -> "Counts":
        return Counts(Compressed.of(to_csr(self.ngrams, MOST_TERMS)[rows]), self.word_totals[rows])

    def features(self, weigher: Weigher, rows: Array) -> Features:
        return weigher.features(*self, rows)[0]


class Rows(NamedTuple):
    targets: Sparse
    weights: Array
    templates: Array
    fingerprints: Array
    is_fair: Array
    """False for a correction, which is never measured on."""
    keys: Mapping[str, Array]
    """For each kind of split, a number for each row. Those with the lowest are held out."""

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        targets, *columns, _ = zip(*parts, strict=True)
        weights, templates, fingerprints, is_fair = map(np.concatenate, columns)
        kinds = {kind for part in parts for kind in part.keys}
        keys = {kind: np.concatenate([part.keys_for(kind) for part in parts]) for kind in kinds}
        joined = sparse.vstack(targets, format="csr")
        return cls(joined, weights, templates, fingerprints, is_fair, keys)

    def take(self, rows: Array) -> "Rows":
        targets, weights, templates, fingerprints, is_fair = (each[rows] for each in self[:-1])
        keys = {kind: each[rows] for kind, each in self.keys.items()}
        return Rows(targets, weights, templates, fingerprints, is_fair, keys)

    def keys_for(self, kind: str) -> Array:
        """Rows that lack the column for this kind of split are the last to be held out."""
        return self.keys[kind] if kind in self.keys else np.full(len(self.weights), LAST_KEY)


class Shard(NamedTuple):
    counts: Handle
    rows: Handle


def in_batches(rows: Array) -> list[Array]:
    """Cut rows into batches whose features are small, so that no whole shard's are ever made."""
    return [rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE)]

"""A pool of unlabelled texts, of which a bounded sample stands for all."""

import heapq
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from textcat.data.corpus import Corpus, as_list, check_text
from textcat.errors import DataError
from textcat.features.terms.characters import characters
from textcat.features.terms.fingerprints import templates
from textcat.runtime.arrays import Array
from textcat.runtime.bundles import in_bundles

MOST_TEXTS = 20_000
LONGEST_READ = 20_000
"""Characters of a text. The rest says little more, and this many fit in a spreadsheet's cell."""

_TEXTS_AT_ONCE = 10_000

Item = TypeVar("Item")
Texts = Corpus | Iterable[str]


@dataclass(frozen=True)
class Pool:
    """Texts that differ only in case, spacing or numbers count once. Wordless ones are left out."""

    texts: list[str]
    """The sample."""
    positions: Array
    """A row of each."""
    keys: Array
    """Of all rows: equal for the same text, and 0 for none."""
    rate: float
    """The chance that a text is in the sample or, if rows were drawn, that one row was."""

    @classmethod
    def of(cls, given: Texts, name: str, *, spare: int = 0, seed: int | None = None) -> "Pool":
        """Sample in one pass, and call the argument `name` in errors.

        The texts with the lowest hashes are taken, so each round of labelling has the same ones,
        and `spare` more than usual. With a `seed` it draws rows instead, in a random order.
        """
        generator, most = np.random.default_rng(seed), MOST_TEXTS + spare
        kept: dict[int, tuple[float, int, str]] = {}
        of_rows, start, bar = [], 0, 1.0
        for texts in _batches(given, name):
            of_rows.append(keys := keys_of(texts))
            ranks = keys / 2.0**64 if seed is None else generator.random(len(keys))
            for row in np.flatnonzero((keys != 0) & (ranks <= bar)).tolist():
                key, entry = int(keys[row]), (ranks[row], start + row, texts[row][:LONGEST_READ])
                kept[key] = min(kept.get(key, entry), entry)
            if len(kept) > most:
                kept = dict(heapq.nsmallest(most, kept.items(), key=lambda item: item[1]))
                bar = max(kept.values())[0]
            start += len(texts)
        if not kept:
            raise DataError(f"{name} has no text with a word in it. Check the text column.")
        _, positions, sample = zip(*sorted(kept.values()), strict=True)
        return cls(list(sample), np.array(positions), np.concatenate(of_rows), float(bar))

    def __len__(self) -> int:
        return len(self.texts)

    def are_among(self, keys: Array) -> Array:
        """Return a mask of the sample's texts that have one of these keys."""
        return np.isin(self.keys[self.positions], keys)

    def only(self, which: Array) -> "Pool":
        """Return the pool with the part of its sample that a mask or indices pick."""
        at = np.arange(len(self))[which]
        return Pool([self.texts[each] for each in at], self.positions[at], self.keys, self.rate)

    def estimated_rows(self) -> Array:
        """Return for each text of a sample of drawn rows how many of all rows it stands for."""
        distinct, counts = np.unique(self.keys, return_counts=True)
        own = counts[np.searchsorted(distinct, self.keys[self.positions])]
        estimates: Array = own / (1 - (1 - self.rate) ** own)
        return estimates

    def rows_of(self, groups: Iterable[Array]) -> list[Array]:
        """Return for each group of the sample's texts all the rows that have one of them."""
        rows = np.flatnonzero(np.isin(self.keys, own := self.keys[self.positions]))
        return [rows[np.isin(self.keys[rows], own[group])] for group in groups]


def picked(rows: Iterable[Item], positions: Sequence[int]) -> list[Item]:
    """Return the rows of a stream at these positions, in their order."""
    wanted = set(positions)
    found = {at: row for at, row in enumerate(rows) if at in wanted}
    return [found[at] for at in positions]


def keys_of(texts: Sequence[str]) -> Array:
    return templates([text[:LONGEST_READ] for text in texts], characters())


def _batches(given: Texts, name: str) -> Iterator[list[str]]:
    if isinstance(given, str | os.PathLike):
        raise DataError(
            f"{name} is a single string or path. Pass texts, or textcat.read(file, label=False)."
        )
    source = given.texts if isinstance(given, Corpus) else given
    # An iterator is never held whole.
    texts, start = source if isinstance(source, Iterator) else as_list(source, name), 0
    for batch in in_bundles(texts, _TEXTS_AT_ONCE):
        if set(map(type, batch)) != {str}:
            for row, text in enumerate(batch, start):
                check_text(text, f"The text in row {row} of {name} (counting from 0)")
        yield batch
        start += len(batch)

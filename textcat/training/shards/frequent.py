"""The commonest keys of a stream, found in bounded memory (Misra and Gries 1982)."""

import numpy as np

from textcat.features.terms import hashing
from textcat.features.terms.vocabulary import highest
from textcat.runtime.arrays import Array


class Frequent:
    """Once more than `room` keys are held, all counts fall by their median, and half are forgotten.

    So a key that comes late can still get in. No count falls short by more than twice the total of
    all counts over `room`.
    """

    def __init__(self, room: int) -> None:
        self._room = room
        self._table = np.zeros(0, np.uint64)
        self._keys, self._counts = np.empty(0, np.uint64), np.empty(0, np.int64)
        self._origins = np.empty(0, np.int32)

    def add(self, keys: Array, counts: Array, origin: int = 0) -> None:
        """Count distinct `keys` so many times. Any that is new remembers this `origin`."""
        if len(self._keys) > self._room:
            self._counts -= int(np.median(self._counts))
            kept = np.flatnonzero(self._counts > 0)
            self._keys, self._counts, self._origins = self._at(kept)
            self._table = np.zeros(0, np.uint64)
        needed = len(self._keys) + len(keys)
        if 1.3 * needed >= len(self._table):
            slots = int(1.3 * min(2 * needed, self._room + 2 * len(keys))) + 1
            self._table = np.zeros(slots, np.uint64)
            hashing.intern_all(self._table, self._keys, 0)
        numbers = hashing.intern_all(self._table, keys, len(self._keys))
        # Two keys that the table cannot tell apart get one number.
        new = np.flatnonzero(numbers >= len(self._keys))
        new = new[np.unique(numbers[new], return_index=True)[1]]
        self._keys = np.append(self._keys, keys[new])
        self._counts = np.pad(self._counts, (0, len(new)))
        self._origins = np.pad(self._origins, (0, len(new)), constant_values=origin)
        self._counts[numbers] += counts

    def commonest(self, most: int) -> tuple[Array, Array, Array]:
        """Return up to so many keys, the commonest first, with their counts and origins."""
        counts, self._table = self._counts, np.zeros(0, np.uint64)  # `add` would make it again.
        chosen = highest(counts, most) if len(counts) > most else np.arange(len(counts))
        return self._at(chosen[np.argsort(-counts[chosen], kind="stable")])

    def _at(self, places: Array) -> tuple[Array, Array, Array]:
        return self._keys[places], self._counts[places], self._origins[places]

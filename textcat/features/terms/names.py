"""The spellings of many terms, packed into one array."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textcat.runtime.arrays import Array, frozen, pieces
from textcat.runtime.kernels import deferred_kernel

END = ord("\n")


@dataclass(frozen=True)
class Names:
    data: Array
    """UTF-8, with a newline after each name."""

    @classmethod
    def join(cls, parts: Sequence["Names"]) -> "Names":
        return cls(np.concatenate([np.empty(0, np.uint8), *(part.data for part in parts)]))

    @cached_property
    def offsets(self) -> Array:
        return np.append(0, np.flatnonzero(self.data == END) + 1)

    def __len__(self) -> int:
        return sum(int(np.count_nonzero(piece == END)) for piece in pieces(self.data))

    def take(self, numbers: Array) -> "Names":
        return Names(_take(frozen(self.data), self.offsets, numbers.astype(np.int64, copy=False)))

    def initials(self) -> Array:
        """The first code point of each name."""
        codes = np.frombuffer(self.data.tobytes().decode().encode("utf-32-le"), "<u4")
        initials: Array = codes[np.roll(codes == END, 1)]
        return initials

    def tally(self, marked: Array) -> Array:
        """Return how many of each name's bytes are `marked`, which is a mask over `data`."""
        return np.add.reduceat(marked, self.offsets[:-1], dtype=np.int32)

    def to_list(self) -> list[str]:
        text = self.data.tobytes().decode("utf-8", "replace")
        return unicodedata.normalize("NFC", text).split("\n")[:-1]


@deferred_kernel(lambda _, __, numbers: 3e-6 * len(numbers))
def _take(data: Array, offsets: Array, numbers: Array) -> Array:
    size = 0
    for number in numbers:
        size += offsets[number + 1] - offsets[number]
    taken = np.empty(size, np.uint8)
    size = 0
    for number in numbers:
        for at in range(offsets[number], offsets[number + 1]):
            taken[size] = data[at]
            size += 1
    return taken

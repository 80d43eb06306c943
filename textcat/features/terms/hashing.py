"""64-bit keys for terms, and the hash table that numbers them.

The table is one flat uint64 array, so it can be stored in a model file and mapped by every worker.
A slot holds 36 bits of a key and the term's number plus one; 0 is empty. The key's other bits
choose the slot, which leaves about one chance in 10¹⁰ that an unknown term passes for a known one.
Keys are part of the model file format.
"""

from typing import Any

import numpy as np

from textcat.runtime.arrays import Array, pieces
from textcat.runtime.kernels import deferred_kernel, routine

TermKey = Any  # a uint64

_NUMBER_BITS = np.uint64(28)
_NUMBER_MASK = np.uint64((1 << 28) - 1)
_HALF = np.uint64(32)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_SLOTS_PER_KEY = 1.75

MOST_TERMS = int(_NUMBER_MASK) - 1


@routine
def extend(state: TermKey, value: TermKey) -> TermKey:
    return (state ^ np.uint64(value)) * _MULTIPLIER


@routine
def finish(state: TermKey) -> TermKey:
    """Spread a running state's bits, which multiplying has moved only upwards."""
    state = (state ^ state >> _HALF) * _MIXER
    return state ^ state >> _HALF


@routine
def _home(table: Array, key: TermKey) -> TermKey:
    """The first slot in which to look for `key`."""
    return (key >> _HALF) * np.uint64(len(table)) >> _HALF


@routine
def _slot_of(table: Array, key: TermKey) -> TermKey:
    """The slot that holds `key`, or the empty one where it would go."""
    size, slot = np.uint64(len(table)), _home(table, key)
    fingerprint = key << _NUMBER_BITS
    # One test for both ends of the search, since which of them comes is hard to guess.
    while min(table[slot], table[slot] & ~_NUMBER_MASK ^ fingerprint) != 0:
        slot += np.uint64(1)
        if slot == size:
            slot = np.uint64(0)
    return slot


@routine
def find(table: Array, key: TermKey) -> int:
    """The key's number, or -1."""
    return int(np.int64(table[_slot_of(table, key)] & _NUMBER_MASK) - 1)


@routine
def find_each(table: Array, keys: Array, places: Array) -> Array:
    """The number of each of keys[places], or -1."""
    numbers = np.empty(len(places), np.int32)
    # With no branch between them, these reads wait for memory side by side, and `find` need not.
    for at in range(len(places)):
        numbers[at] = table[_home(table, keys[np.uint32(places[at])])] & _NUMBER_MASK
    for at in range(len(places)):
        numbers[at] = find(table, keys[np.uint32(places[at])])
    return numbers


@routine
def intern(table: Array, key: TermKey, next_number: int) -> int:
    """The key's number, which is `next_number` if it is new. The table must have room."""
    slot = _slot_of(table, key)
    # No branch, since whether a key is new is hard to guess.
    table[slot] |= (key << _NUMBER_BITS | np.uint64(next_number + 1)) * np.uint64(table[slot] == 0)
    return int(np.int64(table[slot] & _NUMBER_MASK) - 1)


@routine
def count_distinct(keys: Array) -> tuple[Array, Array]:
    """Where each distinct key first occurs, in that order, and how often it occurs."""
    table = np.zeros(3 * len(keys) + 1, np.uint64)
    firsts = np.empty(len(keys) + 1, np.int32)
    counts = np.zeros(len(keys), np.int32)
    distinct = 0
    for index in range(len(keys)):
        number = intern(table, keys[index], distinct)
        counts[number] += 1
        firsts[distinct] = index
        distinct += number == distinct
    return firsts[:distinct], counts[:distinct]


@deferred_kernel(lambda _, keys, __: 3e-6 * len(keys))
def intern_all(table: Array, keys: Array, next_number: int) -> Array:
    """Each key's number, giving new keys the numbers from `next_number` on."""
    numbers = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        numbers[index] = intern(table, keys[index], next_number)
        next_number += numbers[index] == next_number
    return numbers


@deferred_kernel(lambda _, keys: 3e-6 * len(keys))
def find_all(table: Array, keys: Array) -> Array:
    """Each key's number, or -1."""
    return find_each(table, keys, np.arange(len(keys)))


def build_table(keys: Array) -> Array:
    """A table in which distinct `keys` have their positions as numbers."""
    table = np.zeros(int(len(keys) * _SLOTS_PER_KEY) + 8, np.uint64)
    intern_all(table, keys, 0)
    return table


def is_sound(table: Array, terms: int) -> bool:
    """Return whether every look-up in `table` ends, and finds only numbers below `terms`."""
    if not 0 < len(table) < 2**32 or table.all():
        return False
    return all((piece & _NUMBER_MASK).max() <= terms for piece in pieces(table))

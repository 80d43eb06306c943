"""Which of many rows are held out, by a rule that each shard applies alone.

Each row has a key: a hash of its template or of its group, or its age. The rows with the lowest
keys are held out, so a text's copies, a group or a moment stay on one side.
"""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from textcat.data.examples import Examples
from textcat.data.times import EPOCH
from textcat.metrics.report import SplitKind
from textcat.runtime.arrays import Array
from textcat.training.shards.shard import LAST_KEY, Rows
from textcat.training.splitting import group_key, scrambled

_USUAL_ROWS, _MOST_ROWS, _MOST_SHARE, _MOST_SCORES = 20_000, 100_000, 0.2, 30_000_000
_ENOUGH_UNITS = 2_000  # where a few templates or groups would fill the rows
_FEWEST_LATER_ROWS, _FEWEST_TEXTS = 20, 10
_SINGLES = 0.25  # of the rows that are wanted
_MICROSECOND, _AGE_OF_THE_EPOCH = timedelta(microseconds=1), 2**62


def keys_of(examples: Examples, templates: Array, seed: int) -> dict[str, Array]:
    """Return the rows' keys for each kind of split that their columns allow."""
    keys = {"shuffled": scrambled(templates, seed)}
    if examples.groups:
        hashes = {name: group_key(name) for name in set(examples.groups) - {None}}
        units = np.array([hashes.get(name, 0) for name in examples.groups], np.uint64)
        keys["other_groups"] = scrambled(np.where(units, units, templates), seed)
    if examples.times:
        ages = [
            _AGE_OF_THE_EPOCH - (time - EPOCH) // _MICROSECOND if time else LAST_KEY
            for time in examples.times
        ]
        keys["later_rows"] = np.array(ages, np.uint64)
    return keys


def period(ages: Array) -> tuple[str, ...]:
    """Return the days of the first and the last of some rows. Plain numbers have none."""
    ends = int(ages.max()), int(ages.min())
    first, last = (EPOCH + (_AGE_OF_THE_EPOCH - age) * _MICROSECOND for age in ends)
    return () if first.year == EPOCH.year else (first.date().isoformat(), last.date().isoformat())


class Lowest(NamedTuple):
    """The lowest distinct keys of some rows, ascending, and how many rows have each."""

    keys: Array
    sizes: Array

    @classmethod
    def of(cls, keys: Array, sizes: Array | None = None) -> "Lowest":
        distinct, places = np.unique(keys, return_inverse=True)
        return cls(distinct[:_MOST_ROWS], np.bincount(places, sizes)[:_MOST_ROWS].astype(np.int64))

    def joined(self, other: "Lowest") -> "Lowest":
        return self.of(np.append(self.keys, other.keys), np.append(self.sizes, other.sizes))


class Roles(NamedTuple):
    """Masks of a shard's rows."""

    is_held: Array
    """Held out with all that share its key."""
    is_scored: Array
    """Those of them that are measured on."""
    is_single: Array
    """Held out alone while any copies stay, to measure on texts that training has seen."""


@dataclass(frozen=True)
class HoldOut:
    kind: SplitKind
    highest_key: int
    scored_share: float
    single_share: float
    share: float
    """Of all rows, those that the measured model does without, near-repeats aside."""
    seed: int

    @classmethod
    def of(
        cls,
        kind: SplitKind,
        lowest: Lowest,
        rows: int,
        wanted: float,
        scores_per_row: int,
        seed: int,
    ) -> "HoldOut | None":
        """Return the rule for so many `rows`, or None if their keys cannot be split.

        It holds out the usual number of rows, or more if they are `wanted`.
        """
        wanted = min(max(wanted, _USUAL_ROWS), _MOST_ROWS, _MOST_SHARE * rows)
        sizes = np.cumsum(lowest.sizes)
        if kind == "later_rows":
            is_dated = lowest.keys != LAST_KEY
            possible = np.flatnonzero(
                is_dated & (sizes >= _FEWEST_LATER_ROWS) & (3 * sizes <= 2 * rows)
            )
            if not len(possible):
                return None
            last = possible[np.abs(sizes[possible] - wanted).argmin()]
        elif len(sizes) < (_FEWEST_TEXTS if kind == "shuffled" else 2):
            return None
        else:
            enough = max(_ENOUGH_UNITS, int(sizes.searchsorted(wanted)) + 1)
            # Where the keys are not all known, there are plenty.
            most = math.ceil(_MOST_SHARE * len(sizes)) if len(sizes) < _MOST_ROWS else _MOST_ROWS
            last = min(enough, most) - 1
        scored = min(2 * wanted, _MOST_SCORES // scores_per_row)
        singles = _SINGLES * min(wanted, scored) / rows if kind == "shuffled" else 0.0
        shares = min(1.0, scored / sizes[last]), singles, sizes[last] / rows + singles
        return cls(kind, int(lowest.keys[last]), *shares, seed)

    def roles(self, rows: Rows) -> Roles:
        is_held = rows.keys_for(self.kind) <= self.highest_key
        if self.kind == "later_rows":
            is_held &= rows.is_fair
        # The shard's own content seeds it, so that every task finds the same rows.
        luck = np.random.default_rng([self.seed, int(rows.fingerprints.sum())]).random(len(is_held))
        is_scored = is_held & rows.is_fair & (luck < self.scored_share)
        return Roles(is_held, is_scored, ~is_held & rows.is_fair & (luck < self.single_share))


def training_rows(rows: Rows, hold_out: HoldOut | None) -> Array:
    if hold_out is None:
        return np.arange(len(rows.weights))
    roles = hold_out.roles(rows)
    return np.flatnonzero(~(roles.is_held | roles.is_single))

"""The training rows that are nearly the same as a held-out row, and so would give it away."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from textcat.features.terms.families import Words, near_repeats
from textcat.runtime.arrays import Array
from textcat.runtime.workers import Handle, TaskOutput, Workers
from textcat.training.shards.holding_out import HoldOut, training_rows
from textcat.training.shards.shard import Counts, Rows, Shard


@dataclass(frozen=True)
class NearRepeats:
    counts: Array
    """For each held-out row, how many training rows are like it."""
    pairs: Sequence[Handle]
    """For each shard, those of its rows, and which held-out row each is like."""

    @classmethod
    def find(
        cls, held: Words, hold_out: HoldOut, shards: Sequence[Shard], workers: Workers
    ) -> "NearRepeats":
        shared = workers.share(held)
        calls = [(*shard, shared) for shard in shards]
        (counts,), stored = workers.run(partial(_find, hold_out), calls, 1)
        return cls(counts, [pairs for (pairs,) in stored])

    def held_out_too(self, wanted: Array, shards: Sequence[Shard], workers: Workers) -> list[Shard]:
        """Return the shards with the near-repeats of the `wanted` rows held out, and not scored."""
        shared = workers.share(wanted)
        calls = [(shard.rows, own, shared) for shard, own in zip(shards, self.pairs, strict=True)]
        marked = zip(shards, workers.run(_mark, calls, 1).stored, strict=True)
        return [shard._replace(rows=rows) for shard, (rows,) in marked]


def _find(hold_out: HoldOut, counts: Counts, rows: Rows, held: Words) -> TaskOutput:
    own, of_held = near_repeats(counts.ngrams, training_rows(rows, hold_out), held)
    found = np.bincount(of_held, minlength=len(held.of_text.indptr) - 1)
    return TaskOutput((found,), [(own, of_held)])


def _mark(rows: Rows, pairs: tuple[Array, Array], wanted: Array) -> TaskOutput:
    own, of_held = pairs
    keys, is_fair = rows.keys["shuffled"].copy(), rows.is_fair.copy()
    keys[own[wanted[of_held]]], is_fair[own[wanted[of_held]]] = 0, False
    return TaskOutput(stored=[rows._replace(keys={**rows.keys, "shuffled": keys}, is_fair=is_fair)])

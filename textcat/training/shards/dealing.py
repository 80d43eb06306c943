"""From counted bundles to shards, which share one table of terms and are each a fair sample.

Parts are often sorted by label or by date, and a pass over such rows converges slowly. So bundles
from all over the input form a group, and deal their rows out at random to that group's shards.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.data.labels import Label, LabelSet
from textcat.features.terms import hashing
from textcat.features.terms.counting import CorpusCounts, TermCounts
from textcat.features.terms.economy import Economy
from textcat.features.terms.names import Names
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel
from textcat.runtime.workers import Handle, Result, Workers
from textcat.training.progress import counting_to
from textcat.training.shards.bundles import drained
from textcat.training.shards.census import Census
from textcat.training.shards.counting import CountedBundle
from textcat.training.shards.shard import Counts, Rows, Shard

_BUNDLES_IN_A_GROUP = 32  # Dealing all to all would take the square of the bundles in tasks.
_ENTRIES_OF_A_SHARD = 8_000_000


class _Numbering(NamedTuple):
    table: Array
    origins: Array
    """For each term, the bundle that is to spell it."""
    labels: dict[Label, int]


def deal(
    bundles: list[Handle],
    census: Census,
    labels: LabelSet,
    tracks: int,
    seed: int,
    workers: Workers,
    progress: Callable[[float], None],
) -> tuple[list[Shard], CorpusCounts]:
    """Return enough shards for so many `tracks`, and their terms as counts without rows.

    `bundles` is emptied, which frees them.
    """
    keys, origins = census.take_terms()
    numbers = {name: number for number, name in enumerate(labels)}
    numbering = workers.share(_Numbering(hashing.build_table(keys), origins, numbers))
    total, groups = len(bundles), math.ceil(len(bundles) / _BUNDLES_IN_A_GROUP)
    # An even number, so that both tracks of one machine have as much to do.
    each = 2 * math.ceil(max(sum(census.entries) / _ENTRIES_OF_A_SHARD, tracks) / groups / 2)
    jobs = [[(bundles[at], at, numbering) for at in range(g, total, groups)] for g in range(groups)]
    bundles.clear()
    shards, spelt, tick = [], [], counting_to(total, progress)
    for own in drained(jobs):
        task = partial(_deal, shards=each, seed=seed)
        (names,), hands = workers.run(task, drained(own), each, tick)
        by_shard = [(list(pieces),) for pieces in zip(*hands, strict=True)]
        del hands
        shards += [Shard(*kept) for kept in workers.run(_join, drained(by_shard), 2).kept]
        spelt += names
    return shards, _without_rows(keys, spelt, census.words)


def _deal(bundle: CountedBundle, at: int, numbering: _Numbering, shards: int, seed: int) -> Result:
    terms = hashing.find_all(numbering.table, bundle.keys)
    own = np.flatnonzero((terms >= 0) & (numbering.origins[terms] == at))
    spelt = terms[own], Names(bundle.names).take(own), bundle.lengths[own]
    targets, labels = bundle.rows.targets, numbering.labels
    columns = np.array([labels[name] for name in bundle.labels], np.int32)[targets.indices]
    targets = sparse.csr_array(
        (targets.data, columns, targets.indptr), (targets.shape[0], len(labels))
    )
    rows, (ngrams, word_totals) = bundle.rows._replace(targets=targets), bundle.counts
    order = np.random.default_rng([seed, at]).permutation(len(word_totals))
    hands = (np.sort(order[(shard + at) % shards :: shards]) for shard in range(shards))
    kept = [
        (Counts(_renumbered(ngrams, hand, terms), word_totals[hand]), rows.take(hand))
        for hand in hands
    ]
    return Result(([spelt],), kept)


@deferred_kernel(lambda ngrams, *_: 3e-7 * len(ngrams.columns))
def _renumbered(ngrams: Compressed, rows: Array, numbers: Array) -> Compressed:
    """Return some rows with new `numbers` for their columns, and without those that have -1."""
    most = 0
    for row in rows:
        most += int(ngrams.indptr[row + 1] - ngrams.indptr[row])
    indptr = np.zeros(len(rows) + 1, np.uint32)
    columns, values, size = np.empty(most, np.uint32), np.empty(most, np.uint16), 0
    for place, row in enumerate(rows):
        for at in range(ngrams.indptr[row], ngrams.indptr[row + 1]):
            number = numbers[ngrams.columns[at]]
            columns[size], values[size] = max(number, 0), ngrams.values[at]
            size += int(number >= 0)
        indptr[place + 1] = size
    return Compressed(indptr, columns[:size].copy(), values[:size].copy())


def _join(pieces: Sequence[tuple[Counts, Rows]]) -> Result:
    counts, rows = zip(*pieces, strict=True)
    return Result(kept=[Counts.join(counts), Rows.join(rows)])


def _without_rows(
    keys: Array, spelt: Sequence[tuple[Array, Names, Array]], words: int
) -> CorpusCounts:
    numbers, names, lengths = zip(*spelt, strict=True)
    # A term that the table took for another is in no row, so any spelling does for it.
    places = np.zeros(len(keys), np.int64)
    places[np.concatenate(numbers)] = np.arange(sum(map(len, numbers)))
    matrix = sparse.csr_array((0, len(keys)), dtype=np.float32)
    ngrams = TermCounts(
        matrix, keys, Names.join(names).take(places), np.concatenate(lengths)[places]
    )
    none = np.empty(0, np.uint64)
    return CorpusCounts(ngrams, None, Economy.for_corpus(words), np.empty(0, np.int32), none, none)

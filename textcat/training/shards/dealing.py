"""From counted bundles to shards, which share one table of terms and are each a fair sample.

Parts are often sorted by label or by date. A few passes over rows in such an order lose points of
accuracy, even if they are roughly mixed. So every shard gets its share of every bundle.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textcat.data.labels import Label, LabelSet
from textcat.features.terms import hashing
from textcat.features.terms.counting import CorpusCounts, TermCounts
from textcat.features.terms.economy import Economy
from textcat.features.terms.names import Names
from textcat.learners.protocol import Context
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed
from textcat.runtime.workers import Handle, Result, Workers
from textcat.training.progress import counting_to
from textcat.training.shards.bundles import drained
from textcat.training.shards.census import Census
from textcat.training.shards.counting import CountedBundle
from textcat.training.shards.shard import Counts, Rows, Shard

_MIXED_AT_ONCE = 32  # All to all in one round would take the square of the bundles in tasks.
_ENTRIES_OF_A_SHARD = 6_000_000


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
    workers: Workers,
    context: Context,
) -> tuple[list[Shard], CorpusCounts]:
    """Return enough shards for so many `tracks`, and their terms as counts without rows.

    `bundles` is emptied, which frees them.
    """
    keys, origins = census.take_terms()
    numbers = {name: number for number, name in enumerate(labels)}
    numbering = workers.share(_Numbering(hashing.build_table(keys), origins, numbers))
    wanted = max(sum(census.entries) / _ENTRIES_OF_A_SHARD, tracks)
    rounds = max(1, math.ceil(math.log(len(bundles), _MIXED_AT_ONCE) - 1e-9))
    # A pile's shards are each a fair sample of the same rows, and all piles have as many.
    piles: list[list[Any]] = [[(bundle, numbering)] for bundle in drained(bundles)]
    spelt: list[tuple[Array, Names, Array]] = []
    for done in range(rounds):
        groups, height = math.ceil(len(piles) / _MIXED_AT_ONCE), len(piles[0])
        # An even number, so that both tracks of one machine have as much to do.
        hands = 2 * math.ceil(wanted / groups / height / 2)
        task = partial(_deal_shard if done else _deal_bundle, hands, [context.seed, done])
        jobs = [(at, *shard) for at, shard in enumerate(chain.from_iterable(drained(piles)))]
        tick = counting_to(len(jobs), context.between(done / rounds, (done + 1) / rounds).progress)
        told, dealt = workers.run(task, drained(jobs), hands, tick)
        spelt += told[0] if told else []
        piles = _gathered(dealt, groups, height, workers)
    return piles[0], _without_rows(keys, spelt, census.words)


def _gathered(
    dealt: list[list[Handle]], groups: int, height: int, workers: Workers
) -> list[list[Shard]]:
    """Return a pile for each of so many `groups` of the piles whose shards were `dealt`."""
    hands = len(dealt[0])
    jobs = [
        ([own[hand] for own in dealt[group * height + level :: groups * height]],)
        for group, level, hand in product(range(groups), range(height), range(hands))
    ]
    dealt.clear()
    shards = [Shard(*kept) for kept in workers.run(_join, drained(jobs), 2).kept]
    return [shards[at : at + height * hands] for at in range(0, len(shards), height * hands)]


def _deal_bundle(
    hands: int, seed: list[int], at: int, bundle: CountedBundle, numbering: _Numbering
) -> Result:
    terms = hashing.find_all(numbering.table, bundle.keys)
    own = np.flatnonzero((terms >= 0) & (numbering.origins[terms] == at))
    spelt = terms[own], Names(bundle.names).take(own), bundle.lengths[own]
    (indptr, columns, values), word_totals = bundle.counts
    columns = terms[columns]
    kept = np.flatnonzero(columns >= 0)
    ngrams = (
        kept.searchsorted(indptr).astype(np.uint32),
        columns[kept].view(np.uint32),
        values[kept],
    )
    targets, labels = bundle.rows.targets, numbering.labels
    numbers = np.array([labels[name] for name in bundle.labels], np.int32)
    arrays = targets.data, numbers[targets.indices], targets.indptr
    rows = bundle.rows._replace(targets=sparse.csr_array(arrays, (len(word_totals), len(labels))))
    counts = Counts(Compressed(*ngrams), word_totals)
    return _deal_shard(hands, seed, at, counts, rows)._replace(told=([spelt],))


def _deal_shard(hands: int, seed: list[int], at: int, counts: Counts, rows: Rows) -> Result:
    order = np.random.default_rng([*seed, at]).permutation(len(rows.weights))
    chosen = (np.sort(order[(hand + at) % hands :: hands]) for hand in range(hands))
    return Result(kept=[(counts.take(own), rows.take(own)) for own in chosen])


def _join(hands: Sequence[tuple[Counts, Rows]]) -> Result:
    counts, rows = zip(*hands, strict=True)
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

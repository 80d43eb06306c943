"""From counted bundles to shards, which share one table of terms and are each a fair sample.

Parts are often sorted by label or by date. A few passes over rows in such an order lose points of
accuracy, even if they are roughly mixed. So every shard gets its share of every bundle.
"""

import math
from collections.abc import Iterable, Sequence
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
from textcat.runtime.workers import Handle, TaskOutput, Workers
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
    """For each term, the bundle that its spelling is taken from."""
    labels: dict[Label, int]


def shuffle(
    bundles: Iterable[Handle],
    census: Census,
    labels: LabelSet,
    tracks: int,
    workers: Workers,
    context: Context,
) -> tuple[list[Shard], CorpusCounts, Array]:
    """Return enough shards for so many `tracks`, their terms, and about how many texts have each.

    The terms are counts without rows.
    """
    keys, found_in, origins = census.commonest_terms()
    numbers = {name: number for number, name in enumerate(labels)}
    numbering = workers.share(_Numbering(hashing.build_table(keys), origins, numbers))
    wanted = max(sum(census.entries) / _ENTRIES_OF_A_SHARD, tracks)
    # The shards of a group are each a fair sample of the same rows. All groups have as many.
    groups: list[list[Any]] = [[(bundle, numbering)] for bundle in bundles]
    rounds = max(1, math.ceil(math.log(len(groups), _MIXED_AT_ONCE) - 1e-9))
    spellings: list[tuple[Array, Names, Array]] = []
    for done in range(rounds):
        merged, shards_each = math.ceil(len(groups) / _MIXED_AT_ONCE), len(groups[0])
        # An even number, so that both tracks of one machine have as much to do.
        pieces = 2 * math.ceil(wanted / merged / shards_each / 2)
        task = partial(_cut_shard if done else _cut_bundle, pieces, [context.seed, done])
        calls = [(at, *shard) for at, shard in enumerate(chain.from_iterable(drained(groups)))]
        tick = counting_to(len(calls), context.between(done / rounds, (done + 1) / rounds).progress)
        returned, cut = workers.run(task, drained(calls), pieces, tick)
        spellings += returned[0] if returned else []
        groups = _regrouped(cut, merged, shards_each, workers)
    return groups[0], _without_rows(keys, spellings, census.words), found_in


def _regrouped(
    cut: list[list[Handle]], groups: int, shards_each: int, workers: Workers
) -> list[list[Shard]]:
    """Join the pieces that were `cut` from the shards of earlier groups, which had `shards_each`.

    A new shard has one piece from each of the earlier groups that make up its own.
    """
    pieces, size = len(cut[0]), len(cut[0]) * shards_each
    calls = [
        ([own[piece] for own in cut[group * shards_each + shard :: groups * shards_each]],)
        for group, shard, piece in product(range(groups), range(shards_each), range(pieces))
    ]
    cut.clear()  # Each piece is then freed once it is joined.
    shards = [Shard(*stored) for stored in workers.run(_join, drained(calls), 2).stored]
    return [shards[at : at + size] for at in range(0, len(shards), size)]


def _cut_bundle(
    pieces: int, seed: list[int], at: int, bundle: CountedBundle, numbering: _Numbering
) -> TaskOutput:
    """Give a bundle's terms and labels their common numbers, and cut it like a shard."""
    terms = hashing.find_all(numbering.table, bundle.keys)
    own = np.flatnonzero((terms >= 0) & (numbering.origins[terms] == at))
    spellings = terms[own], Names(bundle.names).take(own), bundle.lengths[own]
    (indptr, columns, values), word_totals = bundle.counts
    columns = terms[columns]
    known = np.flatnonzero(columns >= 0)
    indptr, columns = known.searchsorted(indptr).astype(np.uint32), columns[known].view(np.uint32)
    counts = Counts(Compressed(indptr, columns, values[known]), word_totals)
    targets, labels = bundle.rows.targets, numbering.labels
    numbers = np.array([labels[name] for name in bundle.labels], np.int32)
    arrays = targets.data, numbers[targets.indices], targets.indptr
    rows = bundle.rows._replace(targets=sparse.csr_array(arrays, (len(word_totals), len(labels))))
    return _cut_shard(pieces, seed, at, counts, rows)._replace(returned=([spellings],))


def _cut_shard(pieces: int, seed: list[int], at: int, counts: Counts, rows: Rows) -> TaskOutput:
    order = np.random.default_rng([*seed, at]).permutation(len(rows.weights))
    chosen = (np.sort(order[(piece + at) % pieces :: pieces]) for piece in range(pieces))
    return TaskOutput(stored=[(counts.take(own), rows.take(own)) for own in chosen])


def _join(pieces: Sequence[tuple[Counts, Rows]]) -> TaskOutput:
    counts, rows = zip(*pieces, strict=True)
    return TaskOutput(stored=[Counts.join(counts), Rows.join(rows)])


def _without_rows(
    keys: Array, spellings: Sequence[tuple[Array, Names, Array]], words: int
) -> CorpusCounts:
    numbers, names, lengths = zip(*spellings, strict=True)
    # A term that the table took for another is in no row, so any spelling does for it.
    places = np.zeros(len(keys), np.int64)
    places[np.concatenate(numbers)] = np.arange(sum(map(len, numbers)))
    matrix = sparse.csr_array((0, len(keys)), dtype=np.float32)
    ngrams = TermCounts(
        matrix, keys, Names.join(names).take(places), np.concatenate(lengths)[places]
    )
    none = np.empty(0, np.uint64)
    return CorpusCounts(ngrams, None, Economy.for_corpus(words), np.empty(0, np.int32), none, none)

"""A label tree from shards. The root needs every row, so it is fitted by passes over them.

A branch needs only the rows with a label below it, so those go to one worker, which fits it whole.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.features.strongest import strongest
from textcat.features.terms.weigher import Weigher
from textcat.learners import label_tree
from textcat.learners.label_tree import TERMS_OF_A_TEXT, Machines, TreeShape
from textcat.learners.protocol import Context, Fit
from textcat.options.methods.machines import LabelTreeOptions
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, to_csr
from textcat.runtime.workers import TaskOutput
from textcat.solvers.dual_steps import SQUARED_HINGE
from textcat.training.class_weights import boosted
from textcat.training.progress import counting_to
from textcat.training.shards.bundles import drained
from textcat.training.shards.descent import HoldOuts, Problem, ShardedRows
from textcat.training.shards.holding_out import HoldOut, training_rows
from textcat.training.shards.shard import Counts, Rows, Shard, in_batches

_MOST_BOUGHS = 64


class _Documents(NamedTuple):
    """A shard's rows as a tree sees them: their strongest terms, already weighted."""

    matrix: Compressed
    terms: int

    def features(self, _: Weigher, rows: Array) -> Features:
        return Features.of(to_csr(self.matrix, self.terms)[rows])


def fit_tree(
    rows: ShardedRows, labels: int, hold_outs: HoldOuts, options: LabelTreeOptions, context: Context
) -> list[Fit]:
    calls = [(*shard, rows.weigher) for shard in rows.shards]
    tick = counting_to(len(calls), context.between(0, 0.2).progress)
    (sums,), stored = rows.workers.run(partial(_cut, hold_outs[0]), calls, 1, tick)
    pairs = zip(stored, rows.shards, strict=True)
    rows = replace(rows, shards=[Shard(documents, shard.rows) for (documents,), shard in pairs])
    each_alone = sparse.eye_array(labels, dtype=np.float32, format="csr")
    profiles = label_tree.profiles(sums, each_alone, context.threads)
    shape = TreeShape.of(profiles, context.between(0.2, 0.2))
    roots = _fit_root(rows, shape, hold_outs, options.l2_penalty, context.between(0.25, 0.6))
    branches = _fit_branches(rows, shape, hold_outs, options.l2_penalty, context.between(0.6, 1))
    return [
        label_tree.assembled(shape, [root, *(own[at] for own in branches)], rows.terms, options)
        for at, root in enumerate(roots)
    ]


def _cut(hold_out: HoldOut | None, counts: Counts, rows: Rows, weigher: Weigher) -> TaskOutput:
    """Keep the shard's documents, and return the strongest terms of each label among them."""
    batches = in_batches(training_rows(rows, None)) or [np.arange(0)]
    parts = [strongest(counts.features(weigher, batch), TERMS_OF_A_TEXT) for batch in batches]
    documents, chosen = sparse.vstack(parts, format="csr"), training_rows(rows, hold_out)
    members = rows.targets[chosen].T.tocsr()
    sizes = sparse.diags_array(members.sum(axis=1))
    sums = sizes @ label_tree.profiles(documents[chosen], members, 1)
    return TaskOutput((sums,), [_Documents(Compressed.of(documents), documents.shape[1])])


def _fit_root(
    rows: ShardedRows, shape: TreeShape, hold_outs: HoldOuts, penalty: float, context: Context
) -> list[Machines]:
    problem = Problem(SQUARED_HINGE, penalty, _below(shape.order, shape.nodes[0]))
    terms = np.arange(rows.terms, dtype=np.uint32)
    blocks = rows.solve_in_blocks(
        problem,
        hold_outs,
        context,
        lambda solution, first: Machines.of_block(solution, terms, first),
    )
    return list(map(Machines.of_blocks, blocks))


def _fit_branches(
    rows: ShardedRows, shape: TreeShape, hold_outs: HoldOuts, penalty: float, context: Context
) -> list[list[Machines]]:
    """Return, for each node after the root, its machines under each hold-out."""
    root, workers = shape.nodes[0], rows.workers
    if len(shape.nodes) == 1:
        return []
    # A bough is some neighbouring branches, which make one task.
    count = min(len(root) - 1, _MOST_BOUGHS, max(len(rows.shards), 4 * rows.tracks))
    ends = root[np.linspace(0, len(root) - 1, count + 1).astype(int)]
    boughs, shared = workers.share(_below(shape.order, ends)), workers.share(shape)
    cut = workers.run(
        partial(_by_bough, hold_outs), [(*shard, boughs) for shard in rows.shards], count
    ).stored
    calls = [
        (int(start), int(end), list(pieces), shared, rows.factors)
        for (start, end), pieces in zip(pairwise(ends), zip(*cut, strict=True), strict=True)
    ]
    del cut
    task, tick = partial(_fit_bough, penalty, rows.seed), counting_to(count, context.progress)
    (found,) = workers.run(task, drained(calls), 0, tick).returned
    return [machines for _, machines in sorted(found, key=lambda pair: pair[0])]


def _below(order: Array, bounds: Array) -> Sparse:
    """Return labels × runs: in which run of `order`, between `bounds`, each label lies."""
    runs = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    return sparse.csr_array((np.ones(len(order), np.float32), (order, runs)))


def _by_bough(hold_outs: HoldOuts, documents: _Documents, rows: Rows, boughs: Sparse) -> TaskOutput:
    numbers = np.arange(len(rows.weights))
    is_trained_on = np.column_stack([np.isin(numbers, training_rows(rows, s)) for s in hold_outs])
    members, matrix = (rows.targets @ boughs).tocsc(), to_csr(documents.matrix, documents.terms)
    cut = np.split(members.indices, members.indptr[1:-1])
    return TaskOutput(stored=[(matrix[own], rows.take(own), is_trained_on[own]) for own in cut])


def _fit_bough(
    penalty: float,
    seed: int,
    start: int,
    end: int,
    pieces: Sequence[tuple[Sparse, Rows, Array]],
    shape: TreeShape,
    factors: Array,
) -> TaskOutput:
    matrices, parts, masks = zip(*pieces, strict=True)
    documents, rows = sparse.vstack(matrices, format="csr"), Rows.join(parts)
    costs = boosted(rows.weights, rows.targets, factors) / (2 * penalty)
    members = [
        sparse.csr_array((sparse.diags_array(mask, dtype=np.float32) @ rows.targets).T)[shape.order]
        for mask in np.concatenate(masks).T
    ]
    context, nodes = Context(seed), len(shape.nodes)
    found = [
        (
            at,
            [label_tree.fit_node(documents, own, costs, bounds, context, nodes) for own in members],
        )
        for at, bounds in enumerate(shape.nodes)
        if at and start <= bounds[0] < end
    ]
    return TaskOutput((found,))

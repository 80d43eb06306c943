"""Dual coordinate descent over shards, so that only weights travel.

The shards are shared out among a few *tracks*. In a pass, each track descends through its own
shards from the same weights, as if each of its rows stood for one in every track. The tracks'
weights are then averaged. That is CoCoA+ (Ma et al. 2015), whose optimum is that of
`solvers/dual_descent`. A shard's α stays with it, and is stored times the number of tracks.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from textcat.features.matrix import Features
from textcat.learners.linear import COUPLED, block_width, require_memory_for_block
from textcat.learners.protocol import Context
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed
from textcat.runtime.lanes import new_table
from textcat.runtime.workers import Handle, TaskOutput, Workers
from textcat.solvers.dual_descent import Epochs, Solution, descend, step_of
from textcat.training.class_weights import boosted
from textcat.training.shards.holding_out import HoldOut, training_rows
from textcat.training.shards.shard import Rows, Shard, in_batches

_BEFORE_THE_LAST = 0.85  # of the passes
_COPIES_OF_WEIGHTS = 7  # the solutions', and those that two tracks start from and make

Block = TypeVar("Block")
HoldOuts = Sequence[HoldOut | None]
"""Which rows each of some fits, one after the other, does without. None is for all rows."""


class Problem(NamedTuple):
    loss: int
    penalty: float
    columns: Sparse
    """labels × machines: which labels each machine is to accept."""


class _Weights(NamedTuple):
    table: Array
    intercept: Array
    squares: float


@dataclass(frozen=True)
class ShardedRows:
    """Shards, and all that a learner needs to know of them."""

    shards: Sequence[Shard]
    weigher: Handle
    """What a shard's counts need to give their `features`."""
    terms: int
    factors: Handle
    """For each label, how much more its rows count."""
    tracks: int
    seed: int
    workers: Workers

    def solve_in_blocks(
        self,
        problem: Problem,
        hold_outs: HoldOuts,
        context: Context,
        compact: Callable[[Solution, int], Block],
    ) -> list[Sequence[Block]]:
        """Return each hold-out's blocks of machines. `compact` also gets a block's first one."""
        machines = problem.columns.shape[1]
        width = block_width(self.terms, machines, problem.loss in COUPLED)
        require_memory_for_block(self.terms, width, _COPIES_OF_WEIGHTS * self.terms)
        blocks = []
        for first in range(0, machines, width):
            own = problem._replace(columns=problem.columns[:, first : first + width])
            span = context.between(first / machines, min(1, (first + width) / machines))
            blocks.append(
                [compact(each, first) for each in self._solve(own, hold_outs, span.progress)]
            )
        return list(zip(*blocks, strict=True))

    def _solve(
        self,
        problem: Problem,
        hold_outs: HoldOuts,
        progress: Callable[[float], None],
    ) -> Iterator[Solution]:
        """Yield a solution for the training rows of each hold-out, going on from the last."""
        norms, documents, total = self._squared_norms
        width = problem.columns.shape[1]
        epochs = Epochs(problem.loss, width, documents, total / documents)
        table, alphas = new_table(self.terms, width, np.float32), [None] * len(norms)
        shared = self.workers.share(problem)
        for hold_out in hold_outs:
            begun = epochs.count
            while epochs.count == begun or not epochs.are_enough:
                task = partial(_descend, hold_out, self.tracks, epochs.constant, self.seed)
                tick = partial(progress, epochs.share_done * _BEFORE_THE_LAST)
                start = _Weights(table, epochs.intercept, 0.0)
                table, epochs.intercept, squares = self._pass(
                    partial(task, epochs.count), shared, start, alphas, tick
                )
                epochs.end(squares)
            yield epochs.solution(table)

    def _pass(
        self,
        task: Callable[..., TaskOutput],
        problem: Handle,
        start: _Weights,
        alphas: list[Handle],
        tick: Callable[[], None],
    ) -> _Weights:
        """Return the tracks' mean after one pass, and replace each shard's `alphas`."""
        states, norms = [self.workers.share(start)] * self.tracks, self._squared_norms[0]
        common = problem, self.weigher, self.factors
        for first in range(0, len(self.shards), self.tracks):
            numbers = range(first, min(first + self.tracks, len(self.shards)))
            calls = [
                (at, *self.shards[at], norms[at], alphas[at], states[at - first], *common)
                for at in numbers
            ]
            for at, stored in zip(
                numbers, self.workers.run(task, calls, 2, tick).stored, strict=True
            ):
                states[at - first], alphas[at] = stored
        table, intercept, squares = self.workers.run(_returned, zip(states)).returned
        table /= self.tracks
        return _Weights(table, intercept / self.tracks, squares)

    @cached_property
    def _squared_norms(self) -> tuple[list[Handle], int, float]:
        """Each shard's squared row norms, the number of rows, and the norms' sum."""
        calls = [(*shard, self.weigher) for shard in self.shards]
        (documents, total), stored = self.workers.run(_squared_norms, calls, 1)
        return [norms for (norms,) in stored], documents, total


def _squared_norms(counts: Any, rows: Rows, weigher: Any) -> TaskOutput:
    batches = in_batches(training_rows(rows, None))
    norms = np.concatenate([[], *(counts.features(weigher, b).squared_norms() for b in batches)])
    return TaskOutput((len(norms), norms.sum()), [norms])


def _descend(
    hold_out: HoldOut | None,
    tracks: int,
    constant: float,
    seed: int,
    epoch: int,
    shard: int,
    counts: Any,
    rows: Rows,
    squared_norms: Array,
    alphas: Array | None,
    start: _Weights,
    problem: Problem,
    weigher: Any,
    factors: Array,
) -> TaskOutput:
    table, intercept, squares = start.table.copy(), start.intercept.copy(), start.squares
    shape = len(squared_norms), len(intercept)
    alphas = np.zeros(shape, np.float32) if alphas is None else alphas.copy()
    costs = boosted(rows.weights, rows.targets, factors) * tracks / (2 * problem.penalty)
    targets = (rows.targets @ problem.columns).astype(np.float32)
    order = np.random.default_rng([seed, epoch, shard]).permutation(training_rows(rows, hold_out))
    for batch in in_batches(order):
        features: Features = counts.features(weigher, batch)
        own, curvatures = alphas[batch], squared_norms[batch] + constant
        given = features.rows, Compressed.of(targets[batch]), costs[batch], curvatures, constant
        squares += descend(
            *given, step_of(problem.loss), np.arange(len(batch)), table, intercept, own
        )
        alphas[batch] = own
    return TaskOutput(stored=[_Weights(table, intercept, squares), alphas])


def _returned(weights: _Weights) -> TaskOutput:
    return TaskOutput(tuple(weights))

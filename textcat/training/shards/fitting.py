"""The learners that can work from shards: by passes over them, or from their sums.

Each returns a fit for each of some `HoldOuts`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from textcat.data.labels import LabelSet
from textcat.features.terms.weigher import Weigher
from textcat.learners import linear, naive_bayes, rocchio
from textcat.learners.protocol import Context, Fit, LabelSums, Targets
from textcat.options.methods.densities import NaiveBayesOptions
from textcat.options.methods.logistic import LogisticOptions
from textcat.options.methods.machines import LabelTreeOptions, SvmOptions
from textcat.options.methods.prototypes import RocchioOptions
from textcat.options.methods.regression import LeastSquaresOptions
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.workers import TaskOutput
from textcat.solvers.dual_steps import RIVAL_HINGE, SIGMOID, SOFTMAX, SQUARED, SQUARED_HINGE
from textcat.training.borrowing import with_parents
from textcat.training.class_weights import boosted
from textcat.training.progress import counting_to
from textcat.training.shards.descent import HoldOuts, Problem, ShardedRows
from textcat.training.shards.holding_out import HoldOut, training_rows
from textcat.training.shards.shard import Counts, Rows
from textcat.training.shards.tree import fit_tree


def fit(
    rows: ShardedRows, labels: LabelSet, hold_outs: HoldOuts, options: Options, context: Context
) -> list[Fit]:
    if isinstance(options.learner, LabelTreeOptions):
        return fit_tree(rows, len(labels), hold_outs, options.learner, context)
    learnt: dict[tuple[object, ...], list[Fit]] = {}
    depth = labels.taxonomy.paths.shape[1] if labels.taxonomy else 1

    def learn(at: int, targets: Targets) -> Fit:
        """Fit the labels or one level of their parents, once for all hold-outs."""
        if (key := (targets.labels is labels, *targets.labels)) not in learnt:
            span = context.between(len(learnt) / depth, (len(learnt) + 1) / depth)
            learnt[key] = _learn(rows, targets.matrix, targets.labels, hold_outs, options, span)
        return learnt[key][at]

    # With a row for each label, the targets of a level say which labels lie below each parent.
    leaves = Targets(sparse.eye_array(len(labels), format="csr"), np.ones(len(labels)), (), labels)
    calibrated = options.training.calibrate
    return [
        with_parents(learn(at, leaves), leaves, partial(learn, at), calibrated=calibrated)
        for at in range(len(hold_outs))
    ]


def _learn(
    rows: ShardedRows,
    columns: Sparse,
    labels: LabelSet,
    hold_outs: HoldOuts,
    options: Options,
    context: Context,
) -> list[Fit]:
    match learner := options.learner:
        case SvmOptions():
            loss = RIVAL_HINGE if learner.multiclass == "kesler" else SQUARED_HINGE
        case LogisticOptions():
            loss = SIGMOID if labels.multi_label else SOFTMAX
        case LeastSquaresOptions():
            loss = SQUARED
        case NaiveBayesOptions():
            sums = _sums(rows, columns, hold_outs, context.progress)
            return [naive_bayes.from_sums(each, labels, learner, np.float32) for each in sums]
        case RocchioOptions():
            sums = _sums(rows, columns, hold_outs, context.progress)
            vectors = [each.vectors.astype(np.float32) for each in sums]
            return [rocchio.from_sums(each, options.features.norm == "l2") for each in vectors]
        case _:
            raise NotImplementedError(f"{learner.method} says that it fits in shards.")
    problem = Problem(loss, float(learner.l2_penalty), columns)
    blocks = rows.solve_in_blocks(
        problem, hold_outs, context, lambda solution, _: linear.as_block(solution, len(labels))
    )
    return [linear.on_the_scale_of(loss, linear.joined(own, linear.MORE_PENALTY)) for own in blocks]


def _sums(
    rows: ShardedRows, columns: Sparse, hold_outs: HoldOuts, progress: Callable[[float], None]
) -> list[LabelSums]:
    shared = rows.weigher, rows.factors, rows.workers.share(columns)
    calls = [(*shard, *shared) for shard in rows.shards]
    tick = counting_to(len(hold_outs) * len(calls), progress)
    return [
        LabelSums(*rows.workers.run(partial(_sum, s), calls, 0, tick).returned) for s in hold_outs
    ]


def _sum(
    hold_out: HoldOut | None,
    counts: Counts,
    rows: Rows,
    weigher: Weigher,
    factors: Array,
    columns: Sparse,
) -> TaskOutput:
    chosen = training_rows(rows, hold_out)
    matrix = sparse.csr_array(rows.targets[chosen] @ columns > 0, dtype=np.float32)
    targets = Targets(matrix, boosted(rows.weights, rows.targets, factors)[chosen], ())
    return TaskOutput(tuple(LabelSums.of(counts.features(weigher, chosen), targets)))

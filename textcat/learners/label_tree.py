"""A tree of support vector machines: the default for a large corpus with thousands of labels.

Similar labels are clustered into a balanced tree. Each node learns to tell its children apart, from
only the documents that have a label below it. So the cost grows with the tree's depth, not with the
labels: O(non-zeros × depth × a document's labels) a pass. Prabhu et al. 2018 (Parabel).
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features, unit_rows
from textcat.features.strongest import strongest
from textcat.learners.linear import MORE_PENALTY
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.machines import LabelTreeOptions
from textcat.predictors.label_tree import MOST_CHILDREN, LabelTree, Nodes
from textcat.runtime.arrays import LANES, Array, Sparse, frozen
from textcat.runtime.kernels import kernel
from textcat.runtime.memory import require_memory
from textcat.runtime.threads import map_in_threads
from textcat.solvers.bisection import bisect
from textcat.solvers.dual_descent import Solution, solve
from textcat.solvers.dual_steps import SQUARED_HINGE

# Chosen on held-out training rows.
_MOST_LEAVES = 140
_MOST_SPLITS = 8  # between two levels, so that a node has up to 256 children
TERMS_OF_A_TEXT = 100  # More are slower, and less accurate.
_TERMS_OF_A_LABEL = 128  # by which it is clustered
_NEGLIGIBLE = 0.08  # a weight's size

_DENSE_WEIGHTS = 32_000_000  # of a block
_CLUSTERING_SHARE = 0.1  # of the time


class Machines(NamedTuple):
    """One node's weights for its children, ordered by term."""

    terms: Array
    children: Array
    values: Array
    scales: Array
    intercept: Array
    epochs: int = 0
    converged: bool = True

    @classmethod
    def join(cls, parts: Sequence["Machines"]) -> "Machines":
        *arrays, epochs, converged = zip(*parts, strict=True)
        terms, children, values, scales, intercept = map(np.concatenate, arrays)
        return cls(terms, children, values, scales, intercept, max(epochs), all(converged))

    @classmethod
    def of_block(cls, solution: Solution, terms: Array, first: int) -> "Machines":
        """Return those of the children from `first` on. `terms` are the solution's rows."""
        kept, children, values, scales = _pruned(solution.weights, terms, _NEGLIGIBLE)
        return cls(kept, children + first, values, scales, *solution[1:])

    @classmethod
    def of_blocks(cls, blocks: Sequence["Machines"]) -> "Machines":
        whole = cls.join(blocks)
        order = np.argsort(whole.terms, kind="stable")
        return whole._replace(
            terms=whole.terms[order], children=whole.children[order], values=whole.values[order]
        )

    @classmethod
    def refusing(cls, children: int) -> "Machines":
        terms, owners, values = (np.empty(0, kind) for kind in (np.uint32, np.uint8, np.int8))
        return cls(terms, owners, values, np.zeros(children), np.full(children, -1.0))


class TreeShape(NamedTuple):
    order: Array
    """The labels from left to right."""
    nodes: list[Array]
    """Level by level from the root, the bounds of each node's children within `order`."""

    @classmethod
    def of(cls, profiles: Sparse, context: Context) -> "TreeShape":
        labels, seed = profiles.shape[0], context.seed
        splits = max(0, math.ceil(math.log2(labels / _MOST_LEAVES)))
        groups = bisect(profiles, splits, seed, context.threads, lambda: context.progress(0))
        bounds = np.cumsum([0, *map(len, groups)])
        depths = np.linspace(0, splits, math.ceil(splits / _MOST_SPLITS) + 1).round().astype(int)
        levels = [*(bounds[:: 2 ** (splits - depth)] for depth in depths), np.arange(labels + 1)]
        nodes = [
            below[below.searchsorted(start) : below.searchsorted(end) + 1]
            for above, below in pairwise(levels)
            for start, end in pairwise(above)
        ]
        return cls(np.concatenate(groups), nodes)


def fit(features: Features, targets: Targets, options: LabelTreeOptions, context: Context) -> Fit:
    _require_room(features, targets, context.threads)
    documents = strongest(features, TERMS_OF_A_TEXT, context.threads)
    members = targets.matrix.T.tocsr().astype(np.float32)
    shape = TreeShape.of(profiles(documents, members, context.threads), context)
    members, costs = members[shape.order], targets.weights / (2 * options.l2_penalty)
    nodes = shape.nodes
    sizes = np.cumsum([members.indptr[node[-1]] - members.indptr[node[0]] for node in nodes])
    done = 0.0

    def fit_one(bounds: Array) -> Machines:
        ticking = replace(context, progress=lambda _: context.progress(done))
        return fit_node(documents, members, costs, bounds, ticking, len(nodes))

    machines = []
    fitted = map_in_threads(fit_one, nodes, context.threads, ahead=len(nodes))
    for size, result in zip(sizes, fitted, strict=True):
        machines.append(result)
        done = _CLUSTERING_SHARE + (1 - _CLUSTERING_SHARE) * size / sizes[-1]
    return assembled(shape, machines, features.shape[1], options)


def assembled(
    shape: TreeShape, machines: Sequence[Machines], terms: int, options: LabelTreeOptions
) -> Fit:
    """Return the fit of a tree, given the `machines` of each of its nodes."""
    whole = Machines.join(machines)
    arrays = (
        np.cumsum([1, *(len(node) - 1 for node in shape.nodes)], dtype=np.uint32),
        shape.order.astype(np.uint32),
        np.cumsum([0, *(len(each.terms) for each in machines)], dtype=np.uint32),
        whole.terms,
        whole.children,
        whole.values,
        np.append(0, whole.scales).astype(np.float32),
        np.append(0, whole.intercept).astype(np.float32),
    )
    tree = LabelTree(Nodes(*map(frozen, arrays)), terms, options.beam, TERMS_OF_A_TEXT)
    return Fit(tree, boundary=math.log(0.5)).after_passes(
        whole.epochs, whole.converged, MORE_PENALTY
    )


def fit_node(
    documents: Sparse, members: Sparse, costs: Array, bounds: Array, context: Context, nodes: int
) -> Machines:
    """Fit one of so many `nodes`, a block of its children at a time.

    `members` is labels × documents, with the labels in the tree's order.
    """
    rows, below = _below(members, bounds)
    if not len(rows):  # These labels are only in the rows that are held out.
        return Machines.refusing(below.shape[1])
    (features, terms), costs = _compacted(documents[rows]), costs[rows]
    width = max(1, _DENSE_WEIGHTS // max(1, len(terms)) // LANES) * LANES

    def fit_block(first: int) -> Machines:
        block, seed, progress = below[:, first : first + width], context.seed, context.progress
        solution = solve(
            features, block, costs, SQUARED_HINGE, seed=seed, progress=progress, problems=nodes
        )
        return Machines.of_block(solution, terms, first)

    return Machines.of_blocks([fit_block(first) for first in range(0, below.shape[1], width)])


def _require_room(features: Features, targets: Targets, threads: int) -> None:
    (documents, terms), labels = features.shape, targets.matrix.shape[1]
    terms_each = min(TERMS_OF_A_TEXT, (features.direct.nnz + 12 * features.words.nnz) / documents)
    each = terms_each + terms - features.direct.shape[1]  # with any dense columns
    table = 4 * min(labels * terms, _DENSE_WEIGHTS) + 4 * min(labels, MOST_CHILDREN) * documents
    require_memory(
        each * (24 * documents + 24 * targets.matrix.nnz) + threads * table,
        f"A tree of {labels:,} labels on {documents:,} texts",
        "Use a sample of the texts, or merge the rarest labels.",
    )


def profiles(documents: Sparse, members: Sparse, threads: int) -> Sparse:
    """Return labels × terms: the strongest terms of each label's documents, at length 1."""
    sums = Features(
        sparse.csr_array((members.shape[0], documents.shape[1]), dtype=np.float32),
        members,
        documents,
    )
    return unit_rows(strongest(sums, _TERMS_OF_A_LABEL, threads))


def _compacted(documents: Sparse) -> tuple[Features, Array]:
    """Return the documents with only the columns that they use, and those columns' numbers."""
    is_used, places = np.zeros(documents.shape[1], bool), np.empty(documents.shape[1], np.int32)
    is_used[documents.indices] = True
    used = np.flatnonzero(is_used).astype(np.uint32)
    places[used] = np.arange(len(used))
    arrays = documents.data, places.take(documents.indices), documents.indptr
    return Features.of(sparse.csr_array(arrays, (documents.shape[0], len(used)))), used


def _below(members: Sparse, bounds: Array) -> tuple[Array, Sparse]:
    """Return the documents with a label below a node, and which children they have."""
    ends = members.indptr[bounds]
    owners = members.indices[ends[0] : ends[-1]]
    # The root also learns from the documents that have no label.
    is_root = bounds[-1] - bounds[0] == members.shape[0]
    rows = np.arange(members.shape[1]) if is_root else np.unique(owners)
    places = rows.searchsorted(owners)
    children = np.repeat(np.arange(len(bounds) - 1), np.diff(ends))
    shape = len(rows), len(bounds) - 1
    return rows, sparse.csr_array((np.ones(len(places), np.float32), (places, children)), shape)


@kernel
def _pruned(weights: Array, terms: Array, negligible: float) -> tuple[Array, Array, Array, Array]:
    """Return the weights that matter, in one byte each: terms, children, values and scales."""
    largest, size = np.full(weights.shape[1], 1e-30, np.float32), 0
    for row in range(len(weights)):
        for child in range(len(largest)):
            largest[child] = max(largest[child], abs(weights[row, child]))
            size += abs(weights[row, child]) > negligible
    kept, children = np.empty(size, np.uint32), np.empty(size, np.uint8)
    values, size = np.empty(size, np.int8), 0
    for row in range(len(weights)):
        for child in range(len(largest)):
            if abs(weights[row, child]) > negligible:
                kept[size], children[size] = terms[row], child
                values[size] = np.rint(127 * weights[row, child] / largest[child])
                size += 1
    return kept, children, values, largest / np.float32(127)

"""A tree of support vector machines, for thousands of labels. It is the default past 1,000.

Similar labels are clustered into a balanced tree. Each node learns to tell its children apart, from
only the documents that have a label below it. So the cost grows with the tree's depth, not with the
labels: O(non-zeros × depth × a document's labels) a pass. Prabhu et al. 2018 (Parabel).
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.machines import LabelTreeOptions
from textcat.predictors.label_tree import LabelTree, Nodes
from textcat.runtime.arrays import Array, Sparse, frozen
from textcat.runtime.compressed import Compressed, room_for, to_csr
from textcat.runtime.kernels import kernel
from textcat.runtime.threads import map_in_threads
from textcat.solvers.bisection import bisect
from textcat.solvers.dual_descent import solve
from textcat.solvers.dual_steps import SQUARED_HINGE

# Chosen on held-out training rows.
_MOST_LEAVES = 140
_MOST_SPLITS = 4  # between two levels
_TERMS_OF_A_LABEL = 128  # by which it is clustered
_NEGLIGIBLE = 0.08
_CLUSTERING_SHARE = 0.1  # of the time


class _Machines(NamedTuple):
    """One node's weights for its children, ordered by term."""

    terms: Array
    children: Array
    values: Array
    scales: Array
    intercept: Array

    @classmethod
    def refusing(cls, children: int) -> "_Machines":
        terms, owners, values = (np.empty(0, kind) for kind in (np.uint32, np.uint8, np.int8))
        return cls(terms, owners, values, np.zeros(children), np.full(children, -1.0))


def fit(features: Features, targets: Targets, options: LabelTreeOptions, context: Context) -> Fit:
    members = targets.matrix.T.tocsr()
    order, levels = _shape(_profiles(features, members), context)
    members, costs = members[order], targets.weights / (2 * options.l2_penalty)
    # Each node is the bounds of its children, which are runs of the labels in `order`.
    nodes = [
        below[below.searchsorted(start) : below.searchsorted(end) + 1]
        for above, below in pairwise(levels)
        for start, end in pairwise(above)
    ]
    sizes = np.cumsum([members.indptr[node[-1]] - members.indptr[node[0]] for node in nodes])
    done, all_terms = 0.0, np.arange(features.shape[1], dtype=np.uint32)

    def fit_node(bounds: Array) -> tuple[_Machines, int, bool]:
        rows, below = _below(members, bounds, everything=bounds is nodes[0])
        if not len(rows):  # These labels are only in the rows that are held out.
            return _Machines.refusing(len(bounds) - 1), 0, True
        is_whole = len(rows) == features.shape[0]
        own, terms = (features, all_terms) if is_whole else features.compacted(rows)
        solution = solve(
            own,
            below,
            costs[rows],
            SQUARED_HINGE,
            seed=context.seed,
            progress=lambda _: context.progress(done),
            problems=len(nodes),
        )
        pruned = _pruned(solution.weights, terms, _NEGLIGIBLE)
        return _Machines(*pruned, solution.intercept), solution.epochs, solution.converged

    fits = []
    for size, result in zip(
        sizes, map_in_threads(fit_node, nodes, context.threads, ahead=len(nodes)), strict=True
    ):
        fits.append(result)
        done = _CLUSTERING_SHARE + (1 - _CLUSTERING_SHARE) * size / sizes[-1]
    machines, epochs, converged = zip(*fits, strict=True)
    terms, children, values, scales, intercept = map(np.concatenate, zip(*machines, strict=True))
    arrays = (
        np.cumsum([1, *(len(node) - 1 for node in nodes)], dtype=np.uint32),
        order.astype(np.uint32),
        np.cumsum([0, *(len(each.terms) for each in machines)], dtype=np.uint32),
        terms,
        children,
        values,
        np.append(0, scales).astype(np.float32),
        np.append(0, intercept).astype(np.float32),
    )
    tree = LabelTree(Nodes(*map(frozen, arrays)), features.shape[1], options.beam)
    return Fit(tree, boundary=math.log(0.5)).after_passes(
        max(epochs), all(converged), "Raise l2_penalty."
    )


def _profiles(features: Features, members: Sparse) -> Sparse:
    """Return labels × terms: the strongest words and phrases of each label's documents."""
    documents, terms = Compressed.of(features.direct), features.direct.shape[1]
    return to_csr(_strongest(documents, Compressed.of(members), terms, _TERMS_OF_A_LABEL), terms)


def _shape(profiles: Sparse, context: Context) -> tuple[Array, list[Array]]:
    """Return the labels from left to right and, for each level, where its nodes start and end."""
    labels = profiles.shape[0]
    splits = max(0, math.ceil(math.log2(labels / _MOST_LEAVES)))
    groups = bisect(profiles, splits, context.seed, context.threads, lambda: context.progress(0))
    bounds = np.cumsum([0, *map(len, groups)])
    depths = np.linspace(0, splits, math.ceil(splits / _MOST_SPLITS) + 1).round().astype(int)
    levels = [bounds[:: 2 ** (splits - depth)] for depth in depths]
    return np.concatenate(groups), [*levels, np.arange(labels + 1)]


def _below(members: Sparse, bounds: Array, *, everything: bool) -> tuple[Array, Sparse]:
    """Return the documents with a label below a node, or all, and which children they have."""
    ends = members.indptr[bounds]
    owners = members.indices[ends[0] : ends[-1]]
    rows = np.arange(members.shape[1]) if everything else np.unique(owners)
    places = rows.searchsorted(owners)
    children = np.repeat(np.arange(len(bounds) - 1), np.diff(ends))
    shape = len(rows), len(bounds) - 1
    return rows, sparse.csr_array((np.ones(len(places), np.float32), (places, children)), shape)


@kernel
def _strongest(documents: Compressed, members: Compressed, terms: int, most: int) -> Compressed:
    labels = len(members.indptr) - 1
    kept, size = room_for(labels, labels * most), 0
    sums, seen = np.zeros(terms, np.float32), np.empty(terms + 1, np.uint32)
    for label in range(labels):
        count = 0
        for row in members.columns[members.indptr[label] : members.indptr[label + 1]]:
            for at in range(documents.indptr[row], documents.indptr[row + 1]):
                term = seen[count] = documents.columns[at]
                count += sums[term] == 0
                sums[term] += abs(documents.values[at]) + 1e-20
        chosen = seen[:count][np.argsort(-sums[seen[:count]])[:most]]
        length = np.sqrt(np.square(sums[chosen]).sum())
        for term in chosen:
            kept.columns[size], kept.values[size] = term, sums[term] / length
            size += 1
        kept.indptr[label + 1] = size
        sums[seen[:count]] = 0
    return kept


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

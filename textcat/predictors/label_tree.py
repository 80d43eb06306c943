"""A tree with a linear machine for each node, searched with a beam.

A label's score is Σ ln σ(5 · margin) over the nodes on its path, the root aside.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textcat.data.labels import SHORTLIST
from textcat.data.scores import Scores
from textcat.features.matrix import Features
from textcat.features.strongest import strongest
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel, routine
from textcat.runtime.selection import select_highest
from textcat.storage.part import Part, require

MOST_CHILDREN = 256  # which one byte numbers

_STEEPNESS = 5.0


class Nodes(NamedTuple):
    """Nodes are numbered level by level from the root. The leaves come last, all at one depth."""

    first_child: Array
    """For each inner node, and then where the last one's children end."""
    labels: Array
    """Each leaf's label."""
    indptr: Array
    """Where each inner node's weights start among the next three, which are ordered by term."""
    terms: Array
    children: Array
    """Counted from the node's first child."""
    values: Array
    scales: Array
    """For each node, the factor of the values that lead to it."""
    intercept: Array


@dataclass(frozen=True)
class LabelTree:
    nodes: Nodes
    terms: int
    beam: int
    most_terms: int
    """How many of a document's terms count."""

    def shortlisted(self, features: Features, among: Array | None = None) -> Scores:
        sizes = self._sizes if among is None else self._sizes_among(among)
        rows, length = Compressed.of(strongest(features, self.most_terms)), min(SHORTLIST, sizes[0])
        return Scores(*_search(self.nodes, rows, sizes, self.beam, int(length)))

    def scores(self, features: Features) -> Array:
        return self.shortlisted(features).of_labels(np.arange(len(self.nodes.labels)))

    def term_strengths(self, label: int) -> Array:
        """Return the sum of the weights on the label's path."""
        nodes, strengths = self.nodes, np.zeros(self.terms, np.float32)
        node = len(nodes.indptr) - 1 + int(np.argmax(nodes.labels == label))
        while node:
            parent = int(nodes.first_child.searchsorted(node, "right")) - 1
            own = slice(*nodes.indptr[parent : parent + 2])
            leads_here = nodes.children[own] == node - nodes.first_child[parent]
            terms, values = nodes.terms[own][leads_here], nodes.values[own][leads_here]
            strengths[terms] += values * nodes.scales[node]
            node = parent
        return strengths

    def weights_at(self, features: Features, label: int) -> Array:
        """Return the weights of the sum of the margins on the label's path."""
        whole, kept = features.expanded().toarray()[0], strongest(features, self.most_terms)
        weights, shares = np.zeros(self.terms), np.zeros(kept.nnz)
        np.divide(kept.data, whole[kept.indices], shares, where=kept.data != 0)
        weights[kept.indices] = shares * self.term_strengths(label)[kept.indices]
        return weights

    def to_part(self) -> Part:
        return Part(
            "label_tree", {"beam": self.beam, "most_terms": self.most_terms}, self.nodes._asdict()
        )

    @cached_property
    def _sizes(self) -> Array:
        return self._sizes_among(np.ones(len(self.nodes.labels), bool))

    def _sizes_among(self, counted: Array) -> Array:
        """Return how many of the `counted` labels lie below each node."""
        first_child = self.nodes.first_child.astype(np.int64)
        levels, end = [counted[self.nodes.labels].astype(np.int32)], len(first_child) - 1
        while end:
            start = int(first_child.searchsorted(end))
            levels.append(np.add.reduceat(levels[-1], first_child[start:end] - end, dtype=np.int32))
            end = start
        return np.concatenate(levels[::-1])


def from_part(part: Part, terms: int, labels: int) -> LabelTree:
    first_child = part.array("first_child", np.uint32, None)
    inner, widths = len(first_child) - 1, np.diff(first_child.astype(np.int64))
    is_tree = inner > 0 and first_child[0] == 1 and first_child[-1] == inner + labels
    require(is_tree and 1 <= widths.min() <= widths.max() <= MOST_CHILDREN, "its tree is unsound")
    level = 0  # the first node of each in turn
    while level < inner:
        level = int(first_child[level])
    require(level == inner, "its tree has leaves at several depths")
    order = part.indices("labels", np.uint32, labels, labels)
    require(len(np.unique(order)) == labels, "its tree lacks a label")
    columns = part.indices("terms", np.uint32, terms, None)
    nodes = Nodes(
        first_child,
        order,
        part.indptr("indptr", inner, len(columns)),
        columns,
        part.array("children", np.uint8, len(columns)),
        part.array("values", np.int8, len(columns)),
        part.array("scales", np.float32, inner + labels),
        part.array("intercept", np.float32, inner + labels),
    )
    return LabelTree(
        nodes, terms, part.integer("beam", 1, 10_000), part.integer("most_terms", 1, 10**9)
    )


@deferred_kernel(lambda _, rows, __, beam, ___: 2e-5 * beam * len(rows.columns))
def _search(
    nodes: Nodes, rows: Compressed, sizes: Array, beam: int, length: int
) -> tuple[Array, Array]:
    """Return the scores of each row's best labels, and those labels.

    A node whose size is 0 is passed over. The beam widens until it holds `length` labels.
    """
    inner, count, most = len(nodes.indptr) - 1, len(rows.indptr) - 1, max(beam, length)
    scores, labels = np.empty((count, length), np.float32), np.empty((count, length), np.int32)
    kept, totals = np.empty(most, np.int32), np.empty(most, np.float32)
    found = np.empty(MOST_CHILDREN * most, np.int32)
    found_totals, sums = np.empty(len(found), np.float32), np.empty(MOST_CHILDREN, np.float32)
    for row in range(count):
        start, end = rows.indptr[row], rows.indptr[row + 1]
        kept[0], totals[0], width = 0, 0, 1
        while kept[0] < inner:
            size = reached = 0
            for at in range(width):
                if at >= beam and reached >= length:
                    break
                node = kept[at]
                reached += sizes[node]
                _sum_weights(nodes, node, rows.columns[start:end], rows.values[start:end], sums)
                first = np.int64(nodes.first_child[node])
                for child in range(first, np.int64(nodes.first_child[node + 1])):
                    margin = np.float64(sums[child - first]) * np.float64(nodes.scales[child])
                    odds = _STEEPNESS * (margin + np.float64(nodes.intercept[child]))
                    step = min(odds, 0.0) - math.log1p(math.exp(-abs(odds)))
                    found[size], found_totals[size] = child, np.float64(totals[at]) + step
                    size += int(sizes[child] > 0)
            width = min(size, most)
            select_highest(found_totals[:size], kept[:width], totals[:width])
            for at in range(width):
                kept[at] = found[kept[at]]
        for at in range(length):
            scores[row, at], labels[row, at] = totals[at], nodes.labels[kept[at] - inner]
    return scores, labels


@routine
def _sum_weights(nodes: Nodes, node: int, terms: Array, factors: Array, sums: Array) -> None:
    """Set `sums` to a document's product with the values of each child of `node`."""
    start, end = np.int64(nodes.indptr[node]), np.int64(nodes.indptr[node + 1])
    places, span = np.empty(len(terms), np.uint32), end - start
    places[:], sums[:] = start, 0
    # Binary searches that step together, and without a branch, wait for memory side by side.
    while span > 1:
        half = np.uint32(span // 2)
        for at in range(len(terms)):
            places[at] += half * (nodes.terms[np.uint32(places[at] + half - 1)] < terms[at])
        span -= span // 2
    for at in range(len(terms)):
        entry = np.int64(places[at])
        while entry < end and nodes.terms[entry] == terms[at]:
            sums[nodes.children[entry]] += factors[at] * np.float32(nodes.values[entry])
            entry += 1

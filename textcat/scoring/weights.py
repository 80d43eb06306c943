"""A linear model's weights in the form that is stored and served."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcat.data.labels import label_dtype
from textcat.runtime import lanes
from textcat.runtime.arrays import LANES, Array, Sparse, as_dense, frozen
from textcat.runtime.kernels import kernel, routine
from textcat.runtime.lanes import gather
from textcat.storage.part import LARGEST, Part, require

FULL_WIDTH_UP_TO = 2_000_000  # weights; above this they are one byte each, at no cost in accuracy
_MOST_LABELS = 300  # the pairs then take 180 kB; part of the file format
_VALUES_AT_ONCE = 1 << 17


class Weights(NamedTuple):
    """terms × labels, as float32, or as int8 with a scale for each term."""

    values: Array
    """Dense rows in the layout of `runtime.lanes`, or the values of a sparse matrix."""
    scales: Array
    indptr: Array
    """Empty if the weights are dense."""
    labels: Array
    intercept: Array

    @classmethod
    def of(cls, matrix: Array | Sparse, intercept: Array, *, narrow: bool = False) -> "Weights":
        terms, width = matrix.shape
        if isinstance(matrix, np.ndarray):
            values, rows = matrix.ravel(), np.arange(terms + 1) * width
            indptr, labels = np.empty(0, np.uint32), np.empty(0, np.uint16)
        else:
            values, rows = matrix.data, matrix.indptr.astype(np.int64)
            indptr, labels = rows.astype(np.uint32), matrix.indices.astype(label_dtype(width))
        values = values.astype(np.float32, copy=False)
        if narrow or len(values) > FULL_WIDTH_UP_TO:
            values, scales = _quantize(values, rows)
        else:
            values, scales = np.pad(values, (0, LANES)), np.ones(terms, np.float32)
        return cls(*map(frozen, (values, scales, indptr, labels, intercept.astype(np.float32))))

    def of_label(self, label: int, terms: Array) -> Array:
        """The weights of `terms` for one label."""
        if not len(self.indptr):
            values = lanes.as_matrix(self.values, len(self.intercept))[terms, label]
        else:
            entries = np.flatnonzero(self.labels == label)
            column = np.zeros(len(self.scales), np.float32)
            column[np.searchsorted(self.indptr, entries, "right") - 1] = self.values[entries]
            values = column[terms]
        scaled: Array = values * self.scales[terms]
        return scaled

    def stored(self) -> dict[str, Array]:
        """The arrays under the names that they have in a model file."""
        names = "values", "scales", "bounds", "labels", "intercept"
        return dict(zip(names, self, strict=True))

    @classmethod
    def from_part(cls, part: Part, terms: int, width: int) -> "Weights":
        narrow = "values" in part.arrays and part.arrays["values"].dtype == np.int8
        values = part.array("values", np.int8 if narrow else np.float32, None)
        labels = part.indices("labels", label_dtype(width), width, None)
        if len(indptr := part.array("bounds", np.uint32, None)):
            part.indptr("bounds", terms, len(labels))
        size = len(labels) if len(indptr) else terms * width
        require(len(values) == size + LANES, "its weights do not match its terms and labels")
        scales = part.array("scales", np.float32, terms)
        largest = max(float(values.max()), -float(values.min())) * float(np.abs(scales).max())
        require(largest <= LARGEST, "its weights are out of range")
        return cls(values, scales, indptr, labels, part.array("intercept", np.float32, width))


@routine
def add_rows(weights: Weights, terms: Array, factors: Array, total: Array) -> None:
    """total += Σ factors[i] · weights[terms[i]]. `factors` is overwritten."""
    for at in range(len(terms)):
        factors[at] *= weights.scales[terms[at]]
    if not len(weights.indptr):
        gather(weights.values, len(weights.intercept), terms, factors, total)
        return
    for at in range(len(terms)):
        for entry in range(weights.indptr[terms[at]], weights.indptr[terms[at] + 1]):
            total[weights.labels[entry]] += factors[at] * weights.values[entry]


@kernel
def _quantize(values: Array, indptr: Array) -> tuple[Array, Array]:
    narrow, scales = np.zeros(len(values) + LANES, np.int8), np.empty(len(indptr) - 1, np.float32)
    for row in range(len(scales)):
        wide, largest = values[indptr[row] : indptr[row + 1]], np.float32(1e-30)
        for value in wide:
            largest = max(largest, abs(value))
        scales[row], factor = largest / 127, np.float32(127 / largest)
        for at in range(len(wide)):
            narrow[indptr[row] + at] = np.rint(wide[at] * factor)
    return narrow, scales


@dataclass(frozen=True)
class Separations:
    """‖w_i − w_j‖ for each pair of labels, which turns a lead in score into a distance.

    They are measured in training, because the weights that are served have other lengths.
    """

    lengths: Array
    """The pairs (1, 0), (2, 0), (2, 1) and so on. Empty where labels are too many."""

    @classmethod
    def of(cls, weights: Array | Sparse) -> "Separations":
        terms, labels = weights.shape
        if labels > _MOST_LABELS:
            return cls(np.empty(0, np.float32))
        # In double precision, since similar labels differ by a small part of their length.
        step = _VALUES_AT_ONCE // labels if isinstance(weights, np.ndarray) else terms
        pieces = (weights[start : start + step].astype(float) for start in range(0, terms, step))
        gram = sum((as_dense(piece.T @ piece) for piece in pieces), np.zeros((labels, labels)))
        later, earlier = np.tril_indices(labels, -1)
        squares = gram[later, later] + gram[earlier, earlier] - 2 * gram[later, earlier]
        return cls(np.sqrt(squares.clip(0, LARGEST**2 / 2)).astype(np.float32))

    def nearest(self, scores: Array, label: int) -> tuple[int, float | None]:
        """The label on the other side of the nearest boundary, and how far that boundary is."""
        rivals = np.delete(np.arange(len(scores)), label)
        leads = scores[label].astype(float) - scores[rivals]
        if len(self.lengths):
            later, earlier = np.maximum(rivals, label), np.minimum(rivals, label)
            lengths = self.lengths[later * (later - 1) // 2 + earlier]
            # Labels with equal weights have no boundary between them.
            distances = np.divide(leads, lengths, np.full(len(leads), math.inf), where=lengths > 0)
            if math.isfinite(shortest := float(distances.min())):
                return int(rivals[distances.argmin()]), shortest
        return int(rivals[leads.argmin()]), None

    @classmethod
    def from_part(cls, part: Part, labels: int) -> "Separations":
        pairs = labels * (labels - 1) // 2 if labels <= _MOST_LABELS else 0
        return cls(part.array("separations", np.float32, pairs, within=(0, LARGEST)))

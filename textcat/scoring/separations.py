"""‖w_i − w_j‖ for each pair of labels, which turns a lead in score into a distance.

They are measured in training, because the weights that are served have other lengths.
"""

import math
from dataclasses import dataclass

import numpy as np

from textcat.runtime.arrays import Array, Sparse, as_dense
from textcat.storage.part import LARGEST, Part

_MOST_LABELS = 300  # the pairs then take 180 kB; part of the file format
_VALUES_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Separations:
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

"""What a model answered for rows with known labels: the source of every figure and threshold.

A model keeps its held-out outcomes, so that new decision options need no new training.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from textcat.calibration.calibrator import Ranking
from textcat.features.terms.featurizer import NOTHING_KNOWN
from textcat.metrics.report import RowSource
from textcat.runtime.arrays import Array, Sparse
from textcat.storage.part import Part, require, require_known


@dataclass(frozen=True)
class Outcomes:
    source: RowSource
    labels: Array
    """rows × depth: the best labels, best first. The depth is 1 unless a row can have several."""
    probabilities: Array
    unknown: Array
    """The share of each row's words that is unknown, or NOTHING_KNOWN."""
    true_indptr: Array
    true_labels: Array
    """Row i's true labels are true_labels[true_indptr[i]:true_indptr[i + 1]]."""
    fingerprints: Array
    """A hash of each text, by which the rows are found again, as in another version."""

    @classmethod
    def of(
        cls, source: RowSource, ranking: Ranking, unknown: Array, truth: Sparse, fingerprints: Array
    ) -> "Outcomes":
        indptr, labels = truth.indptr.astype(np.uint32), truth.indices.astype(np.int32)
        return cls(
            source, ranking.labels, ranking.probabilities, unknown, indptr, labels, fingerprints
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def answerable(self) -> Array:
        known: Array = self.unknown != NOTHING_KNOWN
        return known

    @cached_property
    def right(self) -> Array:
        """rows × depth: whether each ranked label is one of its row's."""
        rows = np.arange(len(self)) << 32
        truth = np.repeat(rows, np.diff(self.true_indptr)) + self.true_labels
        return np.isin(rows[:, None] + self.labels, truth)

    def precision_curve(self, depth: int | None = None) -> tuple[Array, Array, Array]:
        """Every distinct threshold, descending, with how many labels pass it and are right."""
        probabilities = self.probabilities[self.answerable, :depth].ravel()
        order = np.argsort(-probabilities, kind="stable")
        right = np.cumsum(self.right[self.answerable, :depth].ravel()[order])
        ends = np.flatnonzero(np.diff(probabilities[order], append=-1))
        return probabilities[order][ends], ends + 1, right[ends]

    def threshold_for(self, precision: float, depth: int | None = None) -> float | None:
        """The lowest threshold that reaches `precision`, if any does.

        The next answer is assumed to be wrong, so that a few lucky rows cannot promise much.
        """
        thresholds, passed, right = self.precision_curve(depth)
        enough = np.flatnonzero(right >= precision * (passed + 1))
        return float(thresholds[enough[-1]]) if len(enough) else None

    def to_part(self) -> Part:
        arrays = {
            "labels": self.labels,
            "probabilities": self.probabilities,
            "unknown": self.unknown,
            "true_bounds": self.true_indptr,
            "true_labels": self.true_labels,
            "fingerprints": self.fingerprints,
        }
        return Part(self.source, {}, arrays)

    @classmethod
    def from_part(cls, part: Part, labels: int) -> "Outcomes":
        require_known(part.kind in get_args(RowSource), "a kind of report")
        ranked = part.indices("labels", np.int32, labels, None, None)
        probabilities = part.array("probabilities", np.float64, *ranked.shape)
        require(ranked.size and 0 <= probabilities.min() <= probabilities.max() <= 1, "bad report")
        truth = part.indices("true_labels", np.int32, labels, None)
        return cls(
            part.kind,  # type: ignore[arg-type]
            ranked,
            probabilities,
            part.array("unknown", np.float32, len(ranked)),
            part.indptr("true_bounds", len(ranked), len(truth)),
            truth,
            part.array("fingerprints", np.uint64, len(ranked)),
        )

"""Some texts' scores: for every label or, where labels are many, for a shortlist of each text's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcat.runtime.arrays import Array, Sparse


@dataclass(frozen=True)
class Scores:
    values: Array
    """texts × labels, or texts × the length of a shortlist."""
    shortlists: Array | None = None
    """The label of each value, unless those are all the labels in order."""

    @classmethod
    def join(cls, parts: Sequence["Scores"]) -> "Scores":
        values = np.concatenate([part.values for part in parts])
        if all(part.shortlists is None for part in parts):
            return cls(values)
        return cls(values, np.concatenate([part.labels for part in parts]))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> "Scores":
        return Scores(self.values[rows], None if self.shortlists is None else self.shortlists[rows])

    @property
    def labels(self) -> Array:
        """The label of each value."""
        if self.shortlists is None:
            return np.broadcast_to(
                np.arange(self.values.shape[1], dtype=np.int32), self.values.shape
            )
        return self.shortlists

    def labels_at(self, places: Array) -> Array:
        """Return the labels in some columns of each row."""
        return places if self.shortlists is None else np.take_along_axis(self.shortlists, places, 1)

    def best(self) -> Array:
        return self.labels_at(self.values.argmax(axis=1)[:, None])[:, 0]

    def aligned(self, matrix: Sparse) -> Array:
        """Return the entries of `matrix`, texts × labels, that belong with the values."""
        if self.shortlists is not None and len(self):
            matrix = matrix[np.arange(len(self))[:, None], self.shortlists]
        dense: Array = matrix[:, : self.values.shape[1]].toarray()
        return dense

    def dense(self, labels: int, others: Array | None = None) -> Array:
        """Return texts × labels. Those off a shortlist get `others`, or 1 less than its lowest."""
        if self.shortlists is None:
            return self.values
        table = np.empty((len(self), labels), self.values.dtype)
        table[:] = (self.values.min(axis=1) - 1 if others is None else others)[:, None]
        np.put_along_axis(table, self.shortlists, self.values, axis=1)
        return table

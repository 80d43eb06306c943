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
    others: Array | None = None
    """Where the values are probabilities, that of each label off a text's shortlist."""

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
        if not len(self):
            return np.zeros(self.values.shape, matrix.dtype)
        if self.shortlists is not None:
            matrix = matrix[np.arange(len(self))[:, None], self.shortlists]
        dense: Array = matrix.toarray()
        return dense

    def of_labels(self, labels: Array) -> Array:
        """Return texts × `labels`, which ascend.

        One that is off a shortlist gets `others`, or else 1 less than the lowest on it.
        """
        if self.shortlists is None:
            return self.values if len(labels) == self.values.shape[1] else self.values[:, labels]
        table = np.empty((len(self), len(labels)), self.values.dtype)
        table[:] = (self.values.min(axis=1) - 1 if self.others is None else self.others)[:, None]
        places = labels.searchsorted(self.shortlists).clip(max=len(labels) - 1)
        is_wanted = labels[places] == self.shortlists
        table[np.nonzero(is_wanted)[0], places[is_wanted]] = self.values[is_wanted]
        return table

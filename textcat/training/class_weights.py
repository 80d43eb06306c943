"""The option `class_weight`: how much more the rows of each label count."""

from collections.abc import Mapping

import numpy as np

from textcat.data.labels import LabelSet
from textcat.runtime.arrays import Array, Sparse


def boosts(class_weight: str | Mapping[str, float], sizes: Array, labels: LabelSet) -> Array:
    """Return a factor for each label, whose rows together weigh `sizes`."""
    if isinstance(class_weight, str):
        balanced: Array = sizes.sum() / np.count_nonzero(sizes) / np.maximum(sizes, 1e-300)
        return balanced
    given = labels.numbered(class_weight, "class_weight")
    return np.array([given.get(label, 1.0) for label in range(len(labels))])


def boosted(weights: Array, targets: Sparse, factors: Array) -> Array:
    """Return the rows' weights, each times the mean factor of its labels."""
    labels_of_row = np.diff(targets.indptr)
    result: Array = weights * np.where(labels_of_row, targets @ factors / labels_of_row.clip(1), 1)
    return result

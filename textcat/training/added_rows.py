"""The rows that training adds to the user's: one for each description, and the pool's texts.

They are only ever learnt from. No figure, count or table of a model includes them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from textcat.features.terms.counting import CorpusCounts
from textcat.learners.protocol import Context, Targets
from textcat.runtime.arrays import Array, Sparse

Teacher = Callable[[Array, Context], tuple[Sparse, Array]]
"""From the labelled rows that it may learn from, to the pool's pseudo-labels and weights."""


@dataclass(frozen=True)
class AddedRows:
    counts: CorpusCounts
    """Of the examples, then of the descriptions, then of the pool."""
    described: Array
    """The label of each description."""
    descriptions: Array
    pool: Array
    teacher: Teacher | None = None
    """Without one, the pool is left out."""
    pool_weight: float = 1.0
    """How much a sure pseudo-label counts beside a labelled row."""

    def joined_to(self, rows: Array, targets: Targets, context: Context) -> tuple[Array, Targets]:
        """Return labelled rows and their targets, followed by the added ones.

        The pseudo-labels come from these rows alone, so a fold's never know what it holds out.
        """
        labels = sparse.eye_array(len(targets.labels), dtype=np.float32, format="csr")
        parts = [(rows, targets.matrix, targets.weights)]
        usual = targets.weights.mean() if len(rows) else 1.0
        parts += [(self.descriptions, labels[self.described], np.full(len(self.described), usual))]
        ids = [*targets.ids, *["description"] * len(self.described)]
        if self.teacher:
            matrix, weights = self.teacher(rows, context)
            kept = np.flatnonzero(weights)
            parts += [(self.pool[kept], matrix[kept], usual * self.pool_weight * weights[kept])]
            ids += ["guessed"] * len(kept)
        numbers, matrices, all_weights = zip(*parts, strict=True)
        matrix = sparse.vstack(matrices, format="csr")
        joined = replace(targets, matrix=matrix, weights=np.concatenate(all_weights), ids=ids)
        return np.concatenate(numbers), joined

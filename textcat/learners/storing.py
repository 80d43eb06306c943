"""What the learners that keep their training documents have in common."""

import numpy as np

from textcat.features.matrix import Features
from textcat.learners.protocol import Fit, Targets
from textcat.predictors.local import Local
from textcat.predictors.local_rules import Rule
from textcat.predictors.stored import StoredRows
from textcat.runtime.memory import require_memory

_BYTES_PER_VALUE = 32


def expanded_size(features: Features) -> int:
    """The most values that `features.expanded()` can hold."""
    linked = np.diff(features.links.indptr)[features.words.indices].sum()
    dense = 0 if features.dense is None else features.dense.size
    return int(features.direct.nnz + linked + dense)


def require_memory_to_store(features: Features) -> None:
    """Raise unless memory holds the expanded documents, and the copies made to index them."""
    require_memory(
        _BYTES_PER_VALUE * expanded_size(features),
        f"Keeping these {features.shape[0]:,} texts in the model",
        "Use subwords=False and ngrams=1, or method='svm'.",
    )


def at_most(k: int, most: int, what: str = "texts") -> tuple[int, list[str]]:
    """Return `k` capped at `most`, and a warning if that lowered it."""
    return min(k, most), [f"k is reduced from {k} to {most}, the number of {what}."] * (most < k)


def fit_local(features: Features, targets: Targets, rule: Rule, k: int, candidates: int = 0) -> Fit:
    """Return a fit that stores the documents, and applies `rule` to each query's neighbours.

    `rule` is shown k neighbours, or more `candidates` if it picks the k itself.
    """
    require_memory_to_store(features)
    stored = StoredRows.of(features, targets.matrix, targets.weights, targets.ids)
    k, warnings = at_most(k, len(stored))
    return Fit(Local(stored, max(k, min(candidates, len(stored))), rule), warnings, boundary=0.5)

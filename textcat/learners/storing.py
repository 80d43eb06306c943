"""What the learners that keep their training documents have in common."""

from textcat.arrays import Array
from textcat.features.blocks import Features
from textcat.learners.protocol import Fit, Targets
from textcat.predictors.local import Local
from textcat.predictors.local_rules import Rule
from textcat.predictors.stored import StoredRows


def store(
    features: Features, targets: Targets, metric: str = "cosine", scales: Array | None = None
) -> StoredRows:
    return StoredRows.of(features, targets.matrix, targets.weights, targets.ids, metric, scales)


def at_most(k: int, most: int, what: str = "texts") -> tuple[int, list[str]]:
    """The k that can be had, and a warning if that is less."""
    return min(k, most), [f"k is reduced from {k} to {most}, the number of {what}."] * (most < k)


def fit_local(features: Features, targets: Targets, rule: Rule, k: int, candidates: int = 0) -> Fit:
    """`rule` is shown k neighbours, or more `candidates` if it picks the k itself."""
    stored = store(features, targets)
    k, warnings = at_most(k, len(stored))
    return Fit(Local(stored, max(k, min(candidates, len(stored))), rule), warnings, boundary=0.5)

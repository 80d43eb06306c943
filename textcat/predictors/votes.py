"""Weighing the votes of neighbours. Each array is queries × neighbours."""

import numpy as np

from textcat.runtime.arrays import Array


def shares(votes: Array) -> Array:
    """Return each row divided by its sum. A row of zeros stays so."""
    parts: Array = votes / np.maximum(votes.sum(axis=1, keepdims=True), np.finfo(votes.dtype).tiny)
    return parts


def gaussian_window(closeness: Array, bandwidth: float) -> Array:
    """exp(−d²/2h²) as a share of each query's largest, which therefore cannot underflow."""
    window: Array = np.exp((closeness - closeness.max(axis=1, keepdims=True)) / bandwidth**2)
    return window

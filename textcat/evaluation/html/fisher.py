"""Fisher's discriminant directions, for points of few dimensions."""

import numpy as np
from scipy import linalg

from textcat.runtime.arrays import Array

_NEGLIGIBLE = 1e-6


def fisher_directions(points: Array, classes: Array, shrinkage: float) -> Array:
    """Return Fisher's directions, dimensions × directions, best first.

    They solve S_B v = ρ(S_W + λI)v with ρ > 0.

    λ is `shrinkage` times the mean eigenvalue of S_W.
    """
    _, numbers, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    centred = points - points.mean(axis=0)
    means = (np.eye(len(sizes))[numbers].T @ centred / sizes[:, None])[numbers]
    between, within = means.T @ means, (centred - means).T @ (centred - means)
    # Classes of one point each have no scatter to shrink towards.
    scatter = max(np.trace(within), _NEGLIGIBLE * np.trace(between)) or 1.0
    ridge = shrinkage * scatter / len(within) * np.eye(len(within))
    ratios, directions = linalg.eigh(between, within + ridge)
    useful: Array = directions[:, ratios > _NEGLIGIBLE * max(ratios[-1], 1)][:, ::-1]
    # An eigenvector's sign is arbitrary, and would mirror a picture from one machine to the next.
    signed: Array = useful * np.sign(useful[np.abs(useful).argmax(axis=0), range(useful.shape[1])])
    return signed

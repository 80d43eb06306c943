"""Latent dimensions: the leading right singular vectors of the documents × terms matrix.

The matrix is not centred, so a text with no known term stays at the origin. The vectors come from
subspace iteration (Halko et al. 2011), which reads the matrix a dozen times where Lanczos' method
reads it thousands of times. It is exact once the subspace spans all documents.
"""

from collections.abc import Callable

import numpy as np
import scipy  # It loads each subpackage on first use, which most trainings never make.

from textcat.features.matrix import Features
from textcat.runtime.arrays import Array
from textcat.runtime.memory import require_memory

_PASSES, _SPARE_DIMENSIONS = 4, 20
_SOLVED_IN_FULL = 200  # documents


def latent_components(
    features: Features, count: int, seed: int, progress: Callable[[float], None] = lambda _: None
) -> Array:
    """Return the components, terms × `count`, or fewer columns if the matrix has a lower rank."""
    (documents, terms), dtype = features.shape, features.dtype
    width = min(documents, max(count + _SPARE_DIMENSIONS, _SOLVED_IN_FULL * (documents < 1000)))
    require_memory(
        16 * width * (terms + documents + features.words.shape[1]),
        f"Finding {count:,} latent dimensions of {terms:,} terms",
        "Lower svd or max_terms.",
    )
    basis = np.random.default_rng(seed).standard_normal((documents, width), dtype.type)
    for done in range(_PASSES if width < documents else 0):
        basis = scipy.linalg.lu(_through_terms(features, basis), permute_l=True)[0]
        progress(done / _PASSES)
    basis = scipy.linalg.qr(basis, mode="economic")[0]
    squares, rotation = scipy.linalg.eigh(basis.T.astype(float) @ _through_terms(features, basis))
    rank = np.count_nonzero(squares > 100 * np.finfo(dtype).eps * squares[-1])
    leading = slice(-1, -1 - max(1, min(count, int(rank))), -1)
    left = basis @ (rotation[:, leading] / np.sqrt(squares[leading].clip(1e-30)))
    return np.ascontiguousarray(features.summed_by(left.T.astype(dtype)).T)


def rank_warnings(components: Array, wanted: int) -> list[str]:
    found = components.shape[1]
    reduced = f"svd is reduced from {wanted} to {found}, all the dimensions the texts span."
    return [reduced] if found < wanted else []


def _through_terms(features: Features, basis: Array) -> Array:
    """Return X Xᵀ basis."""
    product: Array = features.times(np.ascontiguousarray(features.summed_by(basis.T).T))
    return product

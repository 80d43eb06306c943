"""Ridge regression on one-hot targets, through a kernel.

    exact      A = (K + λS⁻¹)⁻¹ Y
    landmarks  A = (K_nmᵀ S K_nm + λ K_mm)⁻¹ K_nmᵀ S Y

S is the diagonal of the weights, the scores are k(x)ᵀA, and there is no intercept. The exact fit
takes n³/3 operations and 2n² bytes (Saunders et al. 1998). With m landmarks it takes nm² and 4m²,
and all n documents still shape the fit (Williams and Seeger 2001).

The model holds its rows' term vectors and ids, though not their texts.
"""

import numpy as np
from scipy import linalg

from textcat.errors import DataError
from textcat.features.matrix import Features
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.regression import KernelRidgeOptions
from textcat.predictors.kernel import Basis, KernelMachine
from textcat.predictors.linear import Linear
from textcat.predictors.similarity import Similarity
from textcat.runtime.arrays import Array
from textcat.runtime.memory import require_memory
from textcat.solvers.cholesky import Triangle


def fit(features: Features, targets: Targets, options: KernelRidgeOptions, context: Context) -> Fit:
    documents, labels = targets.matrix.shape
    size = min(documents, options.landmarks or documents)
    is_exact = size == documents
    require_memory(
        size * ((2 if is_exact else 4) * size + 24 * labels),
        f"A kernel on {size:,} texts and {labels:,} labels",
        "Set landmarks to fewer, or use method='svm'.",
    )
    rows = _landmarks(targets, size, context.seed)
    similarity = Similarity(options.kernel, options.gamma, options.degree)
    kept = features.take(rows)
    basis = Basis.of(kept.expanded(), similarity)
    penalty, least = options.l2_penalty, _least_ridge(basis)
    if is_exact:
        system = _gram(basis, kept, features.dtype, context.between(0, 0.4))
        system.add_to_diagonal(np.maximum(penalty / targets.weights, least))
        right = targets.matrix.toarray()
    else:
        # These equations square the kernel's condition, which float32 cannot bear.
        system = _gram(basis, kept, np.dtype(np.float64), context.between(0, 0.1))
        system.add_to_diagonal(np.full(size, least))
        right = _add_documents(system, basis, features, targets, penalty, context.between(0.1, 0.9))
    try:
        coefficients = system.solve(right, context.between(0.4 if is_exact else 0.9, 1).progress)
    except linalg.LinAlgError:
        raise DataError("The kernel matrix is too near singular. Raise l2_penalty.") from None
    linear = Linear(coefficients.astype(features.dtype), np.zeros(labels))
    ids = [targets.ids[row] for row in rows]
    warnings = []
    if is_exact and penalty < (used := least * np.median(targets.weights)):
        warnings = [f"l2_penalty is raised from {penalty:g} to {used:.2g}, to outweigh rounding."]
    return Fit(KernelMachine(basis, linear, targets.matrix[rows], ids), warnings, boundary=0.5)


def _landmarks(targets: Targets, count: int, seed: int) -> Array:
    """Return `count` random rows, sorted: one of each label first, then labels by their share."""
    truth = targets.matrix
    order = np.random.default_rng(seed).permutation(truth.shape[0])
    by_label = truth[order].tocsc()
    sizes = np.diff(by_label.indptr)
    places = np.arange(by_label.nnz) - np.repeat(by_label.indptr[:-1], sizes)
    turns = np.where(np.diff(truth.indptr)[order], 1.0, np.linspace(0, 1, len(order)))
    np.minimum.at(turns, by_label.indices, places / np.repeat(sizes, sizes))
    return np.sort(order[np.argsort(turns, kind="stable")[:count]])


def _least_ridge(basis: Basis) -> float:
    """Return the least ridge that keeps rounding from making the kernel matrix indefinite."""
    largest = max(1.0, float(basis.similarity.with_itself(basis.squares).max()))
    return float(np.finfo(basis.squares.dtype).eps) * (len(basis.squares) + 1000) * largest


def _gram(basis: Basis, rows: Features, dtype: np.dtype[np.floating], context: Context) -> Triangle:
    gram = Triangle(rows.shape[0], dtype)
    for span, strip in gram:
        strip[:] = basis.similarities(rows.take(span).expanded())[:, : span.stop]
        context.progress(span.stop / rows.shape[0])
    return gram


def _add_documents(
    system: Triangle,
    basis: Basis,
    features: Features,
    targets: Targets,
    penalty: float,
    context: Context,
) -> Array:
    """Add K_nmᵀ S K_nm / λ to `system`, and give K_nmᵀ S Y / λ."""
    right = np.zeros((basis.index.documents, targets.matrix.shape[1]))
    roots = np.sqrt(targets.weights / penalty)[:, None]
    for documents, similarities in basis.in_batches(features):
        scaled = similarities * roots[documents]
        for span, strip in system:
            strip += scaled[:, span].T @ scaled[:, : span.stop]
        right += scaled.T @ (targets.matrix[documents] * roots[documents])
        context.progress(min(1.0, documents.stop / len(roots)))
    # Beside a vast sum, the penalty is lost to rounding and no longer keeps the matrix definite.
    system.add_to_diagonal(10 * len(right) * np.finfo(float).eps * system.diagonal())
    return right

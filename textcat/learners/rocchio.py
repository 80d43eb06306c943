"""Rocchio's classifier: the cosine to the sum of each label's documents, or to its best cluster.

With several `prototypes`, spherical k-means splits each label. `variant="em"` goes on from those
clusters to a mixture of spherical Gaussians, and scores ln(prior × density).

One prototype over normalised vectors is a linear model, which leaves the text's length alone. That
length is 1, but for what `svd` takes away and what subwords shared between words add.

Cost: one sparse product, or two for each iteration of k-means. The prototypes stay sparse where
that is the smaller form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from textcat.features.matrix import Features, unit_rows
from textcat.learners.protocol import Context, Fit, Targets
from textcat.options.methods.prototypes import RocchioOptions
from textcat.predictors.linear import Linear
from textcat.predictors.prototypes import Prototypes
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.memory import require_memory
from textcat.solvers.kmeans import Clusters, spherical_kmeans
from textcat.solvers.mixture import Estimate, Mixture, fit_mixture

_EVEN_COSINE = 0.5
_VARIANCE_FLOOR = 1.0
"""As a share of the variance within labels. Tighter components would only overfit their rows."""
_UNSEEN_PRIOR = 1e-12


def fit(features: Features, targets: Targets, options: RocchioOptions, context: Context) -> Fit:
    if options.variant == "kmeans" and options.prototypes == 1:
        sums = features.summed_by(targets.members().astype(features.dtype))
        return from_sums(sums, context.normalised)
    largest = int(targets.matrix.count_nonzero(axis=0).max())
    require_memory(
        largest * (40 * options.prototypes + 36 * _typical_terms(features)),
        f"Clustering a label of {largest:,} texts",
        "Set prototypes=1, or subwords=False.",
    )
    fit_groups = _fit_mixtures if options.variant == "em" else _fit_directions
    return fit_groups(features, targets, options.prototypes, context)


def from_sums(sums: Sparse, normalised: bool) -> Fit:
    """Return one prototype for each label, given labels × terms: the sums of their documents."""
    labels = sums.shape[0]
    linear = Linear.compact(unit_rows(sums).T.tocsr(), np.zeros(labels))
    predictor = linear if normalised else Prototypes(linear, np.arange(labels + 1))
    return Fit(predictor, boundary=_EVEN_COSINE)


def _fit_directions(features: Features, targets: Targets, most: int, context: Context) -> Fit:
    found = [clusters for _, clusters, _ in _cluster_each_label(features, targets, most, context)]
    groups = [clusters.directions.astype(features.dtype) for clusters in found]
    indptr = np.cumsum([0, *(group.shape[0] for group in groups)])
    linear = Linear.compact(sparse.vstack(groups).T.tocsr(), np.zeros(indptr[-1]))
    return _with_diagnostics(Fit(Prototypes(linear, indptr), boundary=_EVEN_COSINE), found)


def _fit_mixtures(features: Features, targets: Targets, most: int, context: Context) -> Fit:
    points, weights = features.expanded().toarray().astype(float), targets.weights
    floor = _variance_floor(points, targets)
    found = {
        label: fit_mixture(points[rows], weights[rows], clusters.assignment, floor, step.progress)
        for label, (rows, clusters, step) in enumerate(
            _cluster_each_label(features, targets, most, context)
        )
        if len(rows)
    }
    # A label without rows borrows another's mixture, and with less of a prior always loses to it.
    priors = weights @ targets.matrix / weights.sum()
    commonest = int(priors.argmax())
    mixtures = [found.get(label, found[commonest]).mixture for label in range(len(priors))]
    predictor = _as_predictor(mixtures, np.where(priors > 0, priors, _UNSEEN_PRIOR), features.dtype)
    return _with_diagnostics(Fit(predictor, gives_log_odds=True), list(found.values()))


def _cluster_each_label(
    features: Features, targets: Targets, most: int, context: Context
) -> Iterator[tuple[Array, Clusters, Context]]:
    """Each label's rows and their clusters, with a context for the rest of that label's work."""
    members = targets.matrix.T.tocsr()
    groups = np.split(members.indices, members.indptr[1:-1])
    for label, rows in enumerate(groups):
        step = context.between(label / len(groups), (label + 1) / len(groups))
        vectors = features.take(rows).expanded().astype(float)
        generator = np.random.default_rng([context.seed, label])
        progress = step.between(0, 0.5).progress
        clusters = spherical_kmeans(vectors, targets.weights[rows], most, generator, progress)
        yield rows, clusters, step.between(0.5, 1)


def _variance_floor(points: Array, targets: Targets) -> float:
    members = targets.members(as_shares=True)
    priors, sums = members.sum(axis=1), members @ points
    total = np.average(np.square(points).sum(axis=1), weights=targets.weights)
    between = np.sum(np.square(sums[priors > 0]).sum(axis=1) / priors[priors > 0])
    # Labels of one row each have no variance at all.
    within = max(total - between, 0.01 * total, 1e-6)
    return float(_VARIANCE_FLOOR * within / points.shape[1])


def _as_predictor(
    mixtures: Sequence[Mixture], priors: Array, dtype: np.dtype[np.floating]
) -> Prototypes:
    forms = [
        replace(mixture, shares=prior * mixture.shares).as_quadratic()
        for mixture, prior in zip(mixtures, priors, strict=True)
    ]
    slopes, intercept, curvatures = (
        np.ascontiguousarray(np.hstack(arrays), dtype) for arrays in zip(*forms, strict=True)
    )
    indptr = np.cumsum([0, *(len(mixture.shares) for mixture in mixtures)])
    return Prototypes(Linear(slopes, intercept), indptr, curvatures)


def _with_diagnostics(fit: Fit, runs: Sequence[Clusters | Estimate]) -> Fit:
    iterations = max(len(run.objectives) for run in runs)
    converged = all(run.converged for run in runs)
    warning = f"The prototypes still moved after {iterations} iterations. Ask for fewer."
    diagnostics = {"iterations": iterations, "converged": converged}
    return replace(fit, warnings=[] if converged else [warning], diagnostics=diagnostics)


def _typical_terms(features: Features) -> float:
    sample = features.take(slice(None, None, 1 + features.shape[0] // 200)).expanded()
    return float(sample.nnz / sample.shape[0])

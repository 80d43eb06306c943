"""Rules that give each neighbour of a query a vote, from dot products alone."""

from dataclasses import asdict, dataclass
from typing import NamedTuple, Protocol

import numpy as np

from textcat.features.matrix import row_products
from textcat.options.methods.neighbors import (
    LARGEST_NEIGHBORHOOD,
    LEAST_PENALTY,
    NARROWEST,
    WIDEST,
)
from textcat.predictors import gram_lasso
from textcat.predictors.similarity import Similarity
from textcat.predictors.votes import gaussian_window, shares
from textcat.runtime.arrays import Array
from textcat.storage.part import LARGEST, Part, require_known

_NEGLIGIBLE = 1e-6


class Neighborhoods(NamedTuple):
    """Each query's neighbours.

    Arrays are queries × neighbours, nearest first. All vectors have length 1, or are empty.
    """

    cosines: Array
    grams: Array
    """queries × neighbours × neighbours"""
    weights: Array
    """1 for a document of mean weight; 0 for one that shares no term with the query."""
    classes: Array
    """Equal where documents have the same labels."""

    @property
    def same_class(self) -> Array:
        same: Array = self.classes[:, :, None] == self.classes[:, None, :]
        return same


class Rule(Protocol):
    def votes(self, near: Neighborhoods) -> tuple[Array, Array]:
        """Each neighbour's vote, and for each query whether the rule fell back."""

    def to_part(self) -> Part: ...


@dataclass(frozen=True)
class AdaptiveVote:
    """A vote of the k nearest, under a metric that adapts to the neighbours' labels.

    Where all neighbours agree there is nothing to adapt to, so it falls back to the plain k
    nearest.
    """

    k: int
    penalty: float

    def votes(self, near: Neighborhoods) -> tuple[Array, Array]:
        absent = near.weights == 0
        agreed = ((near.classes == near.classes[:, :1]) | absent).all(axis=1)
        distances = -near.cosines
        distances[~agreed] = self._distances(Neighborhoods(*(part[~agreed] for part in near)))
        distances[absent] = np.inf
        ranks = np.argsort(np.argsort(distances, axis=1, kind="stable"), axis=1)
        return shares((ranks < self.k) * near.cosines * near.weights), agreed

    def to_part(self) -> Part:
        return Part("adaptive_vote", asdict(self))

    def _distances(self, near: Neighborhoods) -> Array:
        """Return each neighbour's adapted distance from its query.

        With rows xᵢ − x in D, W = DᵀAD + δI, and so D W⁻¹Dᵀ = (DDᵀA + δI)⁻¹DDᵀ.
        """
        p, identity = shares(near.weights), np.eye(near.weights.shape[1])
        means = near.same_class * p[:, None, :]  # takes each row to the mean of its class
        means /= np.maximum(means.sum(axis=2, keepdims=True), np.finfo(float).tiny)
        offsets = near.grams - near.cosines[:, :, None] - near.cosines[:, None, :] + 1
        ridge = self.penalty / near.weights.sum(axis=1)[:, None, None] * identity
        whitened = np.linalg.solve(offsets @ (p[:, :, None] * (identity - means)) + ridge, offsets)
        between = row_products(p, np.square((means - p[:, None, :]) @ whitened))
        distances: Array = between + np.diagonal(whitened, axis1=1, axis2=2)
        return distances


@dataclass(frozen=True)
class Regression:
    """A ridge regression on the neighbours.

    It falls back to a weighted vote where fewer than two of them weigh enough to fit a slope.
    """

    bandwidth: float
    penalty: float

    def votes(self, near: Neighborhoods) -> tuple[Array, Array]:
        """Return each neighbour's coefficient in the fitted value, and which queries fell back.

        The fitted value is linear in the neighbours' targets.
        """
        kappa = near.weights * np.exp((np.minimum(near.cosines, 1) - 1) / self.bandwidth**2)
        p = shares(near.weights * gaussian_window(near.cosines, self.bandwidth))
        # Products with the weighted mean, which centre the neighbours and the query.
        with_mean = row_products(p, near.grams)
        of_mean = (p * with_mean).sum(axis=1, keepdims=True)
        centred = near.grams - with_mean[:, :, None] - (with_mean - of_mean)[:, None, :]
        query = near.cosines - (p * near.cosines).sum(axis=1, keepdims=True) - with_mean + of_mean
        # Scaling by √κ, in place of dividing λ by κ, lets κ be zero.
        roots = np.sqrt(kappa)[:, :, None]
        system = roots * centred * roots.transpose(0, 2, 1) + self.penalty * np.eye(p.shape[1])
        duals = (roots * np.linalg.solve(system, roots * query[:, :, None]))[:, :, 0]
        is_flat = (kappa > _NEGLIGIBLE * self.penalty).sum(axis=1) < 2
        return duals + p * (1 - duals.sum(axis=1, keepdims=True)), is_flat

    def to_part(self) -> Part:
        return Part("regression", asdict(self))


@dataclass(frozen=True)
class SparseCode:
    """Rebuilds the query as a sparse sum of its neighbours, or takes the nearest if that is empty.

    A code that has not settled is used as it is, and counted as a fallback too.
    """

    similarity: Similarity
    penalty: float

    def votes(self, near: Neighborhoods) -> tuple[Array, Array]:
        """Return each neighbour's vote, and which queries fell back.

        A class's votes add up to what it takes off the residual, over what all classes take off.
        """
        size, ones = near.cosines.shape[1], np.ones(1)
        grams, products = (
            self.similarity.between(cosines.reshape(-1, 1).copy(), ones, ones)
            for cosines in (near.grams, near.cosines)
        )
        grams, products = grams.reshape(-1, size, size), products.reshape(-1, size)
        with np.errstate(divide="ignore"):
            penalties = self.penalty / near.weights
        codes, converged = gram_lasso.solve_lassos(
            grams, products, penalties, gram_lasso.MOST_SWEEPS
        )
        by_class, by_all = (
            codes * (2 * products - row_products(codes, matrices))
            for matrices in (grams * near.same_class, grams)
        )
        total = by_all.sum(axis=1)
        is_empty = total <= 0
        votes = by_class / np.where(is_empty, 1, total)[:, None]
        votes[is_empty, 0] = near.weights[is_empty, 0] > 0
        return votes, is_empty | ~converged

    def to_part(self) -> Part:
        return Part("sparse_code", self.similarity.settings() | {"penalty": self.penalty})


def load_rule(part: Part) -> Rule:
    require_known(part.kind in ("adaptive_vote", "regression", "sparse_code"), "a local rule")
    penalty = part.real("penalty", LEAST_PENALTY, LARGEST)
    if part.kind == "adaptive_vote":
        return AdaptiveVote(part.integer("k", 1, LARGEST_NEIGHBORHOOD), penalty)
    if part.kind == "regression":
        return Regression(part.real("bandwidth", NARROWEST, WIDEST), penalty)
    return SparseCode(Similarity.from_part(part), penalty)

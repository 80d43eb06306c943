"""Guessing the labels of a pool from the labels' descriptions and from a few labelled rows.

Each label starts at its description, and moves to the centre of the texts that lean to it. That
gives every text a prior. A Gaussian process on the labelled rows then finds how far the prior can
be trusted, and corrects it. Every constant was chosen on the training rows of seven corpora, some
with very uneven labels.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # It loads each subpackage on first use, which most trainings never make.

from textcat.features.geometry import centred, neighbor_graph, row_slices, smoothed, spread, unit
from textcat.runtime.arrays import Array, Sparse

MOST_LABELLED = 4_000
"""The process is cubic in the labelled rows, and with more they need no help."""

_ROUNDS, _SHARPNESS, _CENTRES_SHARE, _SIZE_EFFECT = 8, 18.0, 2.0, 0.25
_PRIOR_SOFTNESS, _USUAL_SPREAD = 7, 0.9
_LOCALITY, _SAME_PRIOR, _NOISE = 1.5, 0.3, 0.05
_TRUST_IN_NAMES = 3.0  # about as many labelled rows that bear the prior out


@dataclass(frozen=True)
class Guesser:
    vectors: Array
    """Of the labelled rows and the pool, each drawn towards its neighbours."""
    prior: Array
    """rows × labels"""

    @classmethod
    def of(
        cls, vectors: Array, texts: Array, descriptions: Array, described: Array, labels: int
    ) -> "Guesser":
        """Prepare all that depends on no labelled row, and so can serve every fold.

        `vectors` say which texts are alike. `texts` has them again, in the space of the
        `descriptions`, which are those of the labels `described`. All have length 1.
        """
        directions = centred(vectors)
        graph = neighbor_graph(directions)
        near = smoothed(directions, graph)
        prior = np.zeros((len(vectors), labels), np.float32)
        if len(described) > 1:
            # Centred, a large label's texts would be no nearer to its name than to any other.
            likeness = smoothed(texts, graph) @ descriptions.T
            prior[:, described] = _prior(likeness * (_USUAL_SPREAD / spread(texts)) ** 2, near)
        return cls(unit(directions + near), prior)

    def scores(self, rows: Array, labelled: Array, targets: Sparse) -> Array:
        """Return rows × labels, of about 0 to 1, given the `targets` of the `labelled` rows."""
        if not len(labelled):
            return self.prior[rows]
        covariance = self._covariance(labelled, labelled) + _NOISE * np.eye(len(labelled))
        factor, expected = (
            scipy.linalg.cho_factor(covariance, overwrite_a=True),
            self.prior[labelled],
        )
        of_targets, of_prior = (
            scipy.linalg.cho_solve(factor, y) for y in (targets.toarray(), expected)
        )
        agreement, size = (_TRUST_IN_NAMES + np.vdot(expected, y) for y in (of_targets, of_prior))
        trust = float(np.clip(agreement / size, 0, 1))
        weights = (of_targets - trust * of_prior).astype(np.float32)
        corrections = [
            self._covariance(rows[at], labelled) @ weights for at in row_slices(len(rows))
        ]
        scores: Array = trust * self.prior[rows] + np.concatenate(corrections)
        return scores

    def _covariance(self, rows: Array, others: Array) -> Array:
        """It is 0 for unrelated texts, so that a few rows of one label cannot draw all to it."""
        cosines = self.vectors[rows] @ self.vectors[others].T
        nearness = np.expm1(_LOCALITY * cosines) / float(np.expm1(_LOCALITY))
        covariance: Array = nearness + _SAME_PRIOR * self.prior[rows] @ self.prior[others].T
        return covariance


def margins(scores: Array) -> Array:
    """Return each row's lead of its best label over the second."""
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    lead: Array = best - second
    return lead


def _prior(likeness: Array, vectors: Array) -> Array:
    """Return each text's soft assignment to the labels, given its `likeness` to each description.

    The descriptions count in every round, or small labels would take parts of large ones.
    """
    logits = 2 * _SHARPNESS * likeness
    for _ in range(_ROUNDS):
        shares = scipy.special.softmax(logits, axis=1)
        sizes = np.log(shares.mean(axis=0) + 0.1 / shares.shape[1])
        to_centres = vectors @ unit(shares.T @ vectors).T
        logits = _SHARPNESS * (likeness + _CENTRES_SHARE * to_centres) + _SIZE_EFFECT * sizes
    prior: Array = scipy.special.softmax(logits / _PRIOR_SOFTNESS, axis=1)
    return prior

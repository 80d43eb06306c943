"""How a ridge regression's freedom and error vary with its penalty, without fitting it.

With s the eigenvalues of ZZᵀ, and e the targets' squared length along each eigenvector,

    df(λ) = 1 + Σ s / (s + λ)    RSS(λ) = Σ e λ² / (s + λ)²    GCV(λ) = n RSS / (n − df)²

(Golub, Heath and Wahba 1979). The 1 is the intercept's. Small problems have these sums from an
eigendecomposition, and large ones estimate them by quadrature.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from textcat.solvers.centred import Centred
from textcat.solvers.lanczos import Quadrature, quadrature
from textcat.solvers.normal_equations import nonzero_eigenpairs

LEAST_PENALTY = 0.01
"""For rows of length 1. Below it, the quadrature would need many more steps."""

_PENALTIES = np.geomspace(LEAST_PENALTY, 100, 81)
_STEPS, _PROBES, _MOST_TARGETS = 50, 8, 24


@dataclass(frozen=True)
class RidgePath:
    spectrum: Quadrature
    """s, and how many times each counts."""
    energies: Quadrature
    """s and e. What no weights can fit lies at s = 0."""
    is_estimate: bool

    @classmethod
    def exact(cls, problem: Centred) -> "RidgePath":
        documents, terms = problem.features.shape
        dual, targets = documents <= terms, problem.targets()
        squares, vectors = nonzero_eigenpairs(problem.gram(dual=dual), problem.noise)
        along = vectors.T @ (targets if dual else problem.transposed_times(targets))
        energies = np.square(along).sum(axis=1) / (1 if dual else squares)
        beyond = max(0.0, np.square(targets).sum() - energies.sum())
        return cls(
            Quadrature(squares, np.ones_like(squares)),
            Quadrature(np.append(squares, 0), np.append(energies, beyond)),
            is_estimate=False,
        )

    @classmethod
    def estimated(
        cls, problem: Centred, seed: int, progress: Callable[[float], None]
    ) -> "RidgePath":
        """Return the path estimated by quadrature.

        Random signs probe the trace, and stand in for the labels where those are many.
        """
        (documents, labels), random = problem.truth.shape, np.random.default_rng(seed)
        probes = random.choice([-1, 1], (documents, _PROBES)) / np.sqrt(_PROBES)
        mixture = random.choice([-1, 1], (labels, _MOST_TARGETS)) / np.sqrt(_MOST_TARGETS)
        targets = problem.targets(mixture if labels > _MOST_TARGETS else None)
        vectors = np.hstack([probes, targets]).astype(problem.features.dtype)
        nodes, masses = quadrature(
            partial(problem.gram_times, dual=True), vectors, _STEPS, progress
        )
        spectrum, energies = (
            Quadrature(nodes[columns].clip(0).ravel(), masses[columns].ravel())
            for columns in (slice(_PROBES), slice(_PROBES, None))
        )
        return cls(spectrum, energies, is_estimate=True)

    def degrees_of_freedom(self, penalty: float) -> float:
        squares, counts = self.spectrum
        return 1 + float(counts @ (squares / (squares + penalty)))

    def best_penalty(self, rows: int) -> float:
        return float(min(_PENALTIES, key=lambda penalty: self._gcv(penalty, rows)))

    def _gcv(self, penalty: float, rows: int) -> float:
        squares, energies = self.energies
        residual = energies @ np.square(penalty / (squares + penalty))
        spare = rows - self.degrees_of_freedom(penalty)
        return float(rows * residual / spare**2) if spare > 0 else np.inf


def distinct_rows(problem: Centred) -> int:
    """Return the number of distinct rows, which is the n of GCV.

    A row's copy predicts it, so counting both would always favour λ = 0.
    """
    features, truth, random = problem.features, problem.truth, np.random.default_rng(0)
    marks = features.times(random.random((features.shape[1], 1)))[:, 0]
    return len(np.unique(marks + truth @ random.random(truth.shape[1])))

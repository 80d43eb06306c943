"""Trying options on held-out folds, as `compare` and `auto` do."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from textcat.arrays import Array
from textcat.options.resolved import Options
from textcat.training import held_out
from textcat.training.held_out import HeldOut
from textcat.training.jobs import run_jobs
from textcat.training.problem import Problem
from textcat.training.progress import Meter


@dataclass(frozen=True)
class Trial:
    options: Options
    folds: Sequence[HeldOut]
    seconds: float

    @classmethod
    def run(cls, problem: Problem, options: Options, folds: Sequence[int], meter: Meter) -> "Trial":
        jobs = [partial(held_out.score_fold, problem, options, fold) for fold in folds]
        started = time.perf_counter()
        scored = run_jobs(jobs, options.training, meter)
        return cls(options, scored, time.perf_counter() - started)

    def credits(self) -> Array:
        """Each held-out row's accuracy, from 0 to 1."""
        return np.concatenate([credit(fold) for fold in self.folds])

    def lead_over(self, other: "Trial") -> float:
        """By how many standard errors this is the more accurate, row by row on the same folds."""
        differences = self.credits() - other.credits()
        return float(differences.sum() / np.sqrt(1 + np.square(differences).sum()))


def credit(held: HeldOut) -> Array:
    """For a row with r labels, the share of them that is among its r best scores."""
    sizes = np.diff(held.truth.indptr)
    if sizes.max() <= 1:
        best = held.scores.argmax(axis=1)
        return np.asarray(held.truth[np.arange(len(best)), best], np.float64)
    ranked = np.argsort(-held.scores, axis=1, kind="stable")[:, : sizes.max()]
    right = np.take_along_axis(held.truth.toarray(), ranked, axis=1)
    found: Array = (right * (np.arange(sizes.max()) < sizes[:, None])).sum(axis=1) / sizes.clip(1)
    return found

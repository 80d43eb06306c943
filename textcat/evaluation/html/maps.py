"""Maps of the labels: Fisher's projection of a model's scores for a sample of the texts.

Scores have few dimensions and every method gives them, so a map shows what the model tells apart.
Two dimensions cannot keep many labels apart, so those that are mixed up get maps of their own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg
from scipy.stats import rankdata

from textcat.data.corpus import take
from textcat.data.examples import Examples
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import Report
from textcat.model.model import Model, stages_of
from textcat.runtime.arrays import Array

_SIDE = 1000
_MOST_LABELS, _FEW_LABELS = 80, 10
_MOST_CLOSE_UPS = 12
_RIVALS = 2  # three centres lie in a plane, so a close-up hides nothing between them
_POINTS, _LEAST_PER_LABEL = 1200, 40
_LEAST_SHRINKAGE = 0.01
_EVENNESS = 0.75
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Cloud:
    """One label's texts. Each coordinate of a point runs from 0 to 1000."""

    label: str
    centre: list[int]
    right: list[list[int]]
    wrong: list[list[int]]
    """The texts whose best guess is not a label of theirs."""


@dataclass(frozen=True)
class Projection:
    title: str
    dimensions: int
    is_evened: bool
    """Whether crowded stretches of each axis are widened."""
    clouds: list[Cloud]


@dataclass(frozen=True)
class _Sample:
    names: list[str]
    """The names of all the model's labels."""
    labels: Array
    scored: list[int]
    """The label of each column of `scores`, ascending."""
    scores: Array
    right: Array


def label_maps(
    model: Model, examples: Examples, outcomes: Outcomes, report: Report
) -> list[Projection]:
    """Return an overview map, then close-ups. A map whose scores separate nothing is left out."""
    names = list(map(str, model.labels))
    rows_of = _rows_by_label(examples, outcomes, len(names))
    drawn = sorted(sorted(rows_of, key=lambda label: -len(rows_of[label]))[:_MOST_LABELS])
    if len(drawn) < 2:
        return []
    is_whole = len(drawn) == len(rows_of)
    views = [("All labels" if is_whole else f"The {len(drawn)} commonest labels", drawn)]
    if len(drawn) > 1 + _RIVALS:
        groups = _confused_groups(report, {names[label]: label for label in rows_of})
        views += [(f"Around {names[group[0]]}", group) for group in groups]
    quota = max(_LEAST_PER_LABEL, _POINTS // len(drawn))
    generator = np.random.default_rng(0)
    needed = sorted({label for _, group in views for label in group})
    chosen = [generator.permutation(rows_of[label])[:quota] for label in needed]
    rows, labels = np.concatenate(chosen), np.repeat(needed, list(map(len, chosen)))
    own = take(examples, rows.tolist())
    fields = {name: column for name, column in (own.fields or {}).items() if name in model.fields}
    stages = stages_of(model)
    parts = model._in_chunks(
        own.texts, fields, lambda *part: stages.scores(*part)[0].of_labels(np.array(needed))
    )
    sample = _Sample(names, labels, needed, np.vstack(list(parts)), outcomes.right[rows, 0])
    return [drawing for view in views if (drawing := _project(sample, *view))]


def _rows_by_label(examples: Examples, outcomes: Outcomes, known: int) -> dict[int, list[int]]:
    """Return each label's rows. A row with several labels goes under the rarest, most telling."""
    sizes = examples.targets.count_nonzero(axis=0).tolist()
    rows_of = defaultdict(list)
    for row, numbers in enumerate(examples.label_numbers()):
        if outcomes.answerable[row] and (own := [label for label in numbers if label < known]):
            rows_of[min(own, key=sizes.__getitem__)].append(row)
    return rows_of


def _confused_groups(report: Report, numbers: dict[str, int]) -> Iterator[list[int]]:
    """The most confused labels, each followed by its chief rivals."""
    rivals: dict[int, Counter[int]] = defaultdict(Counter)
    for label, guesses in report.confusion.items():
        for guess, rows in guesses.items():
            one, other = numbers.get(str(label)), numbers.get(str(guess))
            if one is not None and other is not None and one != other:
                rivals[one][other] += rows
                rivals[other][one] += rows
    waiting = sorted(rivals, key=lambda label: -rivals[label].total())
    for _ in range(_MOST_CLOSE_UPS):
        if waiting:
            group = [waiting[0], *(rival for rival, _ in rivals[waiting[0]].most_common(_RIVALS))]
            waiting = [label for label in waiting if label not in group]
            yield group


def _project(sample: _Sample, title: str, group: Sequence[int]) -> Projection | None:
    rows = np.isin(sample.labels, group)
    labels, right = sample.labels[rows], sample.right[rows]
    scores = sample.scores[rows][:, np.searchsorted(sample.scored, group)].astype(float)
    # With few rows to a dimension, the projection would find a separation that is not there.
    shrinkage = max(_LEAST_SHRINKAGE, len(group) / len(labels))
    points = scores @ fisher_directions(scores, labels, shrinkage)[:, :2]
    if not points.shape[1]:
        return None
    points = _spanning(points, 1)
    # A few distinct labels would take all the room, and leave the rest in one heap.
    if is_evened := len(group) > _FEW_LABELS:
        points = (1 - _EVENNESS) * points + _spanning(rankdata(points, axis=0), _EVENNESS)
    clouds = [
        Cloud(
            sample.names[label],
            _rounded(points[labels == label].mean(axis=0)),
            _rounded(points[(labels == label) & right]),
            _rounded(points[(labels == label) & ~right]),
        )
        for label in group
    ]
    return Projection(title, points.shape[1], is_evened, clouds)


def _spanning(points: Array, length: float) -> Array:
    spread: Array = length * (points - points.min(axis=0)) / np.ptp(points, axis=0)
    return spread


def _rounded(points: Array) -> list[Any]:
    rounded: list[Any] = (_SIDE * points).round().astype(int).tolist()
    return rounded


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

"""Whether one model is better than another, judged row by row on the same rows.

Two reports cannot answer that: their rows differ, and hard rows make a better model look worse.
`auto`, the choice of an encoder's weight, `evaluate` and the service's promotion all ask here.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from textcat.data.taxonomy import ancestry
from textcat.metrics.gate import LabelChange, VersionComparison
from textcat.runtime.arrays import Array

# With these, an equally good version is seldom turned down.
_STANDARD_ERRORS = 2.0
_CHANCE_FOR_ALL_LABELS = 0.02
_STANDARD_ERRORS_FOR_A_TARGET = 2.5
# Thresholds are fitted anew in each training, which moves many of a label's rows the same way.
_SLACK, _WIDE_SLACK = 0.1, 0.25
_SLACK_FOR_COPIES = 0.03
# Of the old errors. Near twins differ on so few rows that a handful would pass for a real drop.
_LEAST_RISE = 0.03
_RESAMPLINGS, _MOST_RESAMPLED = 100, 20_000
_LISTED_LABELS = 10

LabelsByRow = Sequence[frozenset[str]]
"""The labels of each row."""


class PairedTest(NamedTuple):
    difference: float
    """The new model's mean accuracy minus the old one's."""
    standard_error: float

    @classmethod
    def of(cls, old: Array, new: Array) -> "PairedTest":
        """Return the test of two models, given each row's accuracy under each.

        It is McNemar's test with one more disagreement, so that a few rows prove nothing.
        """
        differences = new - old
        spread = np.sqrt(1 + np.square(differences).sum())
        return cls(float(differences.mean()), float(spread / len(differences)))

    @property
    def z(self) -> float:
        """The difference, in standard errors."""
        return self.difference / self.standard_error


class Answer(NamedTuple):
    """What a model made of one row."""

    likeliest: frozenset[str]
    """Its guess without `costs` or `target_recall`."""
    guessed: frozenset[str]
    answered: frozenset[str]
    """What passed its thresholds."""
    confidence: float


@dataclass(frozen=True)
class Aims:
    """What the user asked of a model, by which its versions are also judged."""

    costs: Mapping[str, float] = field(default_factory=dict)
    target_recall: Mapping[str, float] = field(default_factory=dict)
    target_precision: float | None = None
    multi_label: bool = False
    separator: str | None = None
    """Between a label's levels. An answer may then be a parent of the true label."""


def compare_answers(
    old: Sequence[Answer],
    new: Sequence[Answer],
    truths: LabelsByRow,
    texts: Array,
    aims: Aims,
    allowance: float,
) -> VersionComparison:
    """Compare two models' answers for the same rows. `allowance` is added to `noise`.

    `texts` is equal for copies of a text, which are no more evidence than one.
    """
    before, after = ([answer.guessed for answer in each] for each in (old, new))
    old_f1, new_f1 = _row_f1s(before, truths), _row_f1s(after, truths)
    changes = _label_changes(before, after, truths)
    rows = {key: row for row, key in enumerate(zip(texts.tolist(), truths, strict=True))}.values()
    once = [old[row] for row in rows], [new[row] for row in rows], [truths[row] for row in rows]
    # But a text that makes up much of the traffic may not go wrong.
    overall = [*_overall(*once, aims, allowance)] or [
        *_overall(old, new, truths, aims, allowance + _SLACK_FOR_COPIES)
    ]
    target = aims.target_precision
    right = [_with_parents(true, aims.separator) for true in once[2]]
    of_answers = _of_precision(*once[:2], right, target) if target else _of_coverage(*once[:2])
    regressions = [*overall, *_of_labels(*once, aims), *of_answers]
    return VersionComparison(
        len(truths),
        float(old_f1.mean()),
        float(new_f1.mean()),
        _noise(1 - old_f1, 1 - new_f1) + allowance,
        gained=[c for c in reversed(changes) if c.new_f1 > c.old_f1][:_LISTED_LABELS],
        lost=[c for c in changes if c.new_f1 < c.old_f1][:_LISTED_LABELS],
        regressions=regressions,
        changed_rows=sum(a.answered != b.answered for a, b in zip(old, new, strict=True)),
        changed=[],
    )


def _with_parents(labels: frozenset[str], separator: str | None) -> frozenset[str]:
    return (
        frozenset(n for label in labels for n in ancestry(label, separator))
        if separator
        else labels
    )


def row_f1(guessed: frozenset[str], true: frozenset[str]) -> float:
    return 2 * len(guessed & true) / (len(guessed) + len(true)) if guessed or true else 1.0


def _row_f1s(guesses: LabelsByRow, truths: LabelsByRow) -> Array:
    return np.array(list(map(row_f1, guesses, truths)))


def _overall(
    old: Sequence[Answer], new: Sequence[Answer], truths: LabelsByRow, aims: Aims, allowance: float
) -> Iterator[str]:
    """Judge by the user's costs or, without any, by accuracy."""

    def cost(answer: Answer, true: frozenset[str]) -> float:
        extra = len(answer.guessed - true) if aims.multi_label else 0
        return extra + sum(aims.costs.get(label, 1) for label in true - answer.guessed)

    if aims.costs:
        before, after = (np.array(list(map(cost, each, truths)), float) for each in (old, new))
        change = f"The total cost rose from {before.sum():,.0f} to {after.sum():,.0f}."
    else:
        before, after = (1 - _row_f1s([a.likeliest for a in each], truths) for each in (old, new))
        change = f"The share right fell from {1 - before.mean():.1%} to {1 - after.mean():.1%}."
    if (after - before).mean() > _noise(before, after) + allowance:
        yield change


def _noise(before: Array, after: Array) -> float:
    """Return the largest rise in the rows' mean loss that chance would explain."""
    by_chance = _STANDARD_ERRORS * PairedTest.of(before, after).standard_error
    return max(by_chance, _LEAST_RISE * float(before.mean()))


def _of_labels(
    before: Sequence[Answer], after: Sequence[Answer], truths: LabelsByRow, aims: Aims
) -> Iterator[str]:
    """Yield a sentence for each label that is found far less often, or wrongly given far more."""
    old, new = ([answer.guessed for answer in each] for each in (before, after))
    had, lost, found, invented, dropped = (Counter[str]() for _ in range(5))
    for was, now, true in zip(old, new, truths, strict=True):
        had.update(was & true)
        if was != now:
            lost.update((was - now) & true)
            found.update((now - was) & true)
            invented.update(now - was - true)
            dropped.update(was - now - true)
    level = _level([*(lost + found).values(), *(invented + dropped).values()])
    for change in _label_changes(old, new, truths):
        label, rows, target = change.label, change.rows, aims.target_recall.get(change.label)
        then, recall = had[label] / rows, (had[label] + found[label] - lost[label]) / rows
        has_fallen = _falls_short(recall, target, rows) if target else recall < (1 - _SLACK) * then
        is_diluted = change.new_f1 < change.old_f1 * (1 - (_WIDE_SLACK if target else _SLACK))
        if has_fallen and _sign_test(lost[label], found[label]) < level:
            yield f"The recall of {label!r} fell from {then:.1%} to {recall:.1%} of {rows:,} rows."
        elif is_diluted and _sign_test(invented[label], dropped[label]) < level:
            yield (
                f"{label!r} is wrongly given more often: its F1 fell from {change.old_f1:.1%} to "
                f"{change.new_f1:.1%}."
            )


def _level(sizes: Sequence[int]) -> float:
    """Return the p-value below which a label's sign test counts, given each test's changes.

    It is Bonferroni's correction as Tarone has it: a test too small ever to pass is not counted.
    """
    least = 0.5 ** np.array(sizes, float)
    levels = (_CHANCE_FOR_ALL_LABELS / tests for tests in count(1))
    return next(level for tests, level in enumerate(levels, 1) if (least < level).sum() <= tests)


def _of_coverage(old: Sequence[Answer], new: Sequence[Answer]) -> Iterator[str]:
    """Yield a sentence if thresholds leave far more texts unanswered."""
    before, after = (np.array([bool(a.answered) for a in each], float) for each in (old, new))
    test = PairedTest.of(before, after)
    if -test.z > _STANDARD_ERRORS_FOR_A_TARGET and -test.difference > _WIDE_SLACK * before.mean():
        yield f"The share answered fell from {before.mean():.1%} to {after.mean():.1%}."


def _of_precision(
    old: Sequence[Answer], new: Sequence[Answer], truths: LabelsByRow, target: float
) -> Iterator[str]:
    """Yield a sentence if the target is missed by more than before, or reached for fewer texts."""
    (was, then), (now, given) = (_precision(each, truths) for each in (old, new))
    of_both = given * then / max(given + then, 1)  # for the noise of a difference
    if then and not given:
        yield "It answers nothing, where the other version did."
    elif of_both and _falls_short(now, target, given) and _falls_short(now, was, of_both):
        yield f"The precision fell from {was:.1%} to {now:.1%}, under the target of {target:.1%}."
    rows = range(0, len(truths), -(-len(truths) // _MOST_RESAMPLED))
    weights = np.random.default_rng(0).poisson(size=(_RESAMPLINGS, len(rows)))
    weights[0] = 1
    before, after = (
        _coverage_at(target, [each[row] for row in rows], [truths[row] for row in rows], weights)
        for each in (old, new)
    )
    noise = _STANDARD_ERRORS_FOR_A_TARGET * (after - before).std()
    if before[0] - after[0] > max(noise, _SLACK * before[0]):
        yield (
            f"The share that can be answered at a precision of {target:.1%} fell from "
            f"{before[0]:.1%} to {after[0]:.1%}."
        )


def _precision(answers: Sequence[Answer], truths: LabelsByRow) -> tuple[float, int]:
    """Return the share of the labels given that is right, and how many were given."""
    given = sum(len(answer.answered) for answer in answers)
    right = sum(len(a.answered & true) for a, true in zip(answers, truths, strict=True))
    return right / max(given, 1), given


def _coverage_at(
    precision: float, answers: Sequence[Answer], truths: LabelsByRow, weights: Array
) -> Array:
    """Return the most that any threshold answers at a precision, under each row of `weights`."""
    order = np.argsort([-answer.confidence for answer in answers], kind="stable")
    right = np.array([bool(a.guessed & true) for a, true in zip(answers, truths, strict=True)])
    passed, hits = weights[:, order].cumsum(axis=1), (weights * right)[:, order].cumsum(axis=1)
    coverage: Array = (passed * (hits >= precision * passed)).max(axis=1) / passed[:, -1].clip(1)
    return coverage


def _falls_short(share: float, wanted: float, rows: float) -> bool:
    noise = _STANDARD_ERRORS_FOR_A_TARGET * math.sqrt(wanted * (1 - wanted) / rows)
    return share < wanted - noise


def _sign_test(worse: int, better: int) -> float:
    """Return the chance of so many changes for the worse, if each could have gone either way."""
    from scipy import special

    return float(special.bdtr(better, worse + better, 0.5)) if worse else 1.0


def _label_changes(old: LabelsByRow, new: LabelsByRow, truths: LabelsByRow) -> list[LabelChange]:
    """Return each label's F1 under both models, the greatest loss first, weighted by rows."""
    support = Counter(label for true in truths for label in true)

    def f1s(guesses: LabelsByRow) -> list[float]:
        given = Counter(label for guessed in guesses for label in guessed)
        right = Counter(
            label for g, true in zip(guesses, truths, strict=True) for label in g & true
        )
        return [2 * right[label] / (given[label] + rows) for label, rows in support.items()]

    changes = map(LabelChange, support, support.values(), f1s(old), f1s(new))
    return sorted(changes, key=lambda c: (c.rows * (c.new_f1 - c.old_f1), c.label))

"""Whether a new version of a model is as good as the old, judged on rows that neither trained on.

Two reports cannot answer that: their rows differ, and hard rows make a better model look worse.
"""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from textcat.corpus import Corpus, Label
from textcat.errors import TextcatWarning
from textcat.evaluation.evaluate import examine
from textcat.model import Model, stages_of
from textcat.outcomes import Outcomes

_STANDARD_ERRORS = 1.5  # an equally good model is turned down one time in fifteen
_COST_OF_RELABELLING = 0.01  # a model of merged labels is a little worse than merged answers are
_LISTED_LABELS = 10


@dataclass(frozen=True)
class LabelChange:
    label: str
    rows: int
    old_f1: float
    new_f1: float


@dataclass(frozen=True)
class Succession:
    rows: int
    old_accuracy: float
    """Multi-label: the mean F1 of a row's labels."""
    new_accuracy: float
    noise: float
    """The largest drop that chance would explain."""
    gained: list[LabelChange]
    lost: list[LabelChange]

    @property
    def is_worse(self) -> bool:
        return self.old_accuracy - self.new_accuracy > self.noise


class _Answer(NamedTuple):
    guessed: frozenset[str]
    true: frozenset[str]


def judge_succession(
    old: Model,
    new: Model,
    validation: Corpus | None = None,
    renamed: Mapping[str, Label | None] | None = None,
) -> Succession | None:
    """On `validation`, or else on the rows that both held out. None if there are no such rows.

    `renamed` turns the old model's labels into the new one's, which `validation` already has.
    """
    before, after = _answers(old, validation), _answers(new, validation)
    shared = sorted(before.keys() & after.keys())
    if not shared:
        return None
    names = {str(label): (renamed or {}).get(str(label), label) for label in old.labels}
    truths = [after[key].true for key in shared]
    new_guesses = [after[key].guessed for key in shared]
    old_guesses = [
        frozenset(str(names[label]) for label in before[key].guessed if names[label] is not None)
        for key in shared
    ]
    old_credit, new_credit = (
        np.array(list(map(_f1, g, truths))) for g in (old_guesses, new_guesses)
    )
    noise = _STANDARD_ERRORS * np.sqrt(1 + np.square(new_credit - old_credit).sum()) / len(shared)
    is_relabelled = any(str(name) != label for label, name in names.items())
    changes = _label_changes(old_guesses, new_guesses, truths)
    return Succession(
        len(shared),
        float(old_credit.mean()),
        float(new_credit.mean()),
        float(noise + _COST_OF_RELABELLING * is_relabelled),
        gained=[c for c in reversed(changes) if c.new_f1 > c.old_f1][:_LISTED_LABELS],
        lost=[c for c in changes if c.new_f1 < c.old_f1][:_LISTED_LABELS],
    )


def _answers(model: Model, validation: Corpus | None) -> dict[int, _Answer]:
    """By validation row, or by the fingerprint of a held-out text."""
    stages = stages_of(model)
    outcomes: Outcomes | None = stages.outcomes
    labels = stages.labels
    if validation is not None:
        # As lists, so that a single-label and a multi-label version can be compared.
        as_lists = Model(replace(stages, multi_label=True))
        with warnings.catch_warnings(action="ignore", category=TextcatWarning):
            examples, outcomes = examine(as_lists, validation)
        labels, keys = examples.labels, list(range(len(examples)))
    elif outcomes is None or outcomes.source != "held_out":
        return {}
    else:
        keys = outcomes.fingerprints.tolist()
    names, rule = list(map(str, labels)), stages.guessing_rule()
    guesses = map(rule.accept, outcomes.labels.tolist(), outcomes.probabilities.tolist())
    truths = np.split(outcomes.true_labels, outcomes.true_bounds[1:-1])
    return {
        key: _Answer(*(frozenset(names[label] for label in each) for each in (guessed, true)))
        for key, guessed, true in zip(keys, guesses, truths, strict=True)
    }


def _f1(guessed: frozenset[str], true: frozenset[str]) -> float:
    return 2 * len(guessed & true) / (len(guessed) + len(true)) if guessed or true else 1.0


def _label_changes(
    old: Sequence[frozenset[str]], new: Sequence[frozenset[str]], truths: Sequence[frozenset[str]]
) -> list[LabelChange]:
    """The greatest loss first, counted in rows so that tiny labels do not crowd the list."""
    support = Counter(label for true in truths for label in true)

    def f1s(guesses: Sequence[frozenset[str]]) -> list[float]:
        given = Counter(label for guessed in guesses for label in guessed)
        right = Counter(
            label for g, true in zip(guesses, truths, strict=True) for label in g & true
        )
        return [2 * right[label] / (given[label] + rows) for label, rows in support.items()]

    changes = map(LabelChange, support, support.values(), f1s(old), f1s(new))
    return sorted(changes, key=lambda c: (c.rows * (c.new_f1 - c.old_f1), c.label))

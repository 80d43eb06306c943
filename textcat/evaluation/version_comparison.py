"""Comparing two versions of a model, on rows that neither was trained on."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textcat.data.corpus import Corpus
from textcat.data.labels import Label
from textcat.errors import TextcatWarning
from textcat.evaluation.evaluate import evaluate_rows
from textcat.metrics.comparison import VersionComparison
from textcat.metrics.outcomes import Outcomes
from textcat.model.model import Model, stages_of

_COST_OF_RELABELLING = 0.01  # a model of merged labels is a little worse than merged answers are


class _Answer(NamedTuple):
    guessed: frozenset[str]
    true: frozenset[str]


def compare_versions(
    old: Model,
    new: Model,
    validation: Corpus | None = None,
    renamed: Mapping[str, Label | None] | None = None,
) -> VersionComparison | None:
    """Compare two models on `validation`, or else on the rows that both held out.

    Returns None if there are no such rows.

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
    is_relabelled = any(str(name) != label for label, name in names.items())
    allowance = _COST_OF_RELABELLING * is_relabelled
    return VersionComparison.of(old_guesses, new_guesses, truths, allowance)


def _answers(model: Model, validation: Corpus | None) -> dict[int, _Answer]:
    """The model's answers, by validation row or else by the fingerprint of a held-out text."""
    stages = stages_of(model)
    outcomes: Outcomes | None = stages.outcomes
    labels = stages.labels
    if validation is not None:
        # As lists, so that a single-label and a multi-label version can be compared.
        as_lists = Model(replace(stages, labels=replace(labels, multi_label=True)))
        with warnings.catch_warnings(action="ignore", category=TextcatWarning):
            examples, outcomes = evaluate_rows(as_lists, validation)
        labels, keys = examples.label_set, list(range(len(examples)))
    elif outcomes is None or outcomes.source != "held_out":
        return {}
    else:
        keys = outcomes.fingerprints.tolist()
    names, rule = list(labels.numbers), stages.guessing_rule()
    guesses = map(rule.accept, outcomes.labels.tolist(), outcomes.probabilities.tolist())
    truths = np.split(outcomes.true_labels, outcomes.true_indptr[1:-1])
    return {
        key: _Answer(*(frozenset(names[label] for label in each) for each in (guessed, true)))
        for key, guessed, true in zip(keys, guesses, truths, strict=True)
    }

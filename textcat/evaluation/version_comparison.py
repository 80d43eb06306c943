"""Comparing two versions of a model, on rows that neither was trained on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textcat.data.corpus import Corpus, RowId
from textcat.data.labels import Label, LabelSet
from textcat.evaluation.outcomes import outcomes_on, row_fingerprints
from textcat.metrics.comparison import Aims, Answer, compare_answers, row_f1
from textcat.metrics.gate import ChangedAnswer, VersionComparison
from textcat.metrics.outcomes import Outcomes
from textcat.model.model import Model, stages_of
from textcat.runtime.arrays import Array

_COST_OF_RELABELLING = 0.01  # a model of merged labels is a little worse than merged answers are
_LISTED_CHANGES = 100

Renaming = Mapping[str, Label | None]
"""Turns the old model's labels into the new one's."""


class _Side(NamedTuple):
    """One model's part in a comparison."""

    model: Model
    outcomes: Outcomes
    labels: LabelSet
    rows: Array


def compare_on(
    old: Model, new: Model, corpus: Corpus, renamed: Renaming | None = None
) -> VersionComparison:
    """Compare two models on a corpus, whose labels are named as the new one has them."""
    sides = []
    for model in old, new:
        examples, outcomes = outcomes_on(model, corpus, as_lists=True)
        sides.append(_Side(model, outcomes, examples.label_set, np.arange(len(examples))))
    texts = dict(enumerate(zip(examples.ids, examples.texts, strict=True)))
    return _compare(sides[0], sides[1], renamed or {}, texts)


def compare_held_out(
    old: Model, new: Model, corpus: Corpus, renamed: Renaming | None = None
) -> Iterator[VersionComparison]:
    """Yield a comparison for each way in which both models held out some of the same rows.

    `corpus` has the new one's training rows, from which the texts of changed answers are taken.
    """
    before, hashes = _held_out(old), None
    for split, after in _held_out(new).items():
        if split not in before:
            continue
        shared, *rows = np.intersect1d(
            before[split].fingerprints, after.fingerprints, return_indices=True
        )
        if not len(shared):
            continue
        hashes = row_fingerprints(new, corpus) if hashes is None else hashes
        _, places, found = np.intersect1d(shared, hashes, return_indices=True)
        ids = corpus.ids or range(len(corpus))
        pairs = zip(places.tolist(), found.tolist(), strict=True)
        yield _compare(
            _Side(old, before[split], stages_of(old).labels, rows[0]),
            _Side(new, after, stages_of(new).labels, rows[1]),
            renamed or {},
            {place: (ids[row], corpus.texts[row]) for place, row in pairs},
        )


def _held_out(model: Model) -> dict[str, Outcomes]:
    outcomes = stages_of(model).outcomes
    kinds = (outcomes, outcomes.shuffled) if outcomes else ()
    return {each.split: each for each in kinds if each and each.split}


def _compare(
    old: _Side, new: _Side, renamed: Renaming, texts: Mapping[int, tuple[RowId, str]]
) -> VersionComparison:
    before, after = _answers(old, renamed), _answers(new, {})
    names = list(new.labels.numbers)
    lists = np.split(new.outcomes.true_labels, new.outcomes.true_indptr[1:-1])
    truths = [frozenset(names[label] for label in lists[row]) for row in new.rows]
    is_relabelled = any(str(renamed.get(name, name)) != name for name in old.labels.numbers)
    aims = _aims(old.model, new.model)
    hashes, allowance = new.outcomes.fingerprints[new.rows], _COST_OF_RELABELLING * is_relabelled
    comparison = compare_answers(before, after, truths, hashes, aims, allowance)
    changed = [
        (texts[at], true, was.answered, now.answered)
        for at, (true, was, now) in enumerate(zip(truths, before, after, strict=True))
        if was.answered != now.answered and at in texts
    ]
    changed.sort(key=lambda each: row_f1(each[3], each[1]) - row_f1(each[2], each[1]))
    listed = [
        ChangedAnswer(*text, sorted(true), sorted(was), sorted(now))
        for text, true, was, now in changed[:_LISTED_CHANGES]
    ]
    return replace(comparison, changed=listed)


def _aims(old: Model, new: Model) -> Aims:
    """Return the new model's aims, or the old one's where it has none of that kind."""
    costs, recalls, precision = (
        new.options.get(name) or old.options.get(name)
        for name in ("costs", "target_recall", "target_precision")
    )
    return Aims(
        costs or {}, recalls or {}, precision, new.multi_label, stages_of(new).labels.separator
    )


def _answers(side: _Side, renamed: Renaming) -> list[Answer]:
    stages = stages_of(side.model)
    names = [renamed.get(name, name) for name in side.labels.numbers]

    def named(outcomes: Outcomes, mask: Array) -> Sequence[frozenset[str]]:
        rows = np.where(mask, outcomes.labels, -1)[side.rows].tolist()
        return [
            frozenset(str(names[at]) for at in row if at >= 0 and names[at] is not None)
            for row in rows
        ]

    plain = replace(stages, decision=replace(stages.default_decision, depth=stages.decision.depth))
    outcomes, guessed, answered, fallback = stages.decide(side.outcomes)
    given = list(named(outcomes, answered))
    for at, row in enumerate(side.rows.tolist()):
        if fallback[row] and outcomes.taxonomy:
            given[at] = frozenset(
                [outcomes.taxonomy.nodes[outcomes.path_nodes[row, fallback[row] - 1]]]
            )
    return list(
        map(
            Answer,
            named(*plain.decide(side.outcomes)[:2]),
            named(outcomes, guessed),
            given,
            outcomes.probabilities[side.rows, 0].tolist(),
        )
    )

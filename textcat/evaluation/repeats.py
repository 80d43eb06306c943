"""Texts that occur more than once. They are the same if they have the same tokens."""

from collections import defaultdict

import numpy as np

from textcat.data.corpus import RowId
from textcat.evaluation.findings import Conflict, Duplicate, NearRepeat, Variant
from textcat.training.training_set import TrainingSet


def find_repeats(training_set: TrainingSet) -> tuple[list[Duplicate], list[Conflict]]:
    """Return the repeated texts whose labels agree, and those whose labels conflict.

    Each list starts with the most repeated text.
    """
    examples, numbers = training_set.examples, training_set.examples.label_numbers()
    duplicates, conflicts = [], []

    def places(members: list[int]) -> tuple[list[int], list[RowId]]:
        return [examples.rows[at] for at in members], [examples.ids[at] for at in members]

    for group in _groups(training_set):
        by_label = defaultdict(list)
        for member in group:
            by_label[tuple(numbers[member])].append(member)
        duplicates += [
            Duplicate(examples.texts[members[0]], examples.labels[members[0]], *places(members))
            for members in by_label.values()
            if len(members) > 1
        ]
        if len(by_label) > 1:
            labels = [examples.labels[member] for member in group]
            conflicts.append(Conflict(examples.texts[group[0]], labels, *places(group)))
    return sorted(duplicates, key=_most_repeated), sorted(conflicts, key=_most_repeated)


def find_near_repeats(training_set: TrainingSet) -> list[NearRepeat]:
    """Return the families that have more than one text, the largest first."""
    examples, fingerprints = training_set.examples, training_set.counts.fingerprints
    families: dict[int, list[int]] = defaultdict(list)
    for position in np.argsort(examples.rows).tolist():
        families[training_set.split.families[position]].append(position)
    found = [
        NearRepeat(
            [
                Variant(
                    examples.rows[at], examples.ids[at], examples.texts[at], examples.labels[at]
                )
                for at in members
            ],
            [examples.rows[at] for at in members],
        )
        for members in families.values()
        if len(members) > 1 and np.ptp(fingerprints[members])
    ]
    return sorted(found, key=lambda family: -len(family.rows))


def _groups(training_set: TrainingSet) -> list[list[int]]:
    """The positions of each repeated text, in the order of their rows."""
    examples, fingerprints = training_set.examples, training_set.counts.fingerprints.tolist()
    columns = (examples.fields or {}).values()
    groups: dict[object, list[int]] = defaultdict(list)
    for position in np.argsort(examples.rows).tolist():
        # Texts without a word all have the fingerprint 0, however much they differ.
        text = fingerprints[position] or examples.texts[position].strip()
        groups[text, *(column[position] for column in columns)].append(position)
    return [group for group in groups.values() if len(group) > 1]


def _most_repeated(repeat: Duplicate | Conflict) -> tuple[int, int]:
    return -len(repeat.rows), repeat.rows[0]

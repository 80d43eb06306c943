"""Texts that occur more than once. They count as the same if they have the same tokens."""

from collections import defaultdict

from textcat.corpus import RowId
from textcat.evaluation.findings import Conflict, Duplicate, row_label
from textcat.training.problem import Problem


def find_repeats(problem: Problem) -> tuple[list[Duplicate], list[Conflict]]:
    """Both with the most repeated text first."""
    examples, numbers = problem.examples, problem.examples.label_numbers()
    duplicates, conflicts = [], []

    def places(members: list[int]) -> tuple[list[int], list[RowId]]:
        return examples.rows[members].tolist(), [examples.ids[member] for member in members]

    for group in _groups(problem):
        by_label = defaultdict(list)
        for member in group:
            by_label[tuple(numbers[member])].append(member)
        duplicates += [
            Duplicate(examples.texts[members[0]], row_label(examples, label), *places(members))
            for label, members in by_label.items()
            if len(members) > 1
        ]
        if len(by_label) > 1:
            labels = [row_label(examples, numbers[member]) for member in group]
            conflicts.append(Conflict(examples.texts[group[0]], labels, *places(group)))
    return sorted(duplicates, key=_most_repeated), sorted(conflicts, key=_most_repeated)


def _groups(problem: Problem) -> list[list[int]]:
    """The positions of each repeated text, in the order of their rows."""
    examples, fingerprints = problem.examples, problem.counts.fingerprints.tolist()
    groups: dict[int | str, list[int]] = defaultdict(list)
    for position in examples.rows.argsort().tolist():
        # Texts without a word all have the fingerprint 0, however much they differ.
        groups[fingerprints[position] or examples.texts[position].strip()].append(position)
    return [group for group in groups.values() if len(group) > 1]


def _most_repeated(repeat: Duplicate | Conflict) -> tuple[int, int]:
    return -len(repeat.rows), repeat.rows[0]

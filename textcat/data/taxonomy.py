"""Labels that are paths, such as `Food > Drinks > Tea`, and the tree that they make."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textcat.errors import DataError

if TYPE_CHECKING:
    from textcat.data.scores import Scores
    from textcat.runtime.arrays import Array

MOST_LEVELS = 20
LEVEL_SEPARATOR = " > "

_USUAL_SEPARATORS = ">>", ">", "::", "/", "|", "\\", ":"
_WITHIN_NAMES = set("-–/.:,_&+")  # as in e-mail and TCP/IP


@dataclass(frozen=True)
class Taxonomy:
    nodes: Sequence[str]
    """Every label, and every start of one."""
    paths: "Array"
    """labels × levels: each label's nodes from the top down, and -1 past its end."""

    @classmethod
    def of(cls, labels: Iterable[object], separator: str) -> "Taxonomy":
        import numpy as np

        numbers: dict[str, int] = {}
        paths = [
            [numbers.setdefault(node, len(numbers)) for node in ancestry(str(label), separator)]
            for label in labels
        ]
        levels = max(map(len, paths), default=1)
        padded = [path + [-1] * (levels - len(path)) for path in paths]
        return cls(list(numbers), np.array(padded, np.int64).reshape(-1, levels))

    def path_probabilities(
        self, guesses: "Array", chances: "Scores", allowed: "Array | None" = None
    ) -> "Array":
        """Return texts × levels: for each node of a guess, the sum over the labels below it.

        Off a shortlist, only `allowed` labels count. Where several can apply, 1 caps the sum.
        """
        import numpy as np

        sums, labels = [], chances.labels
        for level in self.paths.T:
            own = level[guesses]
            is_below = (level[labels] == own[:, None]) & (own[:, None] >= 0)
            sums.append((chances.values * is_below).sum(axis=1))
            if chances.others is not None and chances.others.any():
                counted = level >= 0 if allowed is None else (level >= 0) & allowed
                sizes = np.bincount(level[counted], minlength=len(self.nodes))[own] * (own >= 0)
                sums[-1] += chances.others * (sizes - (is_below & counted[labels]).sum(axis=1))
        return np.column_stack(sums).clip(max=1)


def steps(label: str, separator: str) -> list[str]:
    """Return a path's parts. Empty ones mean nothing, nor do spaces around most separators."""
    mark = separator.strip() or separator
    if mark != separator and mark in _WITHIN_NAMES:
        parts = re.split(rf"\s{re.escape(mark)}|{re.escape(mark)}\s", label)
    else:
        parts = label.split(mark)
    found = [step for part in parts if (step := part.strip())]
    if len(found) > MOST_LEVELS:
        raise DataError(f"The label {label!r:.60} has over {MOST_LEVELS} levels. Check hierarchy.")
    return found or [label]


def ancestry(label: str, separator: str) -> list[str]:
    """Return `Food`, `Food > Drinks` and `Food > Drinks > Tea` for the last of them."""
    parts = steps(label, separator)
    return [separator.join(parts[: depth + 1]) for depth in range(len(parts))]


def as_paths(labels: Iterable[object], separator: str) -> list[str]:
    """Return one row's labels, each spelt in one way, without any that is above another."""
    lines = [ancestry(str(label), separator) for label in labels]
    above = {node for line in lines for node in line[:-1]}
    return [line[-1] for line in lines if line[-1] not in above]


def for_branches(
    label_map: Mapping[Any, Any], labels: Iterable[object], separator: str
) -> dict[str, Any]:
    """Return a label map in which an entry for a branch has become one for each label in it.

    The deepest entry on a label's path decides.
    """

    def spelt(label: object) -> str:
        return ancestry(str(label), separator)[-1]

    entries = {spelt(old): None if new is None else spelt(new) for old, new in label_map.items()}
    expanded, unused = {}, dict(entries)
    for label in map(str, labels):
        line = ancestry(label, separator)
        if branch := next((node for node in reversed(line) if node in entries), None):
            new = entries[branch]
            expanded[label] = None if new is None else new + line[-1].removeprefix(branch)
            unused.pop(branch, None)
    return unused | expanded


def path_hints(labels: Sequence[object]) -> Iterator[str]:
    """Yield a hint if most labels have a separator, and share their first step with another."""
    names = list(map(str, labels))
    for mark in _USUAL_SEPARATORS:
        tops = [
            name.partition(mark)[0].strip() for name in names if mark in name and "://" not in name
        ]
        if 2 * len(tops) > len(names) and 1 < len(set(tops)) <= 0.75 * len(tops):
            separator = f" {mark} " if f" {mark} " in "".join(names) else mark
            yield (
                f"The labels look like paths. With the option hierarchy={separator!r}, the model "
                "can answer with a parent where it is unsure of the leaf."
            )
            return

"""A caller's rows, checked, with their labels numbered: what training and evaluation work on."""

import numbers
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat.data.arguments import filled_in
from textcat.data.corpus import COLUMN, Corpus, NoRowsError, RowId, as_list, take
from textcat.data.descriptions import Descriptions, as_text, relabelled
from textcat.data.labels import Label, LabelSet, LabelTally, RowLabel, unicode_key
from textcat.data.taxonomy import as_paths, for_branches
from textcat.display.wording import listing
from textcat.errors import DataError
from textcat.runtime.arrays import Array, Sparse

_HEAVIEST_WEIGHT = 1e9  # learners work in float32, which far larger weights overflow

LabelMap = Mapping[Any, Label | None]


@dataclass(frozen=True, repr=False, kw_only=True)
class Examples(Corpus):
    """A corpus whose every column is checked and filled in, with the columns that training adds."""

    labels: Sequence[RowLabel] = field(metadata=COLUMN)  # type: ignore[assignment]
    ids: Sequence[RowId] = field(metadata=COLUMN)
    rows: Sequence[int] = field(metadata=COLUMN)
    """Each text's row in its file, or else its index in the caller's list."""
    targets: Sparse = field(metadata=COLUMN)
    """texts × labels, with a 1 for each label that a text has."""
    weights: Array = field(metadata=COLUMN)
    is_correction: Array = field(metadata=COLUMN)
    """Rows that are trained on but never held out, as they are no fair sample of new texts."""
    label_set: LabelSet
    descriptions: Mapping[int, str] = field(default_factory=dict)
    """The text that stands for each described label, by its number. No row need have that label."""

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        sample_weight: Iterable[float] | None = None,
        label_map: LabelMap | None = None,
        warn_of_unused: bool = False,
        descriptions: Descriptions | None = None,
    ) -> Self:
        """Check a corpus, and return the rows that `sample_weight` and `label_map` leave.

        It may have any number of distinct labels.
        """
        corpus = filled_in(corpus)
        lists, multi_label = label_lists(corpus.labels)
        weights = checked_weights(sample_weight, len(corpus))
        separator = corpus.hierarchy
        if label_map is not None:
            check_label_map(label_map)
        described: Descriptions = relabelled(descriptions or {}, label_map, separator)
        if label_map is not None:
            if separator:
                named = {*chain.from_iterable(lists), *(descriptions or ())}
                label_map = for_branches(label_map, named, separator)
            given, lists = lists, _relabel(lists, label_map)
            if warn_of_unused:
                present = chain(chain.from_iterable(given), descriptions or ())
                unused = unused_label_map_warnings(label_map, present, "row")
                corpus = replace(corpus, warnings=[*corpus.warnings, *unused])
        if separator:
            paths = cache(partial(as_paths, separator=separator))
            lists = [paths(tuple(each)) for each in lists]
        kept = [row for row in np.flatnonzero(weights).tolist() if multi_label or lists[row]]
        if not (kept or described):
            raise NoRowsError.for_training(were_dropped=bool(corpus))
        lists = [lists[row] for row in kept]
        described = _spelt_as_in(lists, described)
        if mistyped := _mistyped(lists, described):
            lists = _relabel(lists, mistyped)
            note = f"Took these for the described labels that they resemble: {listing(mistyped)}."
            corpus = replace(corpus, warnings=[*corpus.warnings, note])
        names, targets = _encode(lists, described)
        labels: list[Any] = [sorted(set(each)) if multi_label else each[0] for each in lists]
        corpus = replace(take(corpus, kept), labels=labels)
        return cls(
            **vars(corpus),
            targets=targets,
            weights=weights[kept],
            is_correction=np.zeros(len(kept), bool),
            label_set=LabelSet(names, multi_label, separator),
            descriptions={
                number: as_text(name, described[name])
                for number, name in enumerate(names)
                if name in described
            },
        )

    def with_suggested_as_corrections(self) -> Self:
        is_suggested = np.array(self.suggested or [False] * len(self), bool)
        return replace(self, is_correction=self.is_correction | is_suggested)

    @property
    def described(self) -> Array:
        """The numbers of the labels that have a description."""
        return np.array(list(self.descriptions), np.intp)

    @property
    def tally(self) -> LabelTally:
        per_row = np.diff(self.targets.indptr) if len(self) else np.ones(1, int)
        sizes = self.targets.count_nonzero(axis=0)
        return LabelTally(self.label_set, sizes, len(self), int(per_row.min()), int(per_row.max()))

    def label_numbers(self) -> list[list[int]]:
        """Each row's labels, by their numbers in `label_set`."""
        numbers = self.targets.indices.tolist()
        return [numbers[start:end] for start, end in pairwise(self.targets.indptr.tolist())]

    def numbered_as(self, known: LabelSet) -> Self:
        """Return the rows with their labels numbered as in `known`, matched by string form.

        Labels that `known` lacks are numbered after its own.
        """
        if not known.multi_label and len(odd := np.flatnonzero(np.diff(self.targets.indptr) != 1)):
            raise DataError(
                f"Row {self.rows[odd[0]]} does not have exactly one label, but the model gives one "
                "to each text. Mend the row, or train on lists of labels."
            )
        label_set, numbers = known.extended(self.label_set)
        columns = np.array(numbers, np.int32)
        arrays = self.targets.data, columns[self.targets.indices], self.targets.indptr
        targets = sparse.csr_array(arrays, (len(self), len(label_set)))
        return replace(self, label_set=label_set, targets=targets)

    def in_canonical_order(self) -> Self:
        """Return the rows sorted by content, so that no result depends on their given order."""
        multi_label = self.label_set.multi_label
        labels = self.label_numbers() if multi_label else self.targets.indices.tolist()
        order = list(range(len(self)))
        columns = self.times, self.groups, *(self.fields or {}).values()
        others = [list(map(str, column)) for column in columns if column]
        # Several stable sorts, since a tuple for each row would set off the garbage collector.
        for keys in (*others, self.weights.tolist(), labels, self.texts):
            order.sort(key=keys.__getitem__)
        return take(self, order)


def unused_label_map_warnings(
    label_map: LabelMap, present: Iterable[Label], noun: str
) -> Iterator[str]:
    if unused := sorted(set(map(str, label_map)) - set(map(str, present))):
        yield f"label_map names labels that no {noun} has: {listing(unused)}."


def label_lists(given: Sequence[Any]) -> tuple[list[Sequence[Label]], bool]:
    """Each row's labels as a list, and whether any row was given a list."""
    if set(map(type, given)) in ({str}, {int}) and "" not in given:
        alone = {label: (label,) for label in set(given)}
        return [alone[label] for label in given], False
    if given and all(item is None for item in given):
        raise DataError("These texts have no labels. Pass them as unlabelled, with descriptions.")
    is_many = [isinstance(item, Iterable) and not isinstance(item, str | bytes) for item in given]
    lists: list[Sequence[Label]] = [
        [_as_label(label, row) for label in (item if many else [item])]
        for row, (item, many) in enumerate(zip(given, is_many, strict=True))
    ]
    sizes = set(map(len, lists))
    if len(sizes) == 1 and sizes.pop() > 1 and set(chain(*lists)) <= {0, 1}:
        raise DataError("The labels look like a 0/1 matrix. Give each text a list of its labels.")
    return lists, any(is_many)


def _as_label(value: Any, row: int) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str) and value:
        return str.__str__(value)
    if isinstance(value, bool):
        return value
    # A pandas column of integers turns into floats as soon as it has had a gap.
    if isinstance(value, numbers.Real) and float(value).is_integer():
        return int(value)  # type: ignore[call-overload,no-any-return]
    raise DataError(
        f"The label in row {row} (counting from 0) is {value!r:.60}. "
        "Labels are strings or integers: fill it in, or drop the row."
    )


def check_label_map(label_map: LabelMap) -> None:
    if not isinstance(label_map, Mapping):
        raise DataError(f"label_map must be a dict, not {type(label_map).__name__}.")
    for old, new in label_map.items():
        if new == "" or not isinstance(new, str | int | None):
            raise DataError(f"label_map turns {old!r} into {new!r}. Give a label, or None to drop.")


def _relabel(lists: list[Sequence[Label]], label_map: LabelMap) -> list[Sequence[Label]]:
    changes = {str(old): new for old, new in label_map.items()}
    return [
        [new for label in labels if (new := changes.get(str(label), label)) is not None]
        for labels in lists
    ]


def checked_weights(sample_weight: Iterable[float] | None, count: int) -> Array:
    if sample_weight is None:
        return np.ones(count)
    try:
        weights = np.array(as_list(sample_weight, "sample_weight"), np.float64)
    except (TypeError, ValueError):
        raise DataError("sample_weight must hold one number for each text.") from None
    if weights.shape != (count,):
        raise DataError(f"There are {count:,} texts but {weights.size:,} values in sample_weight.")
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights <= _HEAVIEST_WEIGHT)))):
        raise DataError(
            f"sample_weight is {weights[bad[0]]} in row {bad[0]}: use 0 to {_HEAVIEST_WEIGHT:,.0f}."
        )
    return weights


def _spelt_as_in(lists: list[Sequence[Label]], descriptions: Descriptions) -> Descriptions:
    """Return the descriptions under the rows' own labels, as a file spells the label 7 as "7"."""
    if not descriptions:
        return descriptions
    used = LabelSet(list(dict.fromkeys(chain.from_iterable(lists))))
    labels, numbers = used.extended(descriptions)
    names = [labels[number] for number in numbers]
    if used and isinstance(used[0], str):
        names = list(map(str, names))
    elif used:
        names = [int(n) if re.fullmatch("0|-?[1-9][0-9]*", str(n)) else n for n in names]
    return dict(zip(names, descriptions.values(), strict=True))


def _mistyped(lists: list[Sequence[Label]], descriptions: Descriptions) -> dict[Label, Label]:
    """Return the described label for each of the rows' that differs only in case or spacing."""
    described = {spelling(label): label for label in descriptions}
    others = set(chain.from_iterable(lists)).difference(descriptions) if descriptions else ()
    pairs = ((label, described.get(spelling(label))) for label in sorted(others, key=str))
    return {label: meant for label, meant in pairs if meant is not None}


def spelling(label: Label) -> str:
    """Return a form that is equal for labels which differ only in case or spacing."""
    return " ".join(unicode_key(label).casefold().replace("_", " ").split())


def in_order(distinct: Collection[Label]) -> list[Label]:
    try:
        return sorted(distinct)
    except TypeError:
        one_of_each = {isinstance(label, str): label for label in distinct}.values()
        raise DataError(
            f"The labels mix strings and integers, such as {listing(one_of_each)}. Use one kind."
        ) from None


def _encode(lists: list[Sequence[Label]], more: Iterable[Label]) -> tuple[list[Label], Sparse]:
    labels = in_order({*chain.from_iterable(lists), *more})
    number = {label: position for position, label in enumerate(labels)}
    columns = np.array([number[label] for label in chain.from_iterable(lists)], np.int32)
    indptr = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    shape = len(lists), len(labels)
    targets = sparse.csr_array((np.ones(len(columns), np.float32), columns, indptr), shape)
    targets.sum_duplicates()
    targets.data[:] = 1
    return labels, targets

"""Whatever a caller passes as texts and labels, checked and put into one form."""

import numbers
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from textcat.arrays import Array, Sparse
from textcat.corpus import Corpus, Label, RowId
from textcat.errors import DataError
from textcat.texts import as_list, as_texts
from textcat.wording import listing

MOST_LABELS = 10_000
_HEAVIEST_WEIGHT = 1e9  # learners work in float32, which far larger weights overflow

LabelMap = Mapping[Any, Label | None]


@dataclass(frozen=True)
class Examples:
    texts: Sequence[str]
    labels: Sequence[Label]
    """The distinct labels, sorted."""
    targets: Sparse
    """texts × labels, with a 1 for each label that a text has."""
    multi_label: bool
    weights: Array
    ids: Sequence[RowId]
    rows: Array
    """Each text's row in its file, or else its index in the caller's list."""
    warnings: Sequence[str]
    text_columns: Sequence[str]
    is_correction: Array
    """Rows that are trained on but never held out, as they are no fair sample of new texts."""
    unused_changes: Sequence[str] = ()
    """The keys of `label_map` that matched nothing."""

    @classmethod
    def of(
        cls,
        source: Corpus | Iterable[str],
        labels: Iterable[Any] | None = None,
        *,
        sample_weight: Iterable[float] | None = None,
        label_map: LabelMap | None = None,
    ) -> "Examples":
        """Examples that are fit to train on."""
        examples = cls.labelled(source, labels, sample_weight=sample_weight, label_map=label_map)
        columns = source.label_columns if isinstance(source, Corpus) else ()
        notes = [*examples.warnings, *_check_labels(examples, columns)]
        if examples.unused_changes:
            notes.append(
                f"label_map names labels that no row has: {listing(examples.unused_changes)}."
            )
        return replace(examples, warnings=notes)

    @classmethod
    def labelled(
        cls,
        source: Corpus | Iterable[str],
        labels: Iterable[Any] | None = None,
        *,
        sample_weight: Iterable[float] | None = None,
        label_map: LabelMap | None = None,
    ) -> "Examples":
        """Examples with any number of distinct labels, as a test set may have."""
        corpus = as_corpus(source, labels)
        texts = as_texts(corpus.texts)
        given = as_list(corpus.labels, "labels")
        if len(given) != len(texts):
            raise DataError(f"There are {len(texts):,} texts but {len(given):,} labels.")
        label_sets, multi_label = _label_sets(given)
        weights = _weights(sample_weight, len(texts))
        unused: list[str] = []
        if label_map is not None:
            present = set(map(str, chain.from_iterable(label_sets)))
            label_sets = _relabel(label_sets, label_map)
            unused = sorted(set(map(str, label_map)) - present)
        kept = [i for i in np.flatnonzero(weights).tolist() if multi_label or label_sets[i]]
        if not kept:
            cause = "label_map or sample_weight dropped them all" if texts else "none were given"
            raise DataError(f"There are no labelled texts: {cause}.")
        distinct, targets = _encode([label_sets[i] for i in kept])
        rows = _row_names(corpus.rows, "row number", len(texts)) or range(len(texts))
        ids = _row_names(corpus.ids, "id", len(texts)) or rows
        return cls(
            [texts[i] for i in kept],
            distinct,
            targets,
            multi_label,
            weights[kept],
            [ids[i] for i in kept],
            np.asarray(rows)[kept],
            corpus.warnings,
            corpus.text_columns,
            np.zeros(len(kept), bool),
            unused,
        )

    def __len__(self) -> int:
        return len(self.texts)

    def label_numbers(self) -> list[list[int]]:
        numbers, bounds = self.targets.indices.tolist(), self.targets.indptr.tolist()
        return [numbers[bounds[row] : bounds[row + 1]] for row in range(len(self))]

    def in_terms_of(self, labels: Sequence[Label], multi_label: bool) -> "Examples":
        """With a model's `labels`, matched by their string form, and then any that it lacks."""
        if not multi_label and len(odd := np.flatnonzero(np.diff(self.targets.indptr) != 1)):
            raise DataError(
                f"Row {self.rows[odd[0]]} does not have exactly one label, but the model gives one "
                "to each text. Mend the row, or train on lists of labels."
            )
        known = {str(label): label for label in labels}
        known |= {str(label): label for label in self.labels if str(label) not in known}
        place = {name: number for number, name in enumerate(known)}
        columns = np.array([place[str(label)] for label in self.labels], np.int32)
        arrays = self.targets.data, columns[self.targets.indices], self.targets.indptr
        targets = sparse.csr_array(arrays, (len(self), len(known)))
        return replace(self, labels=list(known.values()), targets=targets, multi_label=multi_label)

    def in_canonical_order(self) -> "Examples":
        """Sorted by content, so that no result depends on the order in which rows were given."""
        labels = self.label_numbers() if self.multi_label else self.targets.indices.tolist()
        order = list(range(len(self)))
        # Three stable sorts, since a tuple for each row would set off the garbage collector.
        for keys in (self.weights.tolist(), labels, self.texts):
            order.sort(key=keys.__getitem__)
        return replace(
            self,
            texts=[self.texts[row] for row in order],
            targets=self.targets[order],
            weights=self.weights[order],
            ids=[self.ids[row] for row in order],
            rows=self.rows[order],
            is_correction=self.is_correction[order],
        )


def as_corpus(source: Corpus | Iterable[str], labels: Iterable[Any] | None) -> Corpus:
    if isinstance(source, Corpus):
        if labels is not None:
            raise DataError("A corpus has its own labels. Pass a corpus, or texts and labels.")
        return source
    if labels is None:
        raise DataError("Pass texts and their labels, or a corpus from textcat.read(file).")
    if isinstance(source, set | frozenset) or isinstance(labels, set | frozenset):
        raise DataError("A set has no order, so texts and labels cannot be paired. Pass lists.")
    return Corpus(as_list(source, "texts"), as_list(labels, "labels"))


def _label_sets(given: list[Any]) -> tuple[list[Sequence[Label]], bool]:
    if set(map(type, given)) in ({str}, {int}) and "" not in given:
        alone = {label: (label,) for label in set(given)}
        return [alone[label] for label in given], False
    is_many = [isinstance(item, Iterable) and not isinstance(item, str | bytes) for item in given]
    label_sets: list[Sequence[Label]] = [
        [_as_label(label, row) for label in (item if many else [item])]
        for row, (item, many) in enumerate(zip(given, is_many, strict=True))
    ]
    sizes = set(map(len, label_sets))
    if len(sizes) == 1 and sizes.pop() > 1 and set(chain(*label_sets)) <= {0, 1}:
        raise DataError("The labels look like a 0/1 matrix. Give each text a list of its labels.")
    return label_sets, any(is_many)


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


def _row_names(given: Iterable[Any] | None, kind: str, count: int) -> list[RowId] | None:
    """Plain values, as a model file can store them, in a list that is indexed by position."""
    if given is None:
        return None
    names = as_list(given, f"{kind}s")
    if len(names) != count:
        raise DataError(f"There are {count:,} texts but {len(names):,} {kind}s.")
    if not set(map(type, names)) <= {str, int}:
        names = [name.item() if isinstance(name, np.generic) else name for name in names]
        for row, name in enumerate(names):
            if not isinstance(name, str | int):
                raise DataError(
                    f"The {kind} in row {row} (counting from 0) is {name!r:.60}. "
                    "Use a string or an integer."
                )
    return names


def _relabel(label_sets: list[Sequence[Label]], label_map: LabelMap) -> list[Sequence[Label]]:
    if not isinstance(label_map, Mapping):
        raise DataError(f"label_map must be a dict, not {type(label_map).__name__}.")
    for old, new in label_map.items():
        if new == "" or not isinstance(new, str | int | None):
            raise DataError(f"label_map turns {old!r} into {new!r}. Give a label, or None to drop.")
    changes = {str(old): new for old, new in label_map.items()}
    return [
        [new for label in labels if (new := changes.get(str(label), label)) is not None]
        for labels in label_sets
    ]


def _weights(sample_weight: Iterable[float] | None, count: int) -> Array:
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


def _encode(label_sets: list[Sequence[Label]]) -> tuple[list[Label], Sparse]:
    distinct = set(chain.from_iterable(label_sets))
    try:
        labels = sorted(distinct)
    except TypeError:
        one_of_each = {isinstance(label, str): label for label in distinct}.values()
        raise DataError(
            f"The labels mix strings and integers, such as {listing(one_of_each)}. Use one kind."
        ) from None
    number = {label: position for position, label in enumerate(labels)}
    columns = np.array([number[label] for label in chain.from_iterable(label_sets)], np.int32)
    bounds = np.cumsum([0, *map(len, label_sets)], dtype=np.int32)
    shape = len(label_sets), len(labels)
    targets = sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds), shape)
    targets.sum_duplicates()
    targets.data[:] = 1
    return labels, targets


def _check_labels(examples: Examples, columns: Sequence[str]) -> list[str]:
    labels = examples.labels
    where = f"The column {listing(columns)}" if columns else "The data"
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise DataError(f"{where} has {found}. Two labels are needed: add texts with another.")
    if len(labels) > MOST_LABELS:
        raise DataError(
            f"{where} has {len(labels):,} distinct labels, and a model takes {MOST_LABELS:,}. "
            "If those are ids, choose another label column; otherwise merge the rare labels."
        )
    warnings = []
    if len(labels) >= 0.9 * len(examples) and not examples.multi_label:
        warnings.append(
            f"{where} has {len(labels):,} labels for {len(examples):,} rows. "
            "If those are ids, choose another label column."
        )
    spellings = defaultdict(list)
    for label in labels:
        spellings[" ".join(str(label).casefold().replace("_", " ").split())].append(label)
    if alike := [listing(group) for group in spellings.values() if len(group) > 1]:
        warnings.append(
            f"Some labels look alike but are kept apart: {'; '.join(alike[:5])}. "
            "If they mean the same, merge them with label_map."
        )
    return warnings

"""A caller's rows, checked, with their labels numbered: what training and evaluation work on."""

import dataclasses
import numbers
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, compress, pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat.data.corpus import COLUMN, Corpus, RowId, as_list, as_texts, concatenate, take
from textcat.data.descriptions import Descriptions, as_text, has_words, relabelled
from textcat.data.fields import as_columns, check_names, comparable
from textcat.data.labels import MOST_LABELS, Label, LabelSet, RowLabel, unicode_key
from textcat.data.taxonomy import as_paths, for_branches, path_hints
from textcat.data.times import parse_times
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.runtime.arrays import Array, Sparse

_MOST_IDS, _IDS_SHARE = 10_000, 0.98
_HEAVIEST_WEIGHT = 1e9  # learners work in float32, which far larger weights overflow
_BETWEEN_LABELS = re.compile(r"\s*[|;,#+&/]+\s*|\s+and\s+")
_TELLING_SHARE = 0.05

LabelMap = Mapping[Any, Label | None]
CorpusOrPair = Corpus | tuple[Iterable[str], Iterable[Any]]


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
        corpus = _filled_in(corpus)
        lists, multi_label = _label_lists(corpus.labels)
        weights = _weights(sample_weight, len(corpus))
        separator = corpus.hierarchy
        if label_map is not None:
            _check_label_map(label_map)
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
            cause = "label_map or sample_weight dropped them all" if corpus else "none were given"
            raise DataError(f"There are no labelled texts: {cause}.")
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

    @classmethod
    def for_training(
        cls,
        corpus: Corpus,
        corrections: Corpus | None = None,
        sample_weight: Iterable[float] | None = None,
        label_map: LabelMap | None = None,
        descriptions: Descriptions | None = None,
    ) -> Self:
        """Like `of`, but it refuses labels that no model can have, and warns of odd ones.

        A correction to a text of `corpus` changes that row's label. The rest become new rows.
        """
        given = corpus = _filled_in(corpus)
        if corrections is not None:
            corpus = _corrected(given, _filled_in(corrections))
            if sample_weight is not None:
                added = [1.0] * (len(corpus) - len(given))
                sample_weight = as_list(sample_weight, "sample_weight") + added
        examples = cls.of(corpus, sample_weight, label_map, True, descriptions)
        if corrections is not None:
            examples = replace(examples, is_correction=np.asarray(examples.rows) >= len(given))
        return replace(examples, warnings=[*examples.warnings, *_check_labels(examples)])

    def with_suggested_as_corrections(self) -> Self:
        is_suggested = np.array(self.suggested or [False] * len(self), bool)
        return replace(self, is_correction=self.is_correction | is_suggested)

    @property
    def described(self) -> Array:
        """The numbers of the labels that have a description."""
        return np.array(list(self.descriptions), np.intp)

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


def as_corpus(
    source: Corpus | Iterable[str],
    labels: Iterable[Any] | None,
    times: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    fields: Any = None,
    hierarchy: str | None = None,
) -> Corpus:
    """The corpus that the first arguments of a public function stand for."""
    if isinstance(source, Corpus):
        if labels is not None:
            raise DataError("A corpus has its own labels. Pass a corpus, or texts and labels.")
        corpus = _as_plain(source)
    elif labels is None:
        raise DataError("Pass texts and their labels, or a corpus from textcat.read(file).")
    elif isinstance(source, set | frozenset) or isinstance(labels, set | frozenset):
        raise DataError("A set has no order, so texts and labels cannot be paired. Pass lists.")
    else:
        corpus = Corpus(as_list(source, "texts"), as_list(labels, "labels"))
    if times is not None:
        given = as_list(times, "times")
        corpus = replace(corpus, times=given, time_column=None, time_is_guessed=False)
    if groups is not None:
        corpus = replace(corpus, groups=as_list(groups, "groups"), group_column=None)
    corpus = replace(corpus, hierarchy=corpus.hierarchy or hierarchy)
    return corpus if fields is None else replace(corpus, fields=fields)


def with_other_columns_checked(corpus: Corpus) -> Corpus:
    """Return the corpus with `datetime` times, string groups and plain fields. Blanks are None."""
    for name in "times", "groups", "suggested":
        column = getattr(corpus, name)
        if column is not None and len(column := as_list(column, name)) != len(corpus):
            raise DataError(f"There are {len(corpus):,} texts but {len(column):,} {name}.")
    if corpus.times is not None:
        cells = list(corpus.times)
        times = parse_times(cells, "the times")
        if times.unreadable:
            row = times.unreadable[0]
            raise DataError(
                f"The time in row {row} (counting from 0) is {cells[row]!r:.60}, which is no date. "
                "Write it as in 2024-03-31, or give None."
            )
        notes = [*corpus.warnings, *filter(None, [times.remark])]
        corpus = replace(corpus, times=times.values, warnings=notes)
    if corpus.groups is not None:
        corpus = replace(corpus, groups=list(map(_group_name, corpus.groups)))
    if corpus.fields is not None:
        corpus = replace(corpus, fields=as_columns(corpus.fields, len(corpus)) or None)
    return corpus


def _group_name(group: Any) -> str | None:
    name = str(group).strip()
    is_missing = not isinstance(group, str) and name in ("None", "nan", "<NA>")
    return None if is_missing or not name else name


def corpus_argument(rows: CorpusOrPair, name: str) -> Corpus:
    """Return a corpus or a (texts, labels) pair as a corpus. Errors call the argument `name`."""
    if isinstance(rows, Corpus):
        return rows
    if isinstance(rows, tuple) and len(rows) == 2:
        return as_corpus(*rows)
    raise DataError(f"{name} must be a corpus from textcat.read, or a pair (texts, labels).")


def unused_label_map_warnings(
    label_map: LabelMap, present: Iterable[Label], noun: str
) -> Iterator[str]:
    if unused := sorted(set(map(str, label_map)) - set(map(str, present))):
        yield f"label_map names labels that no {noun} has: {listing(unused)}."


def _filled_in(corpus: Corpus) -> Corpus:
    """Return the corpus with its columns as lists of one length, and ids and rows filled in."""
    texts, labels = as_texts(corpus.texts), as_list(corpus.labels, "labels")
    if len(labels) != len(texts):
        raise DataError(f"There are {len(texts):,} texts but {len(labels):,} labels.")
    rows = _row_names(corpus.rows, "row number", len(texts)) or list(range(len(texts)))
    ids = _row_names(corpus.ids, "id", len(texts)) or rows
    filled = replace(_as_plain(corpus), texts=texts, labels=labels, ids=ids, rows=rows)
    return with_other_columns_checked(filled)


def _as_plain(corpus: Corpus) -> Corpus:
    """A caller's subclass may have a constructor that `replace` cannot call."""
    return Corpus(**{each.name: getattr(corpus, each.name) for each in dataclasses.fields(Corpus)})


def _corrected(corpus: Corpus, corrections: Corpus) -> Corpus:
    """Return `corpus` with the corrections applied, and those for new texts appended.

    The result's rows are numbered by position, so those past the length of `corpus` are new.
    """
    names = list(corpus.fields or ())
    check_names(corrections.fields or (), names)
    keys, latest = (
        _row_keys(corpus, names),
        {k: row for row, k in enumerate(_row_keys(corrections, names))},
    )
    labels: list[Any] = [
        corrections.labels[latest[key]] if key in latest else label
        for key, label in zip(keys, corpus.labels, strict=True)
    ]
    new = take(corrections, sorted(latest[key] for key in latest.keys() - set(keys)))
    return replace(concatenate(replace(corpus, labels=labels), new), rows=None)


def _row_keys(corpus: Corpus, names: Sequence[str]) -> Sequence[Hashable]:
    """Return what makes rows the same: the text, and the fields with these names."""
    blank = [None] * len(corpus)
    columns = [map(comparable, (corpus.fields or {}).get(name, blank)) for name in names]
    return list(zip(corpus.texts, *columns, strict=True)) if names else corpus.texts


def _label_lists(given: Sequence[Any]) -> tuple[list[Sequence[Label]], bool]:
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


def _row_names(given: Iterable[Any] | None, kind: str, count: int) -> list[Any] | None:
    """Return ids or row numbers as a list of strings and integers, which a model file can store."""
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


def _check_label_map(label_map: LabelMap) -> None:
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
    described = {_spelling(label): label for label in descriptions}
    others = set(chain.from_iterable(lists)).difference(descriptions) if descriptions else ()
    pairs = ((label, described.get(_spelling(label))) for label in sorted(others, key=str))
    return {label: meant for label, meant in pairs if meant is not None}


def _spelling(label: Label) -> str:
    return " ".join(unicode_key(label).casefold().replace("_", " ").split())


def _encode(lists: list[Sequence[Label]], more: Iterable[Label]) -> tuple[list[Label], Sparse]:
    distinct = {*chain.from_iterable(lists), *more}
    try:
        labels = sorted(distinct)
    except TypeError:
        one_of_each = {isinstance(label, str): label for label in distinct}.values()
        raise DataError(
            f"The labels mix strings and integers, such as {listing(one_of_each)}. Use one kind."
        ) from None
    number = {label: position for position, label in enumerate(labels)}
    columns = np.array([number[label] for label in chain.from_iterable(lists)], np.int32)
    indptr = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    shape = len(lists), len(labels)
    targets = sparse.csr_array((np.ones(len(columns), np.float32), columns, indptr), shape)
    targets.sum_duplicates()
    targets.data[:] = 1
    return labels, targets


def _check_labels(examples: Examples) -> list[str]:
    """Raise if there are too few labels or too many. Return warnings about doubtful ones."""
    labels, columns = examples.label_set, examples.label_columns
    where = f"The column {listing(columns)}" if columns else "The data"
    if len(labels) < 2:
        if examples.descriptions:
            raise DataError(f"descriptions has only {labels[0]!r}. Two labels are needed: add one.")
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise DataError(f"{where} has {found}. Two labels are needed: add texts with another.")
    are_ids = len(labels) >= _IDS_SHARE * examples.targets.nnz and not examples.descriptions
    if are_ids and len(labels) > _MOST_IDS:
        raise DataError(
            f"{where} has {len(labels):,} distinct labels, nearly each in a single row. If those "
            "are ids, choose another label column. If they are not, give them as descriptions too."
        )
    if len(labels) > MOST_LABELS:
        raise DataError(
            f"{where} has {len(labels):,} distinct labels, and a model takes {MOST_LABELS:,}. "
            "If those are ids, choose another label column; otherwise merge the rare labels."
        )
    warnings = list(_description_warnings(examples))
    if len(labels) >= 0.9 * len(examples) and not (labels.multi_label or examples.descriptions):
        warnings.append(
            f"{where} has {len(labels):,} labels for {len(examples):,} rows. "
            "If those are ids, choose another label column."
        )
    spellings = defaultdict(list)
    for label in labels:
        spellings[_spelling(label)].append(label)
    if alike := [listing(group) for group in spellings.values() if len(group) > 1]:
        warnings.append(
            f"Some labels look alike but are kept apart: {'; '.join(alike[:5])}. "
            "If they mean the same, merge them with label_map."
        )
    if labels.separator is None:
        warnings += path_hints(labels.names)
    elif labels.taxonomy and labels.taxonomy.paths.shape[1] == 1:
        warnings.append(
            f"No label has the separator {labels.separator!r}, so hierarchy does nothing."
        )
    if not labels.multi_label:
        warnings += _signs_of_several_labels(examples)
    elif always := list(compress(labels, examples.targets.count_nonzero(axis=0) == len(examples))):
        warnings.append(
            f"Every row has {listing(always)}, which flatters the report. Drop such labels with "
            "label_map, or choose another label column."
        )
    return warnings


def _description_warnings(examples: Examples) -> Iterator[str]:
    labels, described = examples.label_set, examples.descriptions
    rows = examples.targets.count_nonzero(axis=0)
    if mute := [labels[n] for n, text in described.items() if not (rows[n] or has_words(text))]:
        yield f"Describe these labels, which have no row and no telling name: {listing(mute)}."
    # Where few labels are described, that is meant.
    if 2 * len(described) > len(labels) > len(described):
        yield (
            "Some rows have labels that descriptions lacks: "
            f"{listing(name for n, name in enumerate(labels) if n not in described)}. "
            "If those are mistyped, mend them."
        )


def _signs_of_several_labels(examples: Examples) -> Iterator[str]:
    """Yield warnings if rows with one label each seem to stand for texts that have several."""
    names = examples.label_set.numbers
    pieces = {name: _BETWEEN_LABELS.split(name) for name in names}
    joined = [n for n in names if len(set(pieces[n])) > 1 and all(p in names for p in pieces[n])]
    if len(joined) >= max(2, _TELLING_SHARE * len(names)):
        yield (
            f"{len(joined):,} of the {len(names):,} labels look like combinations of others: "
            f"{listing(joined, 3)}. If a text can have several, give each a list of labels, or "
            f"read the file with {how_to_pass('label_separator')}."
        )
    keys = _row_keys(examples, list(examples.fields or ()))
    last = dict(zip(keys, examples.labels, strict=True))
    torn = {key for key, label in zip(keys, examples.labels, strict=True) if last[key] != label}
    if len(torn) >= max(3, _TELLING_SHARE * len(last)):
        yield (
            f"{len(torn):,} of the {len(last):,} distinct texts have different labels in different "
            "rows. If a text can have several, give it one row with a list of labels. Otherwise "
            "audit lists them."
        )

"""What only training asks of its rows: corrections applied, and labels that a model can learn."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from textcat.data.arguments import filled_in
from textcat.data.corpus import Corpus, as_list, concatenate, take
from textcat.data.descriptions import Descriptions, has_words
from textcat.data.examples import Examples, LabelMap, spelling
from textcat.data.fields import check_names, comparable
from textcat.data.labels import MOST_LABELS, LabelSet, LabelTally
from textcat.data.taxonomy import path_hints
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError

_MOST_IDS, _IDS_SHARE = 10_000, 0.98
_BETWEEN_LABELS = re.compile(r"\s*[|;,#+&/]+\s*|\s+and\s+")
_POINT_ZERO = re.compile(r"(?<=\d)\.0$")
_TELLING_SHARE = 0.05


def training_examples(
    corpus: Corpus,
    corrections: Corpus | None = None,
    sample_weight: Iterable[float] | None = None,
    label_map: LabelMap | None = None,
    descriptions: Descriptions | None = None,
) -> Examples:
    """Like `Examples.of`, but it refuses labels that no model can have, and warns of odd ones.

    A correction to a text of `corpus` changes that row's label. The rest become new rows.
    """
    given = corpus = filled_in(corpus)
    if corrections is not None:
        corpus = _corrected(given, filled_in(corrections))
        if sample_weight is not None:
            added = [1.0] * (len(corpus) - len(given))
            sample_weight = as_list(sample_weight, "sample_weight") + added
    examples = Examples.of(corpus, sample_weight, label_map, True, descriptions)
    if corrections is not None:
        examples = replace(examples, is_correction=np.asarray(examples.rows) >= len(given))
    warnings = check_labels(examples.tally, examples.label_columns, examples.descriptions)
    if not examples.label_set.multi_label:
        warnings += contradiction_warnings(*_contradictions(examples), "distinct")
    return replace(examples, warnings=[*examples.warnings, *warnings])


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


def check_labels(
    tally: LabelTally, columns: Sequence[str], descriptions: Mapping[int, str]
) -> list[str]:
    """Raise if there are too few labels or too many. Return warnings about doubtful ones."""
    labels = tally.labels
    where = f"The column {listing(columns)}" if columns else "The data"
    if len(labels) < 2:
        if descriptions:
            raise DataError(f"descriptions has only {labels[0]!r}. Two labels are needed: add one.")
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise DataError(f"{where} has {found}. Two labels are needed: add texts with another.")
    are_ids = len(labels) >= _IDS_SHARE * tally.sizes.sum() and not descriptions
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
    warnings = list(_description_warnings(tally, descriptions))
    if len(labels) >= 0.9 * tally.rows and not (labels.multi_label or descriptions):
        warnings.append(
            f"{where} has {len(labels):,} labels for {tally.rows:,} rows. "
            "If those are ids, choose another label column."
        )
    spellings = defaultdict(list)
    for label in labels:
        # One gap in a column of whole numbers has pandas write 1.0 for 1.
        spellings[_POINT_ZERO.sub("", spelling(label))].append(label)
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
        warnings += _combination_warnings(labels)
    elif always := list(compress(labels, tally.sizes == tally.rows)):
        warnings.append(
            f"Every row has {listing(always)}, which flatters the report. Drop such labels with "
            "label_map, or choose another label column."
        )
    return warnings


def _description_warnings(tally: LabelTally, described: Mapping[int, str]) -> Iterator[str]:
    labels, rows = tally.labels, tally.sizes
    if mute := [labels[n] for n, text in described.items() if not (rows[n] or has_words(text))]:
        yield f"Describe these labels, which have no row and no telling name: {listing(mute)}."
    # Where few labels are described, that is meant.
    if 2 * len(described) > len(labels) > len(described):
        yield (
            "Some rows have labels that descriptions lacks: "
            f"{listing(name for n, name in enumerate(labels) if n not in described)}. "
            "If those are mistyped, mend them."
        )


def _combination_warnings(labels: LabelSet) -> Iterator[str]:
    names = labels.numbers
    pieces = {name: _BETWEEN_LABELS.split(name) for name in names}
    joined = [n for n in names if len(set(pieces[n])) > 1 and all(p in names for p in pieces[n])]
    if len(joined) >= max(2, _TELLING_SHARE * len(names)):
        yield (
            f"{len(joined):,} of the {len(names):,} labels look like combinations of others: "
            f"{listing(joined, 3)}. If a text can have several, give each a list of labels, or "
            f"read the file with {how_to_pass('label_separator')}."
        )


def _contradictions(examples: Examples) -> tuple[int, int]:
    """Return how many distinct texts have different labels in different rows, and of how many."""
    keys = _row_keys(examples, list(examples.fields or ()))
    last = dict(zip(keys, examples.labels, strict=True))
    torn = {key for key, label in zip(keys, examples.labels, strict=True) if last[key] != label}
    return len(torn), len(last)


def contradiction_warnings(torn: int, texts: int, which: str) -> Iterator[str]:
    if torn >= max(3, _TELLING_SHARE * texts):
        yield (
            f"{torn:,} of the {texts:,} {which} texts have different labels in different "
            "rows. If a text can have several, give it one row with a list of labels. Otherwise "
            "audit lists them."
        )

"""Notice a term that all but gives a label away, such as a tag that was added with the label."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from textcat.data.fields import key_of
from textcat.data.labels import LabelTally
from textcat.data.numbers import read_number
from textcat.display.tables import clipped
from textcat.features.terms.counting import TermCounts
from textcat.features.terms.names import Names
from textcat.features.terms.vocabulary import TermTotals, count_rows
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed
from textcat.training.training_set import TrainingSet

_NEARLY_ALL = 0.95
_FEWEST_TEXTS, _TEXTS_SEARCHED, _MOST_LABELS_SEARCHED = 10, 40, 200
# Among many labels, a few are bound to have a word of their own.
_NOTABLE_SHARE = 0.03
_NAMED = 3


def giveaway_warnings(training_set: TrainingSet) -> Iterator[str]:
    names = training_set.counts.ngrams.names
    yield from _warnings(dict(_giveaways(training_set)), training_set.examples.tally, names)


def giveaway_warnings_from_totals(
    totals: TermTotals, ngrams: TermCounts, tally: LabelTally
) -> Iterator[str]:
    found = {}
    for label in _largest(totals.label_sizes, totals.texts):
        row, size = totals.by_label[[label]], totals.label_sizes[label]
        is_own = _is_own(row.data, totals.found_in[row.indices], size, totals.texts)
        if len(terms := row.indices[is_own]):
            found[label] = int(terms[np.argmin(ngrams.lengths[terms])])
    yield from _warnings(found, tally, ngrams.names)


def _warnings(found: dict[int, int], tally: LabelTally, names: Names) -> Iterator[str]:
    """Yield a warning if the labels that have been `found` with a term of their own matter."""
    rows = tally.sizes[list(found)].sum()
    if not found or max(len(found) / len(tally.labels), rows / tally.rows) < _NOTABLE_SHARE:
        return
    terms = names.take(np.array(list(found.values()))).to_list()
    pairs = [
        f"{clipped(term)!r} for {clipped(tally.labels[label])!r}"
        for label, term in zip(found, terms, strict=True)
    ]
    more = f", and {len(pairs) - _NAMED:,} more" if len(pairs) > _NAMED else ""
    yield (
        f"One term all but gives a label away: {', '.join(pairs[:_NAMED])}{more}. If new texts "
        "will not have it, take it out of the training texts, or name it in stop_words."
    )


def field_giveaway_warnings(training_set: TrainingSet) -> Iterator[str]:
    """Yield a warning for each field in which a row's neighbour nearly always has its label."""
    examples, fields = training_set.examples, training_set.fields
    if fields is None:
        return
    labels = [tuple(numbers) for numbers in examples.label_numbers()]
    by_chance = sum((rows / len(labels)) ** 2 for rows in Counter(labels).values())
    shuffled = np.random.default_rng(0).permutation(len(labels)).tolist()
    for field in filter(len, fields.vocabulary.fields):
        column, is_number = examples.fields[field.name], field.kind == "number"
        read = partial(read_number, decimal_mark=field.decimal_mark) if is_number else key_of
        keys: dict[int, Any] = {
            row: read(column[row]) for row in shuffled if column[row] is not None
        }
        rows = sorted((row for row in keys if keys[row] is not None), key=keys.__getitem__)
        # Numbers are neighbours if they are near, and other values only if they are equal.
        alike = [
            labels[a] == labels[b] for a, b in pairwise(rows) if is_number or keys[a] == keys[b]
        ]
        is_enough = len(alike) >= max(_FEWEST_TEXTS, len(rows) / 2)
        if is_enough and np.mean(alike) >= by_chance + _NEARLY_ALL * (1 - by_chance):
            yield (
                f"The field {clipped(field.name)!r} all but gives the label away. If it is filled "
                "in only once the label is known, leave it out."
            )


def _giveaways(training_set: TrainingSet) -> Iterator[tuple[int, int]]:
    """Yield each label with a term that nearly all its texts have, and hardly any other."""
    counts = training_set.counts
    matrix, distinct = counts.ngrams.matrix, np.unique(counts.fingerprints, return_index=True)[1]
    found_in = count_rows(Compressed.of(matrix), distinct, matrix.shape[1])
    by_label = training_set.examples.targets[distinct].T.tocsr()
    for label in _largest(np.diff(by_label.indptr), len(distinct)):
        rows = distinct[by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]]
        sample = rows[:_TEXTS_SEARCHED]  # They are in the order of their hashes.
        terms, times = np.unique(matrix[sample].indices, return_counts=True)
        terms = terms[(times >= 0.8 * len(sample)) & (_NEARLY_ALL * found_in[terms] <= len(rows))]
        if not len(terms):
            continue
        within = count_rows(Compressed.of(matrix), rows, matrix.shape[1])[terms]
        if len(terms := terms[_is_own(within, found_in[terms], len(rows), len(distinct))]):
            yield label, int(terms[np.argmin(counts.ngrams.lengths[terms])])


def _largest(sizes: Array, texts: int) -> list[int]:
    """Return the labels that are worth a search, the largest first."""
    labels = np.argsort(-sizes, kind="stable")[:_MOST_LABELS_SEARCHED].tolist()
    return [label for label in labels if _FEWEST_TEXTS <= sizes[label] <= texts - _FEWEST_TEXTS]


def _is_own(within: Array, found_in: Array, size: int, texts: int) -> Array:
    """Return whether each term is in nearly all of a label's `size` texts, and hardly any other."""
    is_rare_elsewhere = found_in - within <= (1 - _NEARLY_ALL) * min(size, texts - size)
    is_own: Array = (within >= _NEARLY_ALL * size) & is_rare_elsewhere
    return is_own

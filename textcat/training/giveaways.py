"""Notice a term that all but gives a label away, such as a tag that was added with the label."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from textcat.display.tables import clipped
from textcat.features.fields.encoder import key_of
from textcat.features.matrix import Compressed
from textcat.features.terms.vocabulary import count_rows
from textcat.training.training_set import TrainingSet

_NEARLY_ALL = 0.95
_FEWEST_TEXTS, _TEXTS_SEARCHED, _MOST_LABELS_SEARCHED = 10, 40, 200
# Among many labels, a few are bound to have a word of their own.
_NOTABLE_SHARE = 0.03
_NAMED = 3


def giveaway_warnings(training_set: TrainingSet) -> Iterator[str]:
    examples, found = training_set.examples, dict(_giveaways(training_set))
    rows = examples.targets.count_nonzero(axis=0)[list(found)].sum()
    if max(len(found) / len(examples.label_set), rows / len(examples)) < _NOTABLE_SHARE:
        return
    terms = training_set.counts.ngrams.names.take(np.array(list(found.values()))).to_list()
    pairs = [
        f"{clipped(term)!r} for {clipped(examples.label_set[label])!r}"
        for label, term in zip(found, terms, strict=True)
    ]
    more = f", and {len(pairs) - _NAMED:,} more" if len(pairs) > _NAMED else ""
    yield (
        f"One term all but gives a label away: {', '.join(pairs[:_NAMED])}{more}. If new texts "
        "will not have it, take it out of the training texts, or name it in stop_words."
    )


def field_giveaway_warnings(training_set: TrainingSet) -> Iterator[str]:
    """Yield a warning for each field whose value all but fixes the label."""
    examples = training_set.examples
    labels = [tuple(numbers) for numbers in examples.label_numbers()] if examples.fields else []
    for name, column in (examples.fields or {}).items():
        filled = [(key_of(v), own) for v, own in zip(column, labels, strict=True) if v is not None]
        best: dict[str, int] = {}
        for (value, _), rows in Counter(filled).items():
            best[value] = max(rows, best.get(value, 0))
        # A value's first row says nothing, or an id would give every label away.
        right, judged = sum(best.values()) - len(best), len(filled) - len(best)
        by_guessing = max(Counter(labels).values()) / len(labels)
        is_enough = judged >= max(_FEWEST_TEXTS, len(filled) / 2)
        if is_enough and right >= judged * (by_guessing + _NEARLY_ALL * (1 - by_guessing)):
            yield (
                f"The field {clipped(name)!r} all but gives the label away. If it is filled in "
                "only once the label is known, leave it out."
            )


def _giveaways(training_set: TrainingSet) -> Iterator[tuple[int, int]]:
    """Yield each label with a term that nearly all its texts have, and hardly any other."""
    counts = training_set.counts
    matrix, distinct = counts.ngrams.matrix, np.unique(counts.fingerprints, return_index=True)[1]
    found_in = count_rows(Compressed.of(matrix), distinct, matrix.shape[1])
    by_label = training_set.examples.targets[distinct].T.tocsr()
    sizes = np.diff(by_label.indptr)
    for label in np.argsort(-sizes, kind="stable")[:_MOST_LABELS_SEARCHED].tolist():
        rows = distinct[by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]]
        if not _FEWEST_TEXTS <= len(rows) <= len(distinct) - _FEWEST_TEXTS:
            continue
        sample = rows[:_TEXTS_SEARCHED]  # They are in the order of their hashes.
        terms, times = np.unique(matrix[sample].indices, return_counts=True)
        terms = terms[(times >= 0.8 * len(sample)) & (_NEARLY_ALL * found_in[terms] <= len(rows))]
        if not len(terms):
            continue
        within = count_rows(Compressed.of(matrix), rows, matrix.shape[1])[terms]
        others = found_in[terms] - within
        is_own = others <= (1 - _NEARLY_ALL) * min(len(rows), len(distinct) - len(rows))
        if len(terms := terms[(within >= _NEARLY_ALL * len(rows)) & is_own]):
            yield label, int(terms[np.argmin(counts.ngrams.lengths[terms])])

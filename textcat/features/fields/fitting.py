"""Find each field's type and terms in the training rows."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import scipy  # It loads each subpackage on first use, which most trainings never make.
from scipy import sparse

from textcat.data.fields import Columns, Value, key_of
from textcat.data.numbers import decimal_mark_of, read_number
from textcat.features.fields.vocabulary import Field, FieldVocabulary, words_of
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import to_csr

_NUMBER_SHARE, _FEWEST_NUMBERS, _RANGES = 0.9, 4, 10
_FEWEST_PHRASES = 20
_MOST_TERMS = 20_000  # of each kind, in one field
_AVERAGED_FEATURES = 64
_CHANCE = 0.002  # that a useless field passes; the spread by chance is itself an estimate

Key = TypeVar("Key", str, float)


def fit_fields(columns: Columns, targets: Sparse, most_terms: int | None = None) -> FieldVocabulary:
    """Return the vocabulary in which each field's features have a length of about 1.

    A field keeps its name but gets no terms if it has no more to do with the labels than by chance.
    """
    fields, expansions, averages = [], [], []
    for name, values in columns.items():
        field = _described(name, values, most_terms or _MOST_TERMS)
        expansion = _expansion(field)
        alone = FieldVocabulary.of([field], expansion, sparse.csr_array((1, 0)))
        terms = to_csr(alone.terms(columns, len(values)), len(field))
        if not _is_related(terms, targets):
            field = field.without_terms()
            expansion, terms = _expansion(field), terms[:, :0]
        elif field.kind == "text":
            expansion = sparse.diags_array(_rarity(terms)) @ expansion
        # Rare features would fill every row that lacks the field, and change next to nothing.
        mean = terms.sum(axis=0) @ expansion / max(1, np.count_nonzero(np.diff(terms.indptr)))
        mean[np.argsort(-mean, kind="stable")[_AVERAGED_FEATURES:]] = 0
        fields.append(field)
        expansions.append(expansion)
        averages.append(sparse.csr_array(mean[None]))
    stacked = (sparse.block_diag(each, "csr", np.float32) for each in (expansions, averages))
    return FieldVocabulary.of(fields, *map(sparse.csr_array, stacked))


def _described(name: str, values: Sequence[Value], most: int) -> Field:
    counts = Counter(value for value in values if value is not None)
    mark = decimal_mark_of(counts)
    numbers: Counter[float] = Counter()
    for value, count in counts.items():
        if (number := read_number(value, mark)) is not None:
            numbers[number] += count
    if numbers and numbers.total() >= _NUMBER_SHARE * counts.total():
        # A price that keeps recurring, or a code, says more than its range does.
        least = 2 if len(numbers) < _FEWEST_NUMBERS else 5
        recurring = list(map(repr, _recurring(numbers, least, most)))
        return Field(name, "number", recurring, [], _edges(numbers), mark)
    keys: Counter[str] = Counter()
    for value, count in counts.items():
        keys[key_of(value)] += count
    split = {key: words_of(key) for key in keys} if len(keys) >= _FEWEST_PHRASES else {}
    if not split or sum(map(len, split.values())) < 2 * len(split):
        return Field(name, "category", _recurring(keys, 2, most), [], [])
    words = Counter(word for each in split.values() for word in each)
    return Field(name, "text", _recurring(keys, 2, most), _recurring(words, 2, most), [])


def _recurring(counts: Counter[Key], least: int, most: int) -> list[Key]:
    commonest = sorted(counts, key=lambda key: (-counts[key], key))[:most]
    return sorted(key for key in commonest if counts[key] >= least)


def _edges(numbers: Counter[float]) -> list[float]:
    """Return the deciles, and 0 if it parts the numbers, as it does income from spending."""
    if len(numbers) < _FEWEST_NUMBERS:
        return []
    distinct = np.array(sorted(numbers))
    shares = np.cumsum([numbers[number] for number in distinct]) / numbers.total()
    above = distinct[
        np.searchsorted(shares, np.arange(1, _RANGES) / _RANGES).clip(max=len(distinct) - 2) + 1
    ]
    return sorted({*above.tolist(), *([0.0] if distinct[0] < 0 < distinct[-1] else [])})


def _expansion(field: Field) -> Sparse:
    """A range is above some edges and below the others, so that near ranges are alike."""
    edges = len(field.edges)
    is_above = np.tri(edges + bool(edges), edges, -1)
    ranges = np.hstack([is_above, 1 - is_above]) / np.sqrt(max(1, edges))
    plain = sparse.diags_array(
        np.repeat(
            [0.5 if edges or field.words else 1.0, 1.0], [len(field.values), len(field.words)]
        )
    )
    return sparse.csr_array(sparse.block_diag([plain, sparse.csr_array(ranges)], "csr", np.float32))


def _rarity(terms: Sparse) -> Array:
    """Return each term's inverse document frequency, scaled so that its mean in the rows is 1."""
    rows = terms.count_nonzero(axis=0)
    idf = 1 + np.log(terms.shape[0] / rows.clip(1))
    scaled: Array = idf / np.average(idf, weights=rows)
    return scaled


def _is_related(terms: Sparse, targets: Sparse) -> bool:
    """Return whether terms and labels go together more than when the rows are paired at random."""
    if not terms.nnz:
        return False
    present = sparse.csr_array(terms > 0, dtype=np.float32).T.tocsr()
    generator = np.random.default_rng(0)
    by_chance = [
        _likelihood(present @ targets[generator.permutation(terms.shape[0])]) for _ in range(20)
    ]
    margin = -scipy.special.ndtri(_CHANCE) * np.std(by_chance)
    return bool(_likelihood(present @ targets) > np.mean(by_chance) + margin)


def _likelihood(counts: Sparse) -> float:
    """Return half the G statistic of a table of terms × labels."""
    own, of_terms, of_labels = counts.data, counts.sum(axis=1), counts.sum(axis=0)
    cells, rows, columns = (
        scipy.special.xlogy(n, n.astype(float)).sum() for n in (own, of_terms, of_labels)
    )
    return float(cells - rows - columns + scipy.special.xlogy(own.sum(), float(own.sum())))

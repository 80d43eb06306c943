"""Sort texts into families of repeats and near-repeats.

A *wording* is a text's set of words, without numbers. Wordings are one family if they
share most of their words, where what nearly all texts have, such as a footer, hardly counts.
MinHash proposes the pairs, and each is then checked.
"""

from typing import NamedTuple

import numpy as np

from textcat.features.terms.counting import CorpusCounts
from textcat.features.terms.hashing import finish
from textcat.features.terms.vocabulary import count_rows
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed
from textcat.runtime.kernels import deferred_kernel, routine

_ALIKE = 0.7  # the weighted Jaccard similarity of two near-repeats
_FULL_WEIGHT_SHARE = 0.08  # A word in more of the texts than this weighs less.
_BANDS, _HASHES_IN_A_BAND, _NEIGHBORS = 10, 3, 4  # These find 98% of the pairs at `_ALIKE`.
# Each link is close, but a long chain of them would join texts that have nothing in common.
_MOST_WORDINGS = 30


class Words(NamedTuple):
    """The terms of all texts, and for each term its key and its weight, which is 0 if ignored."""

    of_text: Compressed
    keys: Array
    weights: Array

    @classmethod
    def of(cls, counts: CorpusCounts, found_in: Array, texts: int) -> "Words":
        """`found_in` says how many of so many `texts` have each term."""
        weights = _weights(counts, found_in, texts)
        return cls(Compressed.of(counts.ngrams.matrix), counts.ngrams.keys, weights)


def families(counts: CorpusCounts, targets: Sparse) -> Array:
    """Return each text's family, named by the lowest fingerprint in it.

    No family takes more than half of a label's wordings, so that the rest can still teach it.
    """
    fingerprints = counts.fingerprints
    distinct = np.unique(fingerprints, return_index=True)[1]
    matrix = counts.ngrams.matrix
    found_in = count_rows(Compressed.of(matrix), distinct, matrix.shape[1])
    words = Words.of(counts, found_in, len(distinct))
    wordings = _wordings(words)
    wordings = np.where(wordings, wordings, fingerprints)
    _, rows, wording_of_row = np.unique(wordings, return_index=True, return_inverse=True)
    labels = targets[rows]
    sizes = labels @ labels.count_nonzero(axis=0) / np.diff(labels.indptr).clip(1)
    room = np.where(sizes, sizes // 2, len(rows) // 2).clip(1, _MOST_WORDINGS).astype(np.int64)
    parents, members = np.arange(len(rows)), np.ones(len(rows), np.int64)
    marks = np.zeros(len(words.keys), np.bool_)
    for band in _bands(words, rows).T:
        order = np.argsort(band, kind="stable")
        _link(words, rows, order, band[order], room, parents, members, marks)
    while (parents != parents[parents]).any():
        parents = parents[parents]
    names = np.full(len(rows), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(names, parents[wording_of_row], fingerprints)
    return names[parents[wording_of_row]]


def near_repeats(texts: Compressed, rows: Array, others: Words) -> tuple[Array, Array]:
    """Return the pairs of one of the `rows` of `texts` and one of the `others` that are alike."""
    count = len(others.of_text.indptr) - 1
    words = others._replace(of_text=Compressed.join([others.of_text, texts]))
    bands = _bands(words, np.append(np.arange(count), count + rows))
    order = np.argsort(bands[:count], axis=0, kind="stable")
    pairs = [np.empty(0, np.int64)]
    for own, theirs, places in zip(bands[count:].T, bands[:count].T, order.T, strict=True):
        ascending, candidates = theirs[places], np.flatnonzero(np.isin(own, theirs))
        starts = ascending.searchsorted(own[candidates])
        for step in range(_NEIGHBORS):
            at = np.minimum(starts + step, count - 1)
            agrees = ascending[at] == own[candidates]
            pairs.append(rows[candidates[agrees]] * count + places[at[agrees]])
    found = np.sort(np.concatenate(pairs))  # several times quicker than `np.unique`
    own, theirs = np.divmod(found[np.diff(found, prepend=-1) > 0], max(1, count))
    are_alike = _are_alike(words, count + own, theirs)
    return own[are_alike], theirs[are_alike]


@deferred_kernel(lambda _, ones, __: 3e-5 * len(ones))
def _are_alike(words: Words, ones: Array, others: Array) -> Array:
    marks, found = np.zeros(len(words.keys), np.bool_), np.empty(len(ones), np.bool_)
    for at in range(len(ones)):
        found[at] = _similarity(words, ones[at], others[at], marks) >= _ALIKE
    return found


def _weights(counts: CorpusCounts, found_in: Array, texts: int) -> Array:
    matrix, words = counts.ngrams.matrix, counts.words
    found_in = found_in[words].clip(1)
    rarity = np.log((texts + 1) / found_in) / -np.log(_FULL_WEIGHT_SHARE)
    names = counts.ngrams.names.take(words)
    has_digit = names.tally((names.data >= ord("0")) & (names.data <= ord("9"))) > 0
    # `mp3` is a word, and a reference such as `tx9f2k` is a number.
    is_number = np.char.isdigit(counts.initials.view("<U1")) | (has_digit & (found_in == 1))
    weights = np.zeros(matrix.shape[1], np.float32)
    weights[words] = np.where(is_number, 0, rarity.clip(max=1))
    weights[counts.signs] = 0
    return weights


@deferred_kernel(lambda words: 3e-7 * len(words.of_text.columns))
def _wordings(words: Words) -> Array:
    texts = words.of_text
    wordings = np.zeros(len(texts.indptr) - 1, np.uint64)
    for row in range(len(wordings)):
        for term in texts.columns[texts.indptr[row] : texts.indptr[row + 1]]:
            if words.weights[term] > 0:
                wordings[row] += words.keys[term]
    return wordings


@deferred_kernel(lambda words, _: 3e-6 * len(words.of_text.columns))
def _bands(words: Words, rows: Array) -> Array:
    """Return rows × bands of hashes. Texts with similar words probably agree in one of them."""
    texts, count = words.of_text, _BANDS * _HASHES_IN_A_BAND
    factors, least = np.empty(count, np.uint32), np.empty(count, np.uint32)
    hashes = np.empty(count, np.uint32)
    for at in range(count):
        factors[at] = np.uint32(finish(np.uint64(at + 1)) | np.uint64(1))
    bands = np.zeros((len(rows), _BANDS), np.uint32)
    for place, row in enumerate(rows):
        least[:] = np.iinfo(np.uint32).max
        for term in texts.columns[texts.indptr[row] : texts.indptr[row + 1]]:
            if words.weights[term] > 0.25:
                np.multiply(factors, np.uint32(words.keys[term]), hashes)
                np.minimum(least, hashes, least)
        for at in range(count):
            bands[place, at // _HASHES_IN_A_BAND] += least[at]
    return bands


@deferred_kernel(lambda _, rows, *__: 1e-5 * len(rows))
def _link(
    words: Words,
    rows: Array,
    order: Array,
    hashes: Array,
    room: Array,
    parents: Array,
    members: Array,
    marks: Array,
) -> None:
    """Unite the families of similar wordings that are close in `order`, with equal `hashes`."""
    for at in range(len(order)):
        for before in range(max(0, at - _NEIGHBORS), at):
            if hashes[before] != hashes[at]:
                continue
            one, other = _root(parents, order[before]), _root(parents, order[at])
            fits = one != other and members[one] + members[other] <= min(room[one], room[other])
            if fits and _similarity(words, rows[order[before]], rows[order[at]], marks) >= _ALIKE:
                parents[other] = one
                members[one] += members[other]
                room[one] = min(room[one], room[other])


@routine
def _root(parents: Array, wording: int) -> int:
    while parents[wording] != wording:
        wording = parents[wording]
    return wording


@routine
def _similarity(words: Words, one: int, other: int, marks: Array) -> float:
    texts, shared, either = words.of_text, 0.0, 0.0
    own = texts.columns[texts.indptr[one] : texts.indptr[one + 1]]
    for term in own:
        marks[term] = True
        either += np.float64(words.weights[term])
    for term in texts.columns[texts.indptr[other] : texts.indptr[other + 1]]:
        if marks[term]:
            shared += np.float64(words.weights[term])
        else:
            either += np.float64(words.weights[term])
    for term in own:
        marks[term] = False
    return shared / either if either else 0.0

"""From the counts of a text's words and phrases to its features, under one vocabulary."""

from typing import NamedTuple

import numpy as np

from textcat.features.matrix import Features
from textcat.features.terms.featurizer import Weighting, normalise, term_frequency, unknown_share
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.compressed import Compressed, room_for, to_csr
from textcat.runtime.kernels import kernel

NGRAM = np.dtype(
    [("column", "i4"), ("word", "i4"), ("weight", "f4"), ("squared_length", "f4")], align=True
)
"""One record, so that a rare term costs one read from memory. The first two are -1 for none."""


class Lookup(NamedTuple):
    ngrams: Array
    """An `NGRAM` for each of those in `CorpusCounts`."""
    is_evidence: Array
    """For each word, whether it shows that a text is like the training texts."""
    telling: Array
    """For each word, how many of its longer subwords are known, and how many it has."""


class Weigher(NamedTuple):
    """All of a vocabulary that it takes to weigh rows, so that it can go to where they are."""

    weighting: Weighting
    lookup: Lookup
    links: Sparse
    """words × columns: the weights of each word's subwords."""

    def features(
        self, ngrams: Compressed, word_totals: Array, rows: Array
    ) -> tuple[Features, Array]:
        """Return some rows' features, and the share of each row's words that is unknown."""
        most = int((ngrams.indptr[rows + 1] - ngrams.indptr[rows]).sum())
        direct, words, unknown = _weigh(
            ngrams, rows, word_totals, self.weighting, self.lookup, most
        )
        height, width = self.links.shape
        return Features(to_csr(direct, width), to_csr(words, height), self.links), unknown


@kernel
def _weigh(
    ngrams: Compressed, rows: Array, totals: Array, weighting: Weighting, lookup: Lookup, most: int
) -> tuple[Compressed, Compressed, Array]:
    """Weigh counted rows, by the same routines with which `featurizer.encode` weighs a new text."""
    direct, words = room_for(len(rows), most), room_for(len(rows), most * weighting.subwords)
    unknown = np.empty(len(rows), np.float32)
    size = word_count = 0
    for output, row in enumerate(rows):
        start, end = ngrams.indptr[row], ngrams.indptr[row + 1]
        largest, known, squared_norm, has_evidence = 0, 0, 0.0, False
        known_telling = telling = 0
        for at in range(start, end):
            largest = max(largest, int(ngrams.values[at]))
        for at in range(start, end):
            ngram, count = lookup.ngrams[ngrams.columns[at]], int(ngrams.values[at])
            value = term_frequency(weighting.tf, count, largest, totals[row] / weighting.mean_words)
            squared_norm += value * value * ngram["squared_length"]
            column, word = ngram["column"], ngram["word"]
            has_evidence = has_evidence or (word >= 0 and lookup.is_evidence[word])
            if column >= 0:
                direct.columns[size], direct.values[size] = column, value * ngram["weight"]
                size += 1
                known += count * (word >= 0)
            if word >= 0 and weighting.subwords:
                words.columns[word_count], words.values[word_count] = word, value
                word_count += 1
                known_telling += lookup.telling[word, 0]
                telling += lookup.telling[word, 1]
        if weighting.normalise:
            normalise(direct.values, direct.indptr[output], size, squared_norm)
            normalise(words.values, words.indptr[output], word_count, squared_norm)
        direct.indptr[output + 1], words.indptr[output + 1] = size, word_count
        unknown[output] = unknown_share(known, totals[row], has_evidence, known_telling, telling)
    return direct, words, unknown

"""How much each term counts: its rarity and, given labels, how well it tells them apart.

Terms are numbered as words and phrases first, then subwords. A subword's figures are derived from
those of the words that hold it, which spares a pass twelve times the size of the corpus.
"""

import math

import numpy as np

from textcat.features.matrix import Compressed
from textcat.features.terms.counting import CorpusCounts
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.kernels import kernel, routine

# Chosen on held-out training rows. A word has a dozen subwords, which together weigh about as much
# as the word itself.
_SUBWORD_WEIGHT = 0.35
_PHRASE_WEIGHT = 0.7
_PRIOR_TEXTS = 0.15  # spread evenly over the labels of every term


def document_frequencies(counts: CorpusCounts, rows: Array) -> Array:
    """In how many of `rows` each term occurs. A subword's words are taken to be independent."""
    ngrams = counts.ngrams.matrix
    frequencies = _count_rows(Compressed.of(ngrams), rows, ngrams.shape[1])
    if counts.subwords is None:
        return frequencies
    absent = np.log1p(-np.minimum(frequencies[counts.words] / len(rows), 0.999999))
    present = -np.expm1(absent @ counts.subwords.matrix)
    return np.append(frequencies, np.rint(len(rows) * present).astype(np.int32))


def inverse_frequencies(
    idf: str, counts: CorpusCounts, rows: Array, targets: Sparse, frequencies: Array, terms: Array
) -> Array:
    """Return the idf weights of `terms`, from `rows` alone. `targets` has those rows' labels."""
    texts, found_in = len(rows), frequencies[terms].astype(np.float32)
    weights: Array
    if idf == "none":
        weights = np.ones_like(found_in)
    elif idf == "plain":
        weights = np.log(texts / found_in)
    else:
        weights = np.log((1 + texts) / (1 + found_in)) + 1
    if idf == "entropy":
        weights = np.sqrt(weights * _concentration(counts, rows, targets, terms))
    return weights


def kind_weights(idf: str, counts: CorpusCounts, terms: Array) -> Array:
    """Return a factor for each of `terms`, by whether it is a word, a phrase or a subword."""
    lengths, weights = counts.lengths[terms], np.ones(len(terms), np.float32)
    if idf == "entropy":
        weights[lengths > 1] = _PHRASE_WEIGHT
    shortest, longest = counts.economy.subword_sizes
    weights[lengths == 0] = _SUBWORD_WEIGHT * math.sqrt(3 / (longest - shortest + 1))
    return weights


def _concentration(counts: CorpusCounts, rows: Array, targets: Sparse, terms: Array) -> Array:
    """1 − H / ln c, where H is the entropy of a term's labels once their sizes are evened out."""
    labels = targets.shape[1]
    members = Compressed.of(targets.T.tocsr())
    ngrams = Compressed.of(counts.ngrams.matrix)
    subwords = Compressed.of(counts.subword_matrix)
    prior = _PRIOR_TEXTS / labels
    sums = _label_sums(
        ngrams, rows, members, counts.word_numbers, subwords, len(counts.lengths), prior
    )
    mass, weighted_logs = sums[terms].T
    mass = mass + _PRIOR_TEXTS
    entropy = np.log(mass) - (weighted_logs + _PRIOR_TEXTS * math.log(prior)) / mass
    # The floor keeps a text of evenly spread words from becoming empty.
    concentration: Array = np.maximum(1 - entropy / math.log(labels), 1e-4, dtype=np.float32)
    return concentration


@kernel
def _count_rows(ngrams: Compressed, rows: Array, terms: int) -> Array:
    frequencies = np.zeros(terms, np.int32)
    for row in rows:
        for at in range(ngrams.indptr[row], ngrams.indptr[row + 1]):
            frequencies[ngrams.columns[at]] += 1
    return frequencies


@kernel
def _label_sums(
    ngrams: Compressed,
    rows: Array,
    members: Compressed,
    word_numbers: Array,
    subwords: Compressed,
    terms: int,
    prior: float,
) -> Array:
    """Per term: Σ m and Σ (m + prior) ln(m + prior) − prior ln prior, over its labels' masses m."""
    sums = np.zeros((terms, 2), np.float32)
    texts_with = np.zeros(terms, np.int32)
    seen = np.empty(terms + 1, np.uint32)
    labels = len(members.indptr) - 1
    for label in range(labels):
        count = 0
        for member in members.columns[members.indptr[label] : members.indptr[label + 1]]:
            for at in range(ngrams.indptr[rows[member]], ngrams.indptr[rows[member] + 1]):
                count = _add(ngrams.columns[at], 1, texts_with, seen, count)
        for place in range(count):
            ngram = seen[place]
            word = word_numbers[ngram]
            if word >= 0:
                for at in range(subwords.indptr[word], subwords.indptr[word + 1]):
                    subword = len(word_numbers) + subwords.columns[at]
                    count = _add(subword, texts_with[ngram], texts_with, seen, count)
        size = members.indptr[label + 1] - members.indptr[label]
        scale = len(members.columns) / labels / max(size, 1)
        for term in seen[:count]:
            mass = scale * texts_with[term]
            sums[term, 0] += mass
            sums[term, 1] += (mass + prior) * math.log(mass + prior) - prior * math.log(prior)
            texts_with[term] = 0
    return sums


@routine
def _add(term: int, texts: int, texts_with: Array, seen: Array, count: int) -> int:
    seen[count] = term
    count += bool(texts_with[term] == 0)
    texts_with[term] += texts
    return count

"""Counting a training set as its feature options ask, with stop words and stems seen to."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from textcat.errors import DataError
from textcat.features import chunks
from textcat.features.counting import Counts, count_terms
from textcat.features.word_filter import WordFilter
from textcat.options.common import FeatureOptions

_CHUNK_CHARACTERS = 1 << 20


def count_filtered(
    texts: Sequence[str],
    options: FeatureOptions,
    threads: int | None,
    progress: Callable[[float], None] = lambda _done: None,
) -> Counts:
    if not (options.stop_words or options.stem):
        return count_terms(texts, options.ngrams, options.subwords, threads, progress)
    written = count_terms(texts, 1, False, threads, lambda done: progress(0.1 * done))
    order = np.argsort(-np.bincount(written.runs.matrix.indices), kind="stable")
    words = written.runs.names.take(order).to_list()
    word_filter = WordFilter.fit(options.stop_words or (), options.stem, words)
    rewritten: list[str] = []
    for part in chunks.cut(texts, _CHUNK_CHARACTERS):
        rewritten += map(word_filter.rewrite, texts[part])
        progress(0.1 + 0.7 * len(rewritten) / len(texts))
    signs = written.runs.names.take(written.signs).to_list()
    if word_filter.stop_words.union(signs).issuperset(words):
        raise DataError("The texts hold only stop words, so there is nothing to learn. Use fewer.")
    counts = count_terms(
        rewritten, options.ngrams, options.subwords, threads, lambda done: progress(0.8 + done / 5)
    )
    # Which texts are repeats, and so the folds, must not depend on the options being compared.
    return replace(counts, fingerprints=written.fingerprints, word_filter=word_filter)

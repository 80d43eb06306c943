"""Counting one bundle against a table of terms of its own, after which its texts can go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textcat.data.corpus import Corpus, NoRowsError
from textcat.data.examples import Examples, LabelMap
from textcat.data.labels import Label, LabelTally, listed
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.terms.characters import characters
from textcat.features.terms.counting import count_ngrams
from textcat.features.terms.fingerprints import fingerprints, templates
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array
from textcat.runtime.compressed import Compressed
from textcat.runtime.workers import TaskOutput
from textcat.training.cleaning import fingerprints_as_given
from textcat.training.shards.bundles import Bundle, Preparation
from textcat.training.shards.holding_out import Lowest, keys_of
from textcat.training.shards.shard import Counts, Rows

_HIGHEST_COUNT = np.iinfo(np.uint16).max


class CountedBundle(NamedTuple):
    """What stays where the bundle was counted. Terms and labels have the bundle's own numbers."""

    counts: Counts
    rows: Rows
    labels: Sequence[Label]
    keys: Array
    names: Array
    lengths: Array


class BundleTotals(NamedTuple):
    """What a bundle's rows add up to."""

    tally: LabelTally
    label_weights: Array
    cleaner: Cleaner
    entries: int
    words: int
    terms: tuple[Array, Array]
    """Their keys, and how many texts have each."""
    templates: tuple[Array, Array]
    lowest: Mapping[str, Lowest]
    """For each way of splitting the rows that their columns allow."""
    dates: tuple[str | None, str | None]
    """The column of the times, and the order of day and month in it."""


class Summary(NamedTuple):
    share: float
    warnings: Sequence[str]
    given_labels: set[Label]
    """Before any `label_map`, and only with one."""
    corrected: set[int]
    """The numbers of the corrections that changed a row."""
    totals: BundleTotals | None
    """None if no row is left."""


@dataclass(frozen=True)
class BundleCounter:
    preparation: Preparation
    options: Options
    label_map: LabelMap | None
    corrections: Mapping[str, tuple[int, Any]]
    """By its text, each one's number and label."""

    def __call__(self, bundle: Bundle) -> TaskOutput:
        corpus, corrected = self._corrected(bundle.corpus)
        given = set(chain.from_iterable(map(listed, corpus.labels if self.label_map else ())))
        summary = Summary(bundle.share, corpus.warnings, given, corrected, None)
        corpus = replace(corpus, hierarchy=corpus.hierarchy or self.options.training.hierarchy)
        try:
            examples = Examples.of(corpus, bundle.weights, self.label_map)
        except NoRowsError:
            return TaskOutput(summary)
        totals, counted = self._count(examples.with_suggested_as_corrections())
        return TaskOutput(summary._replace(totals=totals), [counted])

    def _corrected(self, corpus: Corpus) -> tuple[Corpus, set[int]]:
        if not self.corrections:
            return corpus, set()
        found = list(map(self.corrections.get, corpus.texts))
        labels: list[Any] = [
            new[1] if new else old for new, old in zip(found, corpus.labels, strict=True)
        ]
        return replace(corpus, labels=labels), {new[0] for new in found if new}

    def _count(self, examples: Examples) -> tuple[BundleTotals, CountedBundle]:
        features, word_filter = self.options.features, self.preparation.word_filter
        # Markup may come only in later parts. Cleaning would not have changed the earlier ones.
        cleaner = most_thorough(
            self.preparation.cleaner, Cleaner.fit(features.clean, examples.texts)
        )
        texts = cleaner.clean_all(examples.texts)
        if word_filter:
            counts = count_ngrams(list(map(word_filter.rewrite, texts)), features.ngrams, 1)
            own, as_given = templates(texts, characters()), fingerprints(examples.texts, 1)
        else:
            counts = count_ngrams(texts, features.ngrams, 1)
            own = counts.templates
            as_given = fingerprints_as_given(examples.texts, texts, counts.fingerprints, 1)
        ngrams, is_fair = counts.ngrams, ~examples.is_correction
        matrix = Compressed.of(ngrams.matrix)
        matrix = matrix._replace(values=matrix.values.clip(max=_HIGHEST_COUNT).astype(np.uint16))
        keys = keys_of(examples, own, self.options.training.seed)
        rows = Rows(examples.targets, examples.weights, own, as_given, is_fair, keys)
        totals = BundleTotals(
            examples.tally,
            examples.weights @ examples.targets,
            cleaner,
            len(matrix.columns),
            int(counts.word_totals.sum()),
            (ngrams.keys, np.bincount(ngrams.matrix.indices).astype(np.int32)),
            np.unique(own[own != 0], return_counts=True),
            {kind: Lowest.of(each[is_fair]) for kind, each in keys.items()},
            (examples.time_column, examples.date_order),
        )
        terms = ngrams.keys, ngrams.names.data, ngrams.lengths
        return totals, CountedBundle(
            Counts(matrix, counts.word_totals), rows, examples.label_set.names, *terms
        )


def most_thorough(*cleaners: Cleaner) -> Cleaner:
    """Return the cleaner that takes most out of a text, and of several such the first."""
    return max(cleaners, key=lambda cleaner: ["none", "html", "email"].index(cleaner.mode))

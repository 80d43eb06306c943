"""What is known of all the rows once each bundle has been counted."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from textcat.data.corpus import NoRowsError
from textcat.data.examples import LabelMap, in_order, unused_label_map_warnings
from textcat.data.labels import Label, LabelSet, LabelTally
from textcat.data.taxonomy import for_branches
from textcat.features.cleaning.cleaner import Cleaner
from textcat.features.terms.counting import nothing_to_learn
from textcat.features.terms.hashing import MOST_TERMS
from textcat.model.training_sample import TrainingSample
from textcat.runtime.arrays import Array
from textcat.training.shards.counting import BundleTotals, Summary, most_thorough
from textcat.training.shards.frequent import Frequent
from textcat.training.shards.holding_out import Lowest

_FEWEST_CANDIDATES = 1_000_000
_MOST_RECURRING_TEXTS = 200_000
_MOST_WARNINGS = 20


class Census:
    """Its size depends on the terms that are wanted and on the labels, and not on the rows."""

    def __init__(self, cleaner: Cleaner, max_terms: int | None) -> None:
        # Words that are too rare to be terms still give their subwords.
        wanted = max(2 * max_terms, _FEWEST_CANDIDATES) if max_terms else MOST_TERMS
        self._candidates = min(wanted, MOST_TERMS // 4)
        self._terms = Frequent(3 * self._candidates)
        self._templates = Frequent(3 * _MOST_RECURRING_TEXTS)
        self._sizes: Counter[Label] = Counter()
        self._weights: Counter[Label] = Counter()
        self._tallies: list[LabelTally] = []
        self._given: set[Label] = set()
        self._warnings: dict[str, None] = {}
        self.cleaner = cleaner
        self.entries: list[int] = []
        """How many counts each bundle with rows holds."""
        self.words, self.share = 0, 0.0
        self.corrected: set[int] = set()
        self.lowest: dict[str, Lowest] = {}
        self.dates: set[tuple[str | None, str | None]] = set()
        self.sample = TrainingSample(np.empty(0, np.uint32))

    def add(self, summary: Summary) -> None:
        self.share += summary.share
        self._warnings |= dict.fromkeys(summary.warnings)
        self._given |= summary.given_labels
        self.corrected |= summary.corrected
        if summary.totals:
            self._add(summary.totals)

    def _add(self, totals: BundleTotals) -> None:
        tally = totals.tally
        self._terms.add(*totals.terms, origin=len(self.entries))
        self._templates.add(*totals.templates)
        self._sizes.update(dict(zip(tally.labels, tally.sizes.tolist(), strict=True)))
        self._weights.update(dict(zip(tally.labels, totals.label_weights.tolist(), strict=True)))
        kind = LabelSet((), tally.labels.multi_label, tally.labels.separator)
        self._tallies.append(LabelTally(kind, np.empty(0), tally.rows, tally.fewest, tally.most))
        self.cleaner = most_thorough(self.cleaner, totals.cleaner)
        self.entries.append(totals.entries)
        self.words += totals.words
        self.sample = self.sample.with_more(totals.templates[0])
        for split, lowest in totals.lowest.items():
            self.lowest[split] = (
                lowest.joined(self.lowest[split]) if split in self.lowest else lowest
            )
        if len(totals.lowest["shuffled"].keys):  # Corrections need no dates.
            self.dates.add(totals.dates)

    def tally(self) -> LabelTally:
        """Return the labels of all rows, or raise if there is nothing to learn from."""
        tallies = self._tallies
        if not tallies:
            raise NoRowsError.for_training(were_dropped=True)
        if not len(self.sample.hashes):
            raise nothing_to_learn(len(tallies))
        names = in_order(self._sizes)
        multi_label = any(each.labels.multi_label for each in tallies)
        return LabelTally(
            LabelSet(names, multi_label, tallies[0].labels.separator),
            np.array([self._sizes[name] for name in names]),
            sum(each.rows for each in tallies),
            min(each.fewest for each in tallies),
            max(each.most for each in tallies),
        )

    def label_weights(self, labels: LabelSet) -> Array:
        return np.array([self._weights[name] for name in labels])

    def commonest_terms(self) -> tuple[Array, Array, Array]:
        """Return the keys of the words and phrases, about how many texts have each, and a bundle.

        The commonest come first, so that their weights lie together in the processor's cache.
        """
        return self._terms.commonest(self._candidates)

    def commonest_templates(self) -> Array:
        return np.sort(self._templates.commonest(_MOST_RECURRING_TEXTS)[0])

    def warnings(self, label_map: LabelMap | None, separator: str | None) -> Iterator[str]:
        """Yield those of reading the rows and of renaming their labels."""
        yield from list(self._warnings)[:_MOST_WARNINGS]
        if (more := len(self._warnings) - _MOST_WARNINGS) > 0:
            yield f"Reading the rows gave {more:,} more warnings."
        if label_map:
            label_map = for_branches(label_map, self._given, separator) if separator else label_map
            yield from unused_label_map_warnings(label_map, self._given, "row")

"""Calibrating on the rows that shards hold out, and counting the copies of texts among shards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from textcat.calibration.recurring import RecurringTexts
from textcat.data.labels import LabelTally
from textcat.data.training_examples import contradiction_warnings
from textcat.features.terms.weigher import Weigher
from textcat.learners.protocol import Fit
from textcat.metrics.outcomes import Outcomes
from textcat.predictors.protocol import scores_of
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.workers import TaskOutput, Workers
from textcat.training.cross_validation import HeldOut, count_copies
from textcat.training.measuring import Calibration, if_common
from textcat.training.shards.holding_out import HoldOut, period, training_rows
from textcat.training.shards.shard import Rows, Shard
from textcat.training.shards.splitting import HeldOutRows


@dataclass(frozen=True)
class Measurer:
    shards: Sequence[Shard]
    workers: Workers
    tally: LabelTally
    commonest_templates: Array

    def recurring(self) -> RecurringTexts | None:
        rows, by_label = self.copies(self.commonest_templates)
        kept = np.flatnonzero(rows > 1)
        table = RecurringTexts.of_table(self.commonest_templates[kept], rows[kept], by_label[kept])
        return if_common(table, self.tally.rows)

    def copies(
        self, hashes: Array, hold_out: HoldOut | None = None, *, exact: bool = False
    ) -> tuple[Array, Sparse]:
        """Return how many training rows have each of some templates, in all and by label.

        With `exact`, the `hashes` are fingerprints.
        """
        shared = self.workers.share(hashes)
        calls = [(shard.rows, shared) for shard in self.shards]
        rows, by_label = self.workers.run(partial(_copies, hold_out, exact), calls).returned
        return rows, by_label

    def contradiction_warnings(self, held: HeldOutRows) -> Iterator[str]:
        if not self.tally.labels.multi_label:
            labels = self.copies(np.unique(held.rows.fingerprints), exact=True)[1].count_nonzero(1)
            yield from contradiction_warnings(int((labels > 1).sum()), len(labels), "held-out")

    def measure(
        self, held: HeldOutRows, weigher: Weigher, fit: Fit
    ) -> tuple[Calibration, Outcomes] | None:
        """Calibrate `fit`, which did without the `held` rows, and return its outcomes on them."""
        rows, kind, recurring = held.rows, held.hold_out.kind, self.recurring()
        numbers = np.arange(len(rows.weights))
        features, unknown = weigher.features(*held.counts, numbers)
        copies, by_label = self.copies(rows.templates, held.hold_out)
        # A model knows the copies only of the texts in its table.
        is_listed = np.isin(rows.templates, recurring.templates if recurring else [])
        scored = HeldOut(
            numbers,
            scores_of(fit.predictor, features),
            unknown,
            rows.targets,
            rows.weights,
            rows.fingerprints,
            copies * is_listed,
            sparse.diags_array(is_listed, dtype=np.float32) @ by_label,
        )
        # Shuffled, only the single rows are a fair sample that training may have seen the like of.
        may_be_seen = held.is_single if kind == "shuffled" else np.ones(len(numbers), bool)
        was_seen = may_be_seen & (copies + held.near_repeats > 0)
        has_repeats = was_seen
        if kind == "shuffled":
            has_repeats = self.copies(rows.templates)[0] + held.near_repeats > 1
        reported = replace(scored.only(~held.is_single), repeats=scored.only(was_seen))
        if not (reported and reported.is_informative):
            return None
        fitted_to = scored.only(~held.is_single | was_seen)
        calibration = Calibration.fit(self.tally, fitted_to, recurring, None)
        return calibration, replace(
            calibration.of_held_out(reported, kind, held.units, has_repeats),
            period=period(rows.keys_for(kind)) if kind == "later_rows" else (),
            repeat_share=int(was_seen.sum()) / max(1, int(may_be_seen.sum())),
        )


def _copies(hold_out: HoldOut | None, exact: bool, rows: Rows, hashes: Array) -> TaskOutput:
    own = rows.fingerprints if exact else rows.templates
    return TaskOutput(count_copies(hashes, own, rows.targets, training_rows(rows, hold_out)))

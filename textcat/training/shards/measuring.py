"""Calibrating on the rows that shards hold out, whose counts are few enough to gather."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
from scipy import sparse

from textcat.calibration.recurring import RecurringTexts
from textcat.data.corpus import Corpus
from textcat.data.labels import MANY_LABELS, LabelTally
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.features.terms.weigher import Weigher
from textcat.learners.protocol import Fit
from textcat.metrics.outcomes import Outcomes
from textcat.metrics.report import SplitKind
from textcat.predictors.protocol import scores_of
from textcat.runtime.arrays import Array, Sparse
from textcat.runtime.workers import Result, Workers
from textcat.training.cross_validation import HeldOut, count_copies
from textcat.training.measuring import Calibration, if_common
from textcat.training.shards.census import Census
from textcat.training.shards.holding_out import HoldOut, period, training_rows
from textcat.training.shards.shard import Counts, Rows, Shard

_FEW_TEXTS = 5


@dataclass(frozen=True)
class Sample:
    """The held-out rows that are measured on."""

    hold_out: HoldOut
    counts: Counts
    rows: Rows
    is_single: Array
    notes: tuple[str, ...] = ()

    def warnings(self, tally: LabelTally) -> Iterator[str]:
        yield from self.notes
        if len(tally.labels) <= MANY_LABELS:
            sizes = self.rows.targets[np.flatnonzero(~self.is_single)].count_nonzero(axis=0)
            if absent := list(compress(tally.labels, sizes == 0)):
                yield f"Labels that no held-out row has could not be checked: {listing(absent)}."
            if few := list(compress(tally.labels, (sizes > 0) & (sizes < _FEW_TEXTS))):
                yield (
                    f"Labels with under {_FEW_TEXTS} held-out texts have only rough figures: "
                    f"{listing(few)}."
                )


@dataclass(frozen=True)
class Measurer:
    shards: Sequence[Shard]
    workers: Workers
    census: Census
    tally: LabelTally

    def sample(self, columns: Corpus, scores_per_row: int, seed: int) -> Sample | None:
        """Hold out whole groups or the latest rows where there are those, or else shuffle.

        Raises:
            DataError: The groups, or times that the caller named, leave nothing to measure on.
        """
        gather = partial(self._gather, scores_per_row=scores_per_row, seed=seed)
        if columns.groups is not None:
            if sample := gather("other_groups"):
                return sample
            where = f"The column {columns.group_column!r}" if columns.group_column else "groups"
            raise DataError(
                f"{where} has a single group, or gives each a label of its own, so nothing is left "
                f"to measure on. Name another with {how_to_pass('group')}, or do without it."
            )
        if columns.times is None:
            return gather("shuffled")
        where = repr(columns.time_column) if columns.time_column else "the times"
        names, orders = map(set, zip(*self.census.dates, strict=True))
        if len(names) > 1 or len(orders - {None}) > 1:
            fault = f"Some parts lack {where}, or put day and month in another order."
        elif sample := gather("later_rows"):
            return sample
        else:
            fault = f"By {where}, too few rows are later than the rest, or they have other labels."
        if not columns.time_is_guessed:
            raise DataError(f"{fault} Mend the times, or do without them.")
        sample = gather("shuffled")
        return sample and replace(sample, notes=(f"{fault} So the rows are shuffled instead.",))

    def _gather(self, kind: SplitKind, scores_per_row: int, seed: int) -> Sample | None:
        lowest = self.census.lowest.get(kind)
        hold_out = lowest and HoldOut.of(kind, lowest, self.tally.rows, scores_per_row, seed)
        if not hold_out:
            return None
        pieces, held = self.workers.run(partial(_held_out, hold_out), self.shards).told
        if kind != "shuffled" and 2 * held[held == self.tally.sizes].sum() > held.sum():
            return None
        counts, rows, is_single = zip(*pieces, strict=True)
        return Sample(hold_out, Counts.join(counts), Rows.join(rows), np.concatenate(is_single))

    def recurring(self) -> RecurringTexts | None:
        templates = self.census.commonest_templates()
        rows, by_label = self.copies(templates, None)
        kept = np.flatnonzero(rows > 1)
        table = RecurringTexts.of_table(templates[kept], rows[kept], by_label[kept])
        return if_common(table, self.tally.rows)

    def copies(self, templates: Array, hold_out: HoldOut | None) -> tuple[Array, Sparse]:
        """Return how many training rows have each of `templates`, in all and by label."""
        shared = self.workers.share(templates)
        jobs = [(shard.rows, shared) for shard in self.shards]
        rows, by_label = self.workers.run(partial(_copies, hold_out), jobs).told
        return rows, by_label

    def measure(
        self, sample: Sample, weigher: Weigher, fit: Fit
    ) -> tuple[Calibration, Outcomes] | None:
        """Calibrate `fit`, which did without the `sample`, and return its outcomes on that."""
        rows, kind, recurring = sample.rows, sample.hold_out.kind, self.recurring()
        numbers = np.arange(len(rows.weights))
        features, unknown = weigher.features(*sample.counts, numbers)
        copies, by_label = self.copies(rows.templates, sample.hold_out)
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
        is_repeat = copies > 0
        held = replace(scored.only(~sample.is_single), repeats=scored.only(is_repeat))
        if not (held and held.is_informative):
            return None
        calibration = Calibration.fit(
            self.tally, scored.only(~sample.is_single | is_repeat), recurring, None
        )
        units, among = (
            rows.keys_for("other_groups" if kind == "other_groups" else "shuffled"),
            is_repeat,
        )
        if kind == "shuffled":
            among, is_repeat = is_repeat[sample.is_single], self.copies(rows.templates, None)[0] > 1
        return calibration, replace(
            calibration.of_held_out(held, kind, units, is_repeat),
            period=period(rows.keys_for(kind)) if kind == "later_rows" else (),
            repeat_share=float(among.mean()) if len(among) else 0.0,
        )


def _held_out(hold_out: HoldOut, counts: Counts, rows: Rows) -> Result:
    """Tell the rows to measure on, and how many held-out rows have each label."""
    is_held, is_scored, is_single = hold_out.roles(rows)
    chosen = np.flatnonzero(is_scored | is_single)
    piece = counts.take(chosen), rows.take(chosen), is_single[chosen]
    return Result(([piece], rows.targets[np.flatnonzero(is_held)].count_nonzero(axis=0)))


def _copies(hold_out: HoldOut | None, rows: Rows, templates: Array) -> Result:
    return Result(
        count_copies(templates, rows.templates, rows.targets, training_rows(rows, hold_out))
    )

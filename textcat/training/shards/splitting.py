"""Choosing how many rows are split, and gathering those that are to be measured on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from textcat.data.corpus import Corpus
from textcat.data.labels import MANY_LABELS, LabelTally
from textcat.data.times import disagreement
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.features.terms.families import Words
from textcat.metrics.report import SplitKind
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array
from textcat.runtime.workers import TaskOutput, Workers
from textcat.training.shards.census import Census
from textcat.training.shards.holding_out import HoldOut
from textcat.training.shards.near_repeats import NearRepeats
from textcat.training.shards.shard import Counts, Rows, Shard
from textcat.training.splitting import unlearnt_warnings

_FEW, _ROWS_OF_A_NAMED_LABEL = 5, 200
# A text with more near-repeats is a stock phrase, which new texts will repeat as well.
_LARGEST_FAMILY = 60
_MOST_FOR_FAMILIES = 0.15  # of the rows


@dataclass(frozen=True)
class HeldOutRows:
    """The rows that are measured on, which are few enough to be in one place."""

    hold_out: HoldOut
    shards: Sequence[Shard]
    """In which `hold_out` also takes the near-repeats of these rows."""
    counts: Counts
    rows: Rows
    is_single: Array
    """True if the row's repeats are trained on. It then counts only among the repeats."""
    near_repeats: Array
    """How many of the other rows are like each, its copies aside if they are held out."""
    notes: tuple[str, ...] = ()

    @property
    def units(self) -> Array:
        """Equal for rows that are related: those of a group, or the copies of a text."""
        by_groups = self.hold_out.kind == "other_groups"
        return self.rows.keys_for("other_groups" if by_groups else "shuffled")

    def warnings(self, tally: LabelTally) -> Iterator[str]:
        yield from self.notes
        if self.hold_out.kind == "other_groups" and (groups := len(set(self.units))) < _FEW:
            yield f"The figures are rough, as few groups could be held out: {groups}."
        if len(tally.labels) <= MANY_LABELS:
            sizes = self.rows.targets[np.flatnonzero(~self.is_single)].count_nonzero(axis=0)
            if absent := list(compress(tally.labels, sizes == 0)):
                yield f"Labels that no held-out row has could not be checked: {listing(absent)}."
            if few := list(compress(tally.labels, (sizes > 0) & (sizes < _FEW))):
                yield (
                    f"Labels with under {_FEW} held-out texts have only rough figures: "
                    f"{listing(few)}."
                )


@dataclass(frozen=True)
class Splitter:
    shards: Sequence[Shard]
    workers: Workers
    census: Census
    tally: LabelTally
    words: Words
    """Of no texts."""
    options: Options

    def split(self, columns: Corpus) -> HeldOutRows | None:
        """Hold out whole groups or the latest rows where there are those, or else shuffle.

        Raises:
            DataError: The groups, or times that the caller named, leave nothing to measure on.
        """
        if columns.groups is not None:
            if held := self._held_out("other_groups"):
                return held
            where = f"The column {columns.group_column!r}" if columns.group_column else "groups"
            raise DataError(
                f"{where} has a single group, or gives each a label of its own, so nothing is left "
                f"to measure on. Name another with {how_to_pass('group')}, or do without it."
            )
        if columns.times is None:
            return self._held_out("shuffled")
        where = repr(columns.time_column) if columns.time_column else "the times"
        names, orders = map(set, zip(*self.census.dates, strict=True))
        fault = f"Some parts lack {where}." if len(names) > 1 else disagreement(orders, where)
        if not fault and (held := self._held_out("later_rows")):
            return held
        fault = fault or (
            f"By {where}, the rows cannot be split: it takes 20 later than a third of all, "
            "mostly with labels that the earlier ones have."
        )
        if not columns.time_is_guessed:
            raise DataError(f"{fault} Or give {how_to_pass('time')} the value false.")
        held = self._held_out("shuffled")
        return held and replace(
            held,
            notes=(
                *held.notes,
                f"{fault} So the rows are shuffled instead.",
            ),
        )

    def _held_out(self, kind: SplitKind) -> HeldOutRows | None:
        lowest, shards, workers = self.census.lowest.get(kind), self.shards, self.workers
        tally, seed = self.tally, self.options.training.seed
        width = self.options.learner.scores_per_text(len(tally.labels))
        rule = lowest and HoldOut.of(kind, lowest, tally.rows, self._wanted_rows(), width, seed)
        if not rule:
            return None
        pieces, sizes = workers.run(partial(_gather, rule), shards).returned
        is_unlearnt = sizes == tally.sizes
        if kind != "shuffled" and 2 * sizes[is_unlearnt].sum() > sizes.sum():
            return None
        counts, rows, singles = zip(*pieces, strict=True)
        counts, rows, is_single = Counts.join(counts), Rows.join(rows), np.concatenate(singles)
        near = NearRepeats.find(self.words._replace(of_text=counts.ngrams), rule, shards, workers)
        held = HeldOutRows(rule, shards, counts, rows, is_single, near.counts)
        held = replace(held, notes=tuple(unlearnt_warnings(tally.labels, is_unlearnt)))
        return self._with_families(held, near) if kind == "shuffled" else held

    def _wanted_rows(self) -> float:
        """Return how many held-out rows would have enough of each label that the caller favours."""
        decision, labels = self.options.decision, self.tally.labels
        named = {**(decision.target_recall or {}), **(decision.costs or {})}
        sizes = self.tally.sizes[list(labels.numbered(named, "costs"))]
        return _ROWS_OF_A_NAMED_LABEL * self.tally.rows / float(sizes.min(initial=self.tally.rows))

    def _with_families(self, held: HeldOutRows, near: NearRepeats) -> HeldOutRows:
        """Hold out the rows' near-repeats too, and do not measure on more rows than that allows."""
        _, firsts, unit_of_row = np.unique(held.units, return_index=True, return_inverse=True)
        is_family = ~held.is_single & (near.counts > 0) & (near.counts <= _LARGEST_FAMILY)
        taken = np.cumsum((near.counts * is_family)[firsts])[unit_of_row]
        is_kept = held.is_single | (taken <= max(_MOST_FOR_FAMILIES * self.tally.rows, taken.min()))
        shards = near.held_out_too(is_family & is_kept, self.shards, self.workers)
        kept = np.flatnonzero(is_kept)
        columns = held.counts.take(kept), held.rows.take(kept), held.is_single[kept]
        return HeldOutRows(held.hold_out, shards, *columns, near.counts[kept], held.notes)


def _gather(hold_out: HoldOut, counts: Counts, rows: Rows) -> TaskOutput:
    """Return a shard's rows to measure on, and how many of its held-out rows have each label."""
    is_held, is_scored, is_single = hold_out.roles(rows)
    chosen = np.flatnonzero(is_scored | is_single)
    piece = counts.take(chosen), rows.take(chosen), is_single[chosen]
    return TaskOutput(([piece], rows.targets[np.flatnonzero(is_held)].count_nonzero(axis=0)))

"""Which rows are held out. `train`, `auto`, `compare` and `audit` all ask a `Split`.

Promotion compares two versions on the rows that both held out, so it follows from here too.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from textcat.data.examples import Examples
from textcat.data.labels import MANY_LABELS, LabelSet
from textcat.data.times import EPOCH
from textcat.display.wording import how_to_pass, listing
from textcat.errors import DataError
from textcat.features.terms.counting import CorpusCounts
from textcat.features.terms.families import families
from textcat.metrics.report import SplitKind
from textcat.runtime.arrays import Array, Sparse

NEVER_HELD_OUT = -1

_LARGEST_FOLD = 20_000
_CHEAP_FOLD = 2e7  # words and phrases × labels: about a tenth of a second
_MOST_SCORES = 30_000_000
_FEW_TEXTS, _VERY_FEW_TEXTS, _NOTABLE_SHARE = 5, 3, 0.25
_LATER_SHARE, _FEWEST_LATER_ROWS = 0.2, 20
_LOPSIDED_SHARE, _ROWS_OF_SMALL_LABELS = 0.8, 1000

_ONLY_NUMBERS_DIFFER = (
    "The texts of each label differ only in numbers, so the report holds only for more of the same."
)


@dataclass(frozen=True)
class Split:
    examples: Examples
    counts: CorpusCounts
    scores_per_row: int
    families: Array
    """Equal for a text's repeats and near-repeats."""
    units: Array
    """Equal for rows that are related, and so say less than as many others: a family or a group."""
    fold_of_row: Array
    repeat_fold_of_row: Array
    """Under shuffled folds, a second fold that holds the row out, while its family stays."""
    kind: SplitKind = "shuffled"
    is_later: Array | None = None
    """If the rows are split by time, those that no fold is trained on."""
    shuffled: "Split | None" = None
    """The shuffled folds, beside those of another kind."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        examples: Examples,
        counts: CorpusCounts,
        seed: int,
        scores_per_row: int,
        *,
        to_audit: bool,
    ) -> "Split":
        """Hold out the latest rows or whole groups where the rows have those, or else shuffle.

        An audit judges every row, early or late, and a near-repeat is its best evidence.

        Raises:
            DataError: The groups, or times that the caller named, leave too little to measure on.
        """
        split = shuffled = cls._shuffled(examples, counts, seed, scores_per_row)
        if to_audit:
            folds, none = (
                _folds_of(examples, counts.fingerprints, seed),
                np.full(len(examples), NEVER_HELD_OUT),
            )
            split = replace(
                split, units=counts.fingerprints, fold_of_row=folds, repeat_fold_of_row=none
            )
        if examples.groups is not None:
            split = split._by_groups(seed)
        # A date that we chose gives way to a group that the user named.
        if not to_audit and examples.times and not (examples.time_is_guessed and examples.groups):
            try:
                split = split._by_time()
            except DataError as error:
                if not examples.time_is_guessed:
                    raise DataError(f"{error} Add rows, or do without the times.") from None
                return replace(split, notes=(f"{error} So the rows are shuffled instead.",))
        return split if split is shuffled else replace(split, shuffled=shuffled)

    @classmethod
    def _shuffled(
        cls, examples: Examples, counts: CorpusCounts, seed: int, scores_per_row: int
    ) -> "Split":
        related = families(counts, examples.targets)
        notes: tuple[str, ...] = ()
        folds = _folds_of(examples, related, seed)
        if (folds == NEVER_HELD_OUT).all():
            related = counts.fingerprints
            folds = _folds_of(examples, related, seed)
            if (folds != NEVER_HELD_OUT).any():
                notes = (_ONLY_NUMBERS_DIFFER,)
        repeat_folds = _repeat_folds(related, folds, ~examples.is_correction, seed)
        return cls(
            examples, counts, scores_per_row, related, related, folds, repeat_folds, notes=notes
        )

    def _by_groups(self, seed: int) -> "Split":
        examples, groups = self.examples, self.examples.groups or ()
        keys = {name: group_key(name) for name in set(groups) - {None}}
        units = np.array([keys.get(name, 0) for name in groups], np.uint64)
        # A row without a group goes with its repeats, and so into their group if they have one.
        of_family = dict(
            zip(self.families[units > 0].tolist(), units[units > 0].tolist(), strict=True)
        )
        own = np.array([of_family.get(each, each) for each in self.families.tolist()], np.uint64)
        units = np.where(units, units, own)
        folds = _folds_of(examples, units, seed)
        where = f"The column {examples.group_column!r}" if examples.group_column else "groups"
        if not keys or len(np.unique(units[~examples.is_correction])) < 2:
            raise DataError(
                f"{where} has {'a single' if keys else 'no'} group, so no other is left to measure "
                f"on. Name another column with {how_to_pass('group')}, or do without it."
            )
        if (folds == NEVER_HELD_OUT).all():
            raise DataError(
                f"{where} gives every group a label of its own, which the others cannot teach. "
                f"Name another column with {how_to_pass('group')}, or do without it."
            )
        none, loners = np.full(len(folds), NEVER_HELD_OUT), groups.count(None)
        return replace(
            self,
            kind="other_groups",
            units=units,
            fold_of_row=folds,
            repeat_fold_of_row=none,
            notes=(f"Rows without a group are held out as if shuffled: {loners:,}.",)
            if loners
            else (),
        )

    def _by_time(self) -> "Split":
        examples = self.examples
        seconds = np.array(
            [(t - EPOCH).total_seconds() if t else -np.inf for t in examples.times or ()]
        )
        is_later = _latest(seconds, ~examples.is_correction)
        folds = np.where(
            is_later, self.fold_of_row if self.kind != "shuffled" else 0, NEVER_HELD_OUT
        )
        where = repr(examples.time_column) if examples.time_column else "the times"
        if (count := np.count_nonzero(folds != NEVER_HELD_OUT)) < _FEWEST_LATER_ROWS:
            raise DataError(
                f"By {where}, only {count} rows are later than a third of them, and it takes "
                f"{_FEWEST_LATER_ROWS} to measure on: about a fifth of the rows, with later dates."
            )
        sizes = [examples.targets[np.flatnonzero(s)].sum(axis=0) for s in (~is_later, is_later)]
        if any(2 * own[other == 0].sum() > own.sum() for own, other in (sizes, sizes[::-1])):
            raise DataError(f"By {where}, the latest rows mostly have other labels than the rest.")
        undated = np.count_nonzero(np.isinf(seconds) & ~examples.is_correction)
        notes = (f"Rows without a time count as the earliest: {undated:,}.",) if undated else ()
        none = np.full(len(folds), NEVER_HELD_OUT)
        return replace(
            self,
            kind="later_rows",
            fold_of_row=folds,
            repeat_fold_of_row=none,
            is_later=is_later,
            notes=notes,
        )

    def in_folds(self, most: int) -> "Split":
        """Return this split with its folds merged into so many."""
        own, of_repeats = (
            np.where(folds == NEVER_HELD_OUT, folds, folds % most)
            for folds in (self.fold_of_row, self.repeat_fold_of_row)
        )
        return replace(
            self,
            fold_of_row=own,
            repeat_fold_of_row=np.where(of_repeats == own, NEVER_HELD_OUT, of_repeats),
            shuffled=self.shuffled and self.shuffled.in_folds(most),
        )

    def all_folds(self) -> list[int]:
        folds: list[int] = np.setdiff1d(self.fold_of_row, NEVER_HELD_OUT).tolist()
        return folds

    def enough_folds(self) -> list[int]:
        """As many folds as it takes to measure well, and all of them where that costs little.

        The choice depends on the data alone, never on a clock, so that training stays repeatable.
        """
        folds, labels = self.all_folds(), self.scores_per_row
        if self.kind != "shuffled" or self.counts.ngrams.matrix.nnz * (labels + 16) <= _CHEAP_FOLD:
            return folds
        wanted: float = self.counts.economy.held_out_rows
        largest = self.examples.targets.count_nonzero(axis=0).max() / len(self.examples)
        if _LOPSIDED_SHARE < largest < 1:
            wanted = max(wanted, _ROWS_OF_SMALL_LABELS / (1 - largest))
        wanted = min(wanted, _MOST_SCORES // labels // 4, 5 * _LARGEST_FOLD)
        sizes = np.array([np.count_nonzero(self.fold_of_row == fold) for fold in folds])
        return list(compress(folds, np.cumsum(sizes) - sizes < 0.9 * wanted))

    def test_rows(self, fold: int) -> Array:
        """The rows of a fold, or evenly spaced ones where all their scores would not fit."""
        return self._thinned(np.flatnonzero(self.fold_of_row == fold))

    def repeat_rows(self, fold: int) -> Array:
        """Return the rows that a fold holds out although its model has seen one of their family."""
        if self.kind == "shuffled":
            return self._thinned(np.flatnonzero(self.repeat_fold_of_row == fold))
        rows = self.test_rows(fold)
        return rows[np.isin(self.families[rows], self.families[self.training_rows(fold)])]

    def has_repeats(self) -> Array:
        """Return a mask of the rows of which training sees a repeat, when they are held out."""
        if self.kind != "shuffled":
            return np.isin(
                np.arange(len(self.examples)),
                np.concatenate([self.repeat_rows(fold) for fold in self.all_folds()]),
            )
        families, sizes = np.unique(self.families[~self.examples.is_correction], return_counts=True)
        return np.isin(self.families, families[sizes > 1])

    def training_rows(self, fold: int) -> Array:
        """Return the rows to train on while `fold` is held out."""
        is_held = self.fold_of_row == fold
        is_out = np.isin(self.units, self.units[is_held]) | (self.repeat_fold_of_row == fold)
        if self.is_later is None:
            return np.flatnonzero(~is_out)
        # A later text may well repeat an earlier one. Only a correction would give it away.
        is_barred = True if self.examples.groups else self.examples.is_correction
        return np.flatnonzero(~self.is_later & ~(is_out & is_barred))

    def period(self) -> tuple[str, ...]:
        """Return the days of the first and last later row. Plain numbers have none."""
        times = list(
            compress(self.examples.times or (), () if self.is_later is None else self.is_later)
        )
        if not times or min(times).year == EPOCH.year:
            return ()
        return min(times).date().isoformat(), max(times).date().isoformat()

    def warnings(self) -> Iterator[str]:
        """Yield warnings about the split, and about labels that it cannot measure well."""
        yield from self.notes
        labels, is_fair = self.examples.label_set, ~self.examples.is_correction
        sizes = self._units_of_labels(is_fair)
        what = "group" if self.kind == "other_groups" else "distinct text"
        if new := list(compress(labels, sizes == 0)):
            sources = "descriptions or corrections" if self.examples.descriptions else "corrections"
            yield f"Labels that only {sources} have are not measured yet: {listing(new)}."
        if self.is_later is not None:
            earlier = self.examples.targets[np.flatnonzero(~self.is_later)].count_nonzero(axis=0)
            is_described = np.isin(np.arange(len(labels)), self.examples.described)
            yield from unlearnt_warnings(labels, (earlier == 0) & ~is_described)
            is_measured, sizes = sizes > 0, self._units_of_labels(self.is_later)
            if absent := list(compress(labels, is_measured & (sizes == 0))):
                yield f"Labels that no later row has could not be checked: {listing(absent)}."
            return
        is_held = np.isin(
            np.arange(len(labels)),
            self.examples.targets[np.flatnonzero(self.fold_of_row != NEVER_HELD_OUT)].indices,
        )
        if len(labels) > MANY_LABELS:  # The report has figures for the rare ones together.
            of_rows = sizes[self.examples.targets.indices]
            if (share := np.mean(of_rows <= _VERY_FEW_TEXTS)) >= _NOTABLE_SHARE:
                yield (
                    f"For {share:.0%} of the rows, holding one out takes a third or more of its "
                    "label's texts. If new texts have these same labels, the report and the "
                    "confidence are too low. For fair ones, pass some such texts as validation."
                )
            return
        if lone := list(compress(labels, (sizes == 1) & ~is_held)):
            yield f"Labels with one {what} could not be checked: {listing(lone)}."
        if few := list(compress(labels, ((sizes > 1) | is_held) & (sizes < _FEW_TEXTS))):
            what = "groups" if self.kind == "other_groups" else "texts"
            yield f"Labels with under {_FEW_TEXTS} {what} have only rough figures: {listing(few)}."

    def _units_of_labels(self, mask: Array) -> Array:
        """Return how many units of the marked rows have each label."""
        rows = np.flatnonzero(mask)
        units = np.unique(self.units[rows], return_inverse=True)[1]
        labels = _unit_labels(units, self.examples.targets[rows])[1]
        return np.bincount(labels, minlength=len(self.examples.label_set))

    def _thinned(self, rows: Array) -> Array:
        step = -(-len(rows) * self.scores_per_row // _MOST_SCORES)
        return rows[:: max(1, step)].copy()


def unlearnt_warnings(labels: LabelSet, is_unlearnt: Array) -> Iterator[str]:
    if len(labels) <= MANY_LABELS and (names := list(compress(labels, is_unlearnt))):
        yield (
            f"Only held-out rows have these labels: {listing(names)}. The model learns them, but "
            "the report counts them as missed, and their thresholds cannot be trusted."
        )


def _folds_of(examples: Examples, units: Array, seed: int) -> Array:
    rows, folds = np.flatnonzero(~examples.is_correction), np.full(len(examples), NEVER_HELD_OUT)
    corrected = examples.targets[np.flatnonzero(examples.is_correction)].indices
    taught = np.append(examples.described, corrected)
    # The share of rows whose label occurs once estimates how often new texts bring an unseen label
    # (Good 1953). In a long tail, never holding those rows out would flatter the report.
    if len(examples.label_set) > MANY_LABELS:
        taught = np.arange(len(examples.label_set))
    folds[rows] = assign_folds(units[rows], examples.targets[rows], seed, taught)
    return folds


def _repeat_folds(related: Array, folds: Array, is_fair: Array, seed: int) -> Array:
    """Deal each family's rows out over the other folds, but for one, which every fold can learn."""
    used = np.setdiff1d(folds, NEVER_HELD_OUT)
    dealt = np.full(len(folds), NEVER_HELD_OUT)
    if len(used) < 2:
        return dealt
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(is_fair))
    rows = rows[np.argsort(related[rows], kind="stable")]
    turn = np.arange(len(rows)) - np.searchsorted(related[rows], related[rows])
    rows, turn = rows[turn > 0], turn[turn > 0]
    start = (related[rows] >> np.uint64(40)).astype(np.int64)
    steps = 1 + (start + turn) % (len(used) - 1)
    dealt[rows] = used[(np.searchsorted(used, folds[rows]) + steps) % len(used)]
    return dealt


def _latest(seconds: Array, is_fair: Array) -> Array:
    """Return a mask of about the latest fifth of the fair rows. Equal times stay on one side."""
    moments, sizes = np.unique(seconds[is_fair], return_counts=True)
    later = np.cumsum(sizes[::-1])[::-1]
    wanted = min(_LATER_SHARE * later[0], _LARGEST_FOLD)
    possible = np.flatnonzero(3 * later <= 2 * later[0])
    if not len(possible):
        return np.zeros(len(seconds), bool)
    is_too_few = later[possible] < _FEWEST_LATER_ROWS
    is_shunned = is_too_few & (wanted >= _FEWEST_LATER_ROWS)
    best = possible[np.lexsort((np.abs(later[possible] - wanted), is_shunned))[0]]
    mask: Array = is_fair & (seconds >= moments[best])
    return mask


def group_key(group: str) -> int:
    digest = hashlib.blake2b(group.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) | 1


def assign_folds(units: Array, targets: Sparse, seed: int, taught: Array | None = None) -> Array:
    """Each row's fold, with every label spread evenly.

    Rows with the same hash in `units` share a fold, or a model would be tested on what it has seen.
    The only unit of a label is never held out, since nothing would be left to learn it from,
    unless the label is among those that are `taught` otherwise.
    A unit's fold follows from its own hash, so most keep theirs when other rows come or go,
    and two versions of a model have held-out rows in common.
    """
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    folds = 10 if len(distinct) < 500 else max(5, len(distinct) // _LARGEST_FOLD)
    owners, labels = _unit_labels(unit_of_row, targets)
    sizes = np.bincount(labels, minlength=targets.shape[1])
    # A unit counts as its rarest label.
    by_rarity = np.lexsort((labels, -sizes[labels]))
    stratum = np.full(len(distinct), -1)
    stratum[owners[by_rarity]] = labels[by_rarity]
    hashes = scrambled(distinct, seed)
    order = np.lexsort((hashes, stratum))
    _, starts, counts = np.unique(stratum[order], return_index=True, return_counts=True)
    # Without an offset, every small label would start in the first fold.
    offsets = hashes[order[starts]] % 1024 / 1024
    places = np.arange(len(order)) + np.repeat(offsets - starts, counts)
    fold_of_unit = np.empty(len(distinct), np.int64)
    fold_of_unit[order] = places * folds / np.repeat(counts, counts)
    is_lone = (sizes[labels] == 1) & ~np.isin(labels, [] if taught is None else taught)
    fold_of_unit[owners[is_lone]] = NEVER_HELD_OUT
    assigned: Array = fold_of_unit[unit_of_row]
    return assigned


def _unit_labels(unit_of_row: Array, targets: Sparse) -> tuple[Array, Array]:
    """The distinct pairs of a unit and a label that one of its rows has."""
    width = targets.shape[1]
    pairs = np.repeat(unit_of_row, np.diff(targets.indptr)) * width + targets.indices
    owners, labels = np.divmod(np.unique(pairs), width)
    return owners, labels


def scrambled(fingerprints: Array, seed: int) -> Array:
    mask, multiplier = np.random.default_rng(seed).integers(2**64, size=2, dtype=np.uint64)
    product = (fingerprints ^ mask) * (multiplier | np.uint64(1))
    hashes: Array = product ^ product >> np.uint64(32)
    return hashes

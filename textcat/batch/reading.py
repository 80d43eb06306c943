"""Reading the inputs of a training: into a corpus if their rows are few, or else as streams."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from textcat.batch.cluster import Cluster
from textcat.batch.inputs import Input, PartStream, in_groups
from textcat.data.corpus import Corpus, NoRowsError, concatenate
from textcat.data.times import disagreement
from textcat.errors import DataError, OptionError, TextcatWarning
from textcat.options.resolved import Options
from textcat.readers.bundles import FirstRows
from textcat.readers.choice import Wanted
from textcat.readers.sheet_to_label import UnfilledSheetError
from textcat.training.shards.bundles import (
    Bundle,
    ManyRows,
    Preparation,
    Rebundled,
    are_many,
    drained,
    few_or_many,
)
from textcat.training.shards.support import obstacle


class _Stream(NamedTuple):
    bundles: Any
    """An iterable or, for a Dask frame on a cluster, a `dask.delayed` of one."""
    first: FirstRows | None = None
    """None unless it was looked into, and has rows."""
    preparation: Preparation | None = None
    """Made by the worker that looked."""


@dataclass(frozen=True)
class Reader:
    wanted: Wanted
    options: Options
    has_pool: bool
    cluster: Cluster | None = None
    on_reading: Callable[[Input, FirstRows], None] = lambda _input, _first: None
    """Told how each input is read."""
    on_skipping: Callable[[str], None] = lambda _name: None
    """Told of a sheet that has no labels yet, among other inputs."""

    def read(self, inputs: Sequence[Input]) -> Corpus | ManyRows:
        wanted = self.wanted
        has_both, has_fields = bool(wanted.time and wanted.group), bool(wanted.fields)
        in_the_way = obstacle(
            self.options, fields=has_fields, pool=self.has_pool, times_and_groups=has_both
        )
        if self.cluster and in_the_way:
            raise OptionError(
                f"Training on Dask does not go with {in_the_way.cause}. Train on one machine, "
                f"or {in_the_way.mend}."
            )
        if self.cluster:
            return self._on_cluster(inputs, self.cluster)
        streams = (each.bundles for each in self._streams(inputs, whole=bool(in_the_way)))
        if in_the_way:
            return _joined(list(_all_in_memory(streams, in_the_way.cause)))
        rows = few_or_many(streams, self.options)
        return rows if isinstance(rows, ManyRows) else _joined(rows)

    def _on_cluster(self, inputs: Sequence[Input], cluster: Cluster) -> ManyRows:
        streams = list(self._streams([each.for_workers() for each in inputs], whole=False))
        if not (
            preparation := next((each.preparation for each in streams if each.preparation), None)
        ):
            raise NoRowsError.for_training(were_dropped=False)
        rebundled = [cluster.lazily(Rebundled, each.bundles) for each in streams]
        return ManyRows(preparation, rebundled, cluster)

    def _streams(self, inputs: Sequence[Input], *, whole: bool) -> Iterator[_Stream]:
        """Yield the streams of each input, whose first rows settle the columns for its others."""
        wanted, total = self.wanted, sum(size for each in inputs for _, size in each.parts)
        for each in inputs:
            first = None
            for number, group in enumerate(in_groups(each.parts)):
                shares = [(file, size / total) for file, size in group]
                parts = PartStream(shares, wanted, first, len(each.parts) > 1, whole)
                bundles = self._of_frame(parts, each.frames[number]) if each.frames else parts
                try:
                    stream = _Stream(bundles) if first else self._looked_into(bundles)
                except UnfilledSheetError:
                    if len(inputs) == 1:
                        raise
                    self.on_skipping(each.name)
                    break
                if stream.first:
                    self.on_reading(each, first := stream.first)
                yield stream
            else:
                if first is None:
                    raise DataError(f"No part of {each.name} has any rows.")
                if first.columns.text_columns and not wanted.like.text_columns:
                    wanted = replace(wanted, like=first.precedent)

    def _of_frame(self, parts: PartStream, partition: Any) -> Any:
        from dask import delayed

        bundles = delayed(parts.of_frame)(partition)
        return bundles if self.cluster else _computed(bundles)

    def _looked_into(self, bundles: Any) -> _Stream:
        """Read up to the first rows, and return a stream that starts from the beginning."""
        if self.cluster:
            return _Stream(bundles, *self.cluster.call(partial(_prepared, self.options), bundles))
        rest, read = iter(bundles), []
        for bundle in rest:
            read.append(bundle)
            if bundle.corpus:
                first = FirstRows.of(bundle.corpus, bundle.is_whole_file)
                return _Stream(chain(drained(read), rest), first)
        return _Stream(read)


def _computed(bundles: Any) -> Iterator[Bundle]:
    yield from bundles.compute()


def _prepared(options: Options, bundles: Iterable[Bundle]) -> tuple[Any, ...]:
    for corpus, _, _, is_whole_file in bundles:
        if corpus:
            return FirstRows.of(corpus, is_whole_file), Preparation.of(corpus, options)
    return ()


def _all_in_memory(streams: Iterable[Iterable[Bundle]], cause: str) -> Iterator[Corpus]:
    rows = 0
    for bundle in chain.from_iterable(streams):
        before, rows = rows, rows + len(bundle.corpus)
        if before and are_many(rows, 0) and not are_many(before, 0):
            message = f"Reading all parts into memory, since training with {cause} needs that."
            warnings.warn(message, TextcatWarning, stacklevel=2)
        yield bundle.corpus


def _joined(corpora: Sequence[Corpus]) -> Corpus:
    """Return the rows of several bundles, numbered anew, with the columns of the first."""
    if len(corpora) < 2:
        return corpora[0] if corpora else Corpus([], [])
    alike = (
        replace(corpus, rows=None, suggested=corpus.suggested or [False] * len(corpus))
        for corpus in sorted(corpora, key=lambda corpus: not corpus.text_columns)
    )
    whole = concatenate(*alike)
    fault = disagreement({each.date_order for each in corpora}, repr(whole.time_column))
    if not (fault and whole.times):
        return whole
    if not whole.time_is_guessed:
        raise DataError(fault)
    notes = [*whole.warnings, f"{fault} So the rows are shuffled instead."]
    return replace(whole, times=None, time_column=None, warnings=notes)

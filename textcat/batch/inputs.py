"""The labelled rows in files, globs or a Dask frame: a corpus if they are few, or else sources."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from textcat.batch.cluster import Cluster
from textcat.batch.parts import find_files, is_glob
from textcat.data.corpus import Corpus, NoRowsError, concatenate
from textcat.errors import DataError, OptionError
from textcat.options.resolved import Options
from textcat.readers.bundles import FirstRows, read_bundles
from textcat.readers.choice import Wanted
from textcat.readers.sheet_to_label import UnfilledSheetError
from textcat.readers.source import InputFile
from textcat.training.shards.bundles import (
    Bundle,
    ManyRows,
    Rebundled,
    Survey,
    drained,
    few_or_many,
)
from textcat.training.shards.support import obstacle

_BYTES_OF_A_SOURCE = 2 << 20  # Smaller parts are read together.


class Input(NamedTuple):
    """A file, or the parts that go together."""

    name: str
    parts: list[tuple[InputFile, float]]
    """Each with its size."""
    frames: Sequence[Any] = ()
    """For a Dask frame, each part's partition, which is yet to be computed."""

    @classmethod
    def named(cls, name: str, sheet: str | int | None, encoding: str | None) -> "Input":
        file = partial(InputFile, sheet=sheet, encoding=encoding)
        if not is_glob(name):
            return cls(name, [(file(name), _BYTES_OF_A_SOURCE)])
        folder, sizes = find_files(name)
        return cls(name, [(file(folder / part), size + 1) for part, size in sizes.items()])

    def for_workers(self) -> "Input":
        """Return this with absolute paths, since a worker may run in any folder."""
        if self.name == "-":
            raise OptionError(
                "Dask workers cannot read standard input. Name the parts with a glob."
            )

        def absolute(file: InputFile) -> InputFile:
            is_local = isinstance(file.source, str | Path)
            return replace(file, source=Path(str(file.source)).absolute()) if is_local else file

        return self._replace(parts=[(absolute(file), size) for file, size in self.parts])

    @classmethod
    def of_frame(cls, frame: Any) -> "Input":
        frames = frame.to_delayed()
        files = (InputFile("", f"partition {at} of the frame") for at in range(len(frames)))
        return cls("the frame", [(file, _BYTES_OF_A_SOURCE) for file in files], frames)


@dataclass(frozen=True)
class _Parts:
    """A source of bundles, which can be sent to a worker."""

    parts: Sequence[tuple[InputFile, float]]
    """Each with its share of all inputs."""
    wanted: Wanted
    first: FirstRows | None
    is_among_others: bool
    whole: bool

    def of_frame(self, frame: Any) -> "_Parts":
        [(file, share)] = self.parts
        return replace(self, parts=[(replace(file, source=frame), share)])

    def __iter__(self) -> Iterator[Bundle]:
        first = self.first
        for file, size in self.parts:
            # What was said of the first part need not be said of every other.
            said = first.columns.warnings if first else ()
            try:
                for corpus, share in read_bundles(file, self.wanted, first, whole=self.whole):
                    first = first or (FirstRows.of(corpus) if corpus else None)
                    if self.is_among_others:
                        own = [
                            f"{file.name}: {each}"
                            for each in corpus.warnings
                            if not any(old.endswith(each) for old in said)
                        ]
                        corpus = replace(corpus, warnings=own)
                    yield Bundle(corpus, size * share, is_whole_file=share == 1)
            except NoRowsError:
                if not self.is_among_others:
                    raise
                yield Bundle(Corpus([], [], warnings=[f"{file.name} has no rows."]), size)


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
        in_the_way = obstacle(
            self.options,
            fields=bool(wanted.fields),
            pool=self.has_pool,
            times_and_groups=bool(wanted.time and wanted.group),
        )
        if self.cluster:
            if in_the_way:
                raise OptionError(
                    f"Training on Dask does not go with {in_the_way}. Train on one machine, or use "
                    "svm, logistic, least_squares, rocchio, naive_bayes or label_tree as they come."
                )
            inputs = [each.for_workers() for each in inputs]
            surveys: list[Survey] = []
            remote = list(self._sources(inputs, partial(self._peek_on_cluster, surveys), False))
            if not surveys:
                raise NoRowsError.for_training(were_dropped=False)
            rebundled = [self.cluster.lazily(Rebundled, source) for source in remote]
            return ManyRows(surveys[0], rebundled, self.cluster)
        sources = self._sources(inputs, _peek, whole=bool(in_the_way))
        if in_the_way:
            return _joined([bundle.corpus for bundle in chain.from_iterable(sources)])
        rows = few_or_many(sources, self.options)
        return rows if isinstance(rows, ManyRows) else _joined(rows)

    def _sources(
        self,
        inputs: Sequence[Input],
        peek: Callable[[Any], tuple[Any, FirstRows | None]],
        whole: bool,
    ) -> Iterator[Any]:
        """Yield the sources of each input, once its first rows have settled its columns."""
        wanted, total = self.wanted, sum(size for each in inputs for _, size in each.parts)
        for each in inputs:
            first = None
            for number, group in enumerate(_groups(each.parts)):
                shares = [(file, size / total) for file, size in group]
                source: Any = _Parts(shares, wanted, first, len(each.parts) > 1, whole)
                if each.frames:
                    source = self._of_frame(source, each.frames[number])
                if first is None:
                    try:
                        source, first = peek(source)
                    except UnfilledSheetError:
                        if len(inputs) == 1:
                            raise
                        self.on_skipping(each.name)
                        break
                    if first:
                        self.on_reading(each, first)
                yield source
            else:
                if first is None:
                    raise DataError(f"No part of {each.name} has any rows.")
                if first.columns.text_columns and not wanted.like.text_columns:
                    wanted = replace(wanted, like=first.precedent)

    def _of_frame(self, parts: _Parts, partition: Any) -> Any:
        from dask import delayed

        source = delayed(parts.of_frame)(partition)
        return source if self.cluster else _computed(source)

    def _peek_on_cluster(self, surveys: list[Survey], source: Any) -> tuple[Any, FirstRows | None]:
        assert self.cluster is not None
        if found := self.cluster.call(partial(_surveyed, self.options), source):
            surveys.append(found[1])
        return source, found and found[0]


def _computed(source: Any) -> Iterator[Bundle]:
    yield from source.compute()


def _peek(source: Iterable[Bundle]) -> tuple[Iterable[Bundle], FirstRows | None]:
    """Read up to the first rows, and return a source that starts from the beginning."""
    bundles, read = iter(source), []
    for bundle in bundles:
        read.append(bundle)
        if bundle.corpus:
            return chain(drained(read), bundles), FirstRows.of(bundle.corpus, bundle.is_whole_file)
    return read, None


def _surveyed(options: Options, source: Iterable[Bundle]) -> tuple[FirstRows, Survey] | None:
    bundle = next((bundle for bundle in source if bundle.corpus), None)
    return (
        (FirstRows.of(bundle.corpus, bundle.is_whole_file), Survey.of(bundle.corpus, options))
        if bundle
        else None
    )


def _groups(parts: Sequence[tuple[InputFile, float]]) -> Iterator[list[tuple[InputFile, float]]]:
    group: list[tuple[InputFile, float]] = []
    size = 0.0
    for part in parts:
        group.append(part)
        if (size := size + part[1]) >= _BYTES_OF_A_SOURCE:
            yield group
            group, size = [], 0.0
    if group:
        yield group


def _joined(corpora: Sequence[Corpus]) -> Corpus:
    """Return the rows of several bundles, numbered anew, with the columns of the first."""
    if len(corpora) < 2:
        return corpora[0] if corpora else Corpus([], [])
    alike = (
        replace(corpus, rows=None, suggested=corpus.suggested or [False] * len(corpus))
        for corpus in sorted(corpora, key=lambda corpus: not corpus.text_columns)
    )
    return concatenate(*alike)

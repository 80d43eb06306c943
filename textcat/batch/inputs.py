"""What there is to train on, a file, a glob or a Dask frame, and reading its parts as bundles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import unquote

from textcat.batch.parts import find_files, is_glob
from textcat.data.corpus import Corpus, NoRowsError
from textcat.errors import OptionError
from textcat.readers.bundles import FirstRows, read_bundles
from textcat.readers.choice import Wanted
from textcat.readers.source import InputFile
from textcat.storage.s3 import S3Path, as_place
from textcat.training.shards.bundles import (
    Bundle,
)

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
        if isinstance(as_place(name), S3Path) and name.endswith("/"):
            raise OptionError(f"{name} is a folder. Name its parts with a glob, as in '{name}**'.")
        if not is_glob(name):
            return cls((whole := file(name)).name, [(whole, _BYTES_OF_A_SOURCE)])
        folder, sizes = find_files(name)
        parts = (file(folder / part, partition=_partition_of(part)) for part in sizes)
        return cls(
            name, [(part, size + 1) for part, size in zip(parts, sizes.values(), strict=True)]
        )

    def for_workers(self) -> "Input":
        """Return this with absolute paths, since a worker may run in any folder."""
        if self.parts[0][0].source == "-":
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
class PartStream:
    """The bundles of some parts, which can be sent to a worker."""

    parts: Sequence[tuple[InputFile, float]]
    """Each with its share of all inputs."""
    wanted: Wanted
    first: FirstRows | None
    is_among_others: bool
    whole: bool

    def of_frame(self, frame: Any) -> "PartStream":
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


def _partition_of(path: str) -> list[tuple[str, str]]:
    """Return the columns and values in a path's folders, as Spark and Hive write them."""
    pairs = (folder.partition("=") for folder in PurePath(path).parent.parts)
    return [
        (unquote(name), "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value))
        for name, equals, value in pairs
        if name and equals
    ]


def in_groups(parts: Sequence[tuple[InputFile, float]]) -> Iterator[list[tuple[InputFile, float]]]:
    """Yield the parts that are read together."""
    group: list[tuple[InputFile, float]] = []
    size = 0.0
    for part in parts:
        group.append(part)
        if (size := size + part[1]) >= _BYTES_OF_A_SOURCE:
            yield group
            group, size = [], 0.0
    if group:
        yield group

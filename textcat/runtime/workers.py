"""Where the steps of a large training run: on this machine's threads, or on a cluster.

A task keeps its large results where it ran, and the caller gets handles to pass to later tasks.
Only what it *tells* goes to the caller. No task changes its arguments, so any can be run again.
"""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeAlias

from textcat.errors import DataError
from textcat.runtime.memory import release_memory
from textcat.runtime.threads import available_threads, map_in_threads

Handle: TypeAlias = Any
"""Stands for a value that workers hold, for as long as anything refers to it."""
Job = Sequence[Any]
"""A task's arguments: handles, lists of handles, and numbers. It is given the handles' values."""

_MOST_THREADS = 8  # Each holds a shard, and one thread reads for all.


class Result(NamedTuple):
    told: Any = ()
    kept: Sequence[Any] = ()


class Workers(Protocol):
    @property
    def side_by_side(self) -> int:
        """How many shards a pass should work on at once. It shapes the result."""

    def share(self, value: object) -> Handle:
        """Return a handle to a value that many tasks need."""

    def stream(
        self, task: Callable[[Any], Result], sources: Iterable[Iterable[Any]]
    ) -> Iterator[Result]:
        """Call `task` with each item of each source, and yield the results in order."""

    def run(
        self,
        task: Callable[..., Result],
        jobs: Iterable[Job],
        keeps: int = 0,
        tick: Callable[[], None] = lambda: None,
    ) -> Result:
        """Call `task` for each job. Each call tells a tuple, and `keeps` so many values.

        Returns the tuples added up item by item, and for each job a list of handles. `tick` is
        called as jobs end, and may raise.
        """


def added(*told: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(reduce(lambda a, b: a + b, items) for items in zip(*told, strict=True))


@dataclass(frozen=True)
class ThisMachine:
    """Threads that keep their results in temporary files, so that memory holds only a few."""

    threads: int | None
    side_by_side = 2  # at any thread count, so that results agree

    def share(self, value: object) -> Handle:
        return value

    def stream(
        self, task: Callable[[Any], Result], sources: Iterable[Iterable[Any]]
    ) -> Iterator[Result]:
        return self._results(task, ([item] for item in chain.from_iterable(sources)))

    def run(
        self,
        task: Callable[..., Result],
        jobs: Iterable[Job],
        keeps: int = 0,
        tick: Callable[[], None] = lambda: None,
    ) -> Result:
        total, handles = None, []
        for told, kept in self._results(task, jobs):
            total = told if total is None else added(total, told)
            handles.append(kept)
            tick()
        return Result(total, handles)

    def _results(self, task: Callable[..., Result], jobs: Iterable[Job]) -> Iterator[Result]:
        def call(job: Job) -> Result:
            told, kept = task(*map(_loaded, job))
            return Result(told, list(map(spill.write, kept)))

        spill, threads = _Spill(), min(self.threads or available_threads(), _MOST_THREADS)
        for result in map_in_threads(call, jobs, threads):
            release_memory()
            yield result


class _Spill:
    """A file without a name, which goes with its last handle, or with a killed process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.raw.close)  # A full disk would refuse the buffer again.

    def write(self, value: object) -> "_Spilled":
        with self._lock:
            offset = self._file.seek(0, 2)
            try:
                pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except OSError as error:
                raise DataError(
                    f"Cannot keep the counted rows in {tempfile.gettempdir()}: {error.strerror}. "
                    "They take about six times the texts' size. Name a larger folder in TMPDIR."
                ) from None
        return _Spilled(self, offset)

    def read(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)


@dataclass(frozen=True)
class _Spilled:
    spill: _Spill
    offset: int


def _loaded(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_loaded, argument))
    return argument.spill.read(argument.offset) if isinstance(argument, _Spilled) else argument

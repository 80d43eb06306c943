"""Where the steps of a large training run: on this machine's threads, or on a cluster.

A task keeps its large results on the disk where it ran, and the caller gets handles to pass to
later tasks. Only what it *tells* goes to the caller. No task changes its arguments, so any can be
run again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeAlias

from textcat.runtime.memory import release_memory
from textcat.runtime.spill import Spill, Spilled
from textcat.runtime.threads import available_threads, map_in_threads

Handle: TypeAlias = Any
"""Stands for a value that workers hold, for as long as anything refers to it."""
Job = Sequence[Any]
"""A task's arguments: handles, lists of handles, and numbers. It is given the handles' values."""

_MOST_THREADS = 8  # Each holds a shard, and one thread reads for all.


class Result(NamedTuple):
    told: Any = ()
    kept: Any = ()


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
        threads = min(self.threads or available_threads(), _MOST_THREADS)
        spill = Spill()
        return map_in_threads(lambda job: call_and_spill(task, spill, *job), jobs, threads)


def call_and_spill(task: Callable[..., Result], spill: Spill | None, *arguments: Any) -> Result:
    """Call `task` with its arguments read from disk, and write there what it keeps."""
    told, kept = task(*map(_loaded, arguments))
    kept = list(map((spill or Spill()).write, kept)) if kept else []
    release_memory()
    return Result(told, kept)


def _loaded(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_loaded, argument))
    return argument.read() if isinstance(argument, Spilled) else argument

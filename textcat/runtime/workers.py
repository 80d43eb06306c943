"""Where the steps of a large training run: on this machine's threads, or on a cluster.

A task *stores* its large results on the disk where it ran, and the caller gets handles to pass to
later tasks. Only what it *returns* goes to the caller. No task changes its arguments, so any can be
run again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeAlias

from textcat.runtime.memory import release_memory
from textcat.runtime.spill import Spilled
from textcat.runtime.threads import available_threads, map_in_threads

Handle: TypeAlias = Any
"""Stands for a value that workers hold, for as long as anything refers to it."""
Arguments = Sequence[Any]
"""A task's arguments: handles, lists of handles, and numbers. It is given the handles' values."""

_MOST_THREADS = 8  # Each holds a shard, and one thread reads for all.


class TaskOutput(NamedTuple):
    returned: Any = ()
    stored: Any = ()


class Workers(Protocol):
    @property
    def most_tracks(self) -> int:
        """How many shards a pass may work on at once. The model depends on it."""

    def share(self, value: object) -> Handle:
        """Return a handle to a value that many tasks need."""

    def stream(
        self, task: Callable[[Any], TaskOutput], streams: Iterable[Iterable[Any]]
    ) -> Iterator[TaskOutput]:
        """Call `task` with each item of each stream, and yield the results in order."""

    def run(
        self,
        task: Callable[..., TaskOutput],
        calls: Iterable[Arguments],
        stores: int = 0,
        tick: Callable[[], None] = lambda: None,
    ) -> TaskOutput:
        """Call `task` with each of `calls`. Each returns a tuple, and `stores` so many values.

        Returns the tuples added up item by item, and for each call a list of handles. `tick` is
        called as calls end, and may raise.
        """


def added(*returned: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(reduce(lambda a, b: a + b, items) for items in zip(*returned, strict=True))


@dataclass(frozen=True)
class ThisMachine:
    threads: int | None
    most_tracks = 2  # at any thread count, so that results agree

    def share(self, value: object) -> Handle:
        return value

    def stream(
        self, task: Callable[[Any], TaskOutput], streams: Iterable[Iterable[Any]]
    ) -> Iterator[TaskOutput]:
        return self._results(task, ([item] for item in chain.from_iterable(streams)))

    def run(
        self,
        task: Callable[..., TaskOutput],
        calls: Iterable[Arguments],
        stores: int = 0,
        tick: Callable[[], None] = lambda: None,
    ) -> TaskOutput:
        total, handles = None, []
        for returned, stored in self._results(task, calls):
            total = returned if total is None else added(total, returned)
            handles.append(stored)
            tick()
        return TaskOutput(total, handles)

    def _results(
        self, task: Callable[..., TaskOutput], calls: Iterable[Arguments]
    ) -> Iterator[TaskOutput]:
        threads = min(self.threads or available_threads(), _MOST_THREADS)
        return map_in_threads(lambda call: call_and_spill(task, *call), calls, threads)


def call_and_spill(task: Callable[..., TaskOutput], *arguments: Any) -> TaskOutput:
    """Call `task` with its arguments read from disk, and write there what it stores."""
    returned, stored = task(*map(_loaded, arguments))
    stored = list(map(Spilled.of, stored))
    release_memory()
    return TaskOutput(returned, stored)


def _loaded(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_loaded, argument))
    return argument.read() if isinstance(argument, Spilled) else argument

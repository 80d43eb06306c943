"""Plain threads over kernels. Work is cut up the same way at any thread count, so results agree."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from textcat.runtime import cgroups

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, float], None]
"""Takes the stage's name and the share of all the work that is done, from any thread."""


def available_threads() -> int:
    """The cores that this process may use, within a container's or a service's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = [cores or 1]
    for group in cgroups.groups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            match cgroups.numbers(group, *files):
                case [quota, period] if quota > 0 and period > 0:
                    allowed.append(-(-quota // period))
    return min(allowed)


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None, ahead: int = 0
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, computed in threads.

    They work only a little ahead of the consumer, or `ahead` items, so that memory is bounded.
    """
    most = len(items) if isinstance(items, Sized) else sys.maxsize
    workers = 1 if most < 2 else min(most, threads or available_threads())
    if workers == 1:
        yield from map(function, items)
        return
    # A pool per call costs some microseconds, and leaves no thread behind to break a later fork.
    pool = ThreadPoolExecutor(workers, thread_name_prefix="textcat")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > max(ahead, 2 * workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

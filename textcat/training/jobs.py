"""Running several fits side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from textcat.learners.protocol import Context
from textcat.options.common import TrainingOptions
from textcat.runtime.threads import available_threads
from textcat.training.progress import Meter

Result = TypeVar("Result")


def run_jobs(
    jobs: Sequence[Callable[[Context], Result]], options: TrainingOptions, meter: Meter
) -> list[Result]:
    threads = options.threads or available_threads()
    # One job more than there are cores shares them, rather than running alone at the end.
    shares = options.threads is None and 1 < threads == len(jobs) - 1
    workers = min(threads + shares, len(jobs))
    each = max(1, threads // workers)

    def run(number: int) -> Result:
        result = jobs[number](Context(options.seed, each, meter.of_job(number)))
        meter.of_job(number)(1.0)
        return result

    if workers == 1:
        return list(map(run, range(len(jobs))))
    with ThreadPoolExecutor(workers, thread_name_prefix="textcat") as pool:
        try:
            return list(pool.map(run, range(len(jobs))))
        finally:
            meter.stop()

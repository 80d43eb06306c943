"""Running fits side by side, and making one figure of their progress."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import TypeVar

from textcat.learners.protocol import Context
from textcat.options.common import TrainingOptions
from textcat.runtime.threads import Progress, available_threads


class Phases:
    """Parts of the work that follow one another, each counting from 0 to 1 on its own."""

    def __init__(self, report: Progress | None) -> None:
        self._report, self._reached = report, 0.0

    def until(self, end: float) -> Progress | None:
        """Return the callback for the next phase, after which `end` of the whole is done."""
        report, start, self._reached = self._report, self._reached, end
        return report and (lambda stage, done: report(stage, start + (end - start) * done))

    def uncounted(self) -> Progress | None:
        """Return a callback that names its stage and can cancel, but does not advance the share."""
        return self.until(self._reached)


class Meter:
    """Maps the progress of `fits` equal fits onto the span from `start` to `end`."""

    def __init__(
        self, report: Progress | None, stage: str, start: float, end: float, fits: int = 1
    ) -> None:
        self._report, self._stage, self._start, self._span = report, stage, start, end - start
        self._done = [0.0] * fits
        self._stopped = False

    def of_fit(self, fit: int = 0) -> Callable[[float], None]:
        def advance(share: float) -> None:
            if self._stopped:
                raise InterruptedError
            self._done[fit] = max(self._done[fit], share)
            if self._report:
                done = sum(self._done) / len(self._done)
                self._report(self._stage, self._start + self._span * done)

        return advance

    def stop(self) -> None:
        """End the other fits at their next report, after one has failed or been interrupted."""
        self._stopped = True


def counting_to(steps: int, progress: Callable[[float], None]) -> Callable[[], None]:
    """Return what to call after each of so many equal steps."""
    done = count(1)
    return lambda: progress(next(done) / steps)


Result = TypeVar("Result")


def run_fits(
    fits: Sequence[Callable[[Context], Result]], options: TrainingOptions, meter: Meter
) -> list[Result]:
    threads = options.threads or available_threads()
    # With one fit more than there are cores, all start at once, so none runs alone at the end.
    has_extra_worker = options.threads is None and 1 < threads == len(fits) - 1
    workers = min(threads + has_extra_worker, len(fits))
    each = max(1, threads // workers)

    def run(number: int) -> Result:
        result = fits[number](Context(options.seed, each, meter.of_fit(number)))
        meter.of_fit(number)(1.0)
        return result

    if workers == 1:
        return list(map(run, range(len(fits))))
    with ThreadPoolExecutor(workers, thread_name_prefix="textcat") as pool:
        try:
            return list(pool.map(run, range(len(fits))))
        finally:
            meter.stop()

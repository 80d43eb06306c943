"""One figure of progress from jobs that run side by side."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes the stage's name and the share of all the work that is done, from any thread."""


class Phases:
    """Parts of the work that follow one another, each counting from 0 to 1 on its own."""

    def __init__(self, report: Progress | None) -> None:
        self._report, self._reached = report, 0.0

    def until(self, end: float) -> Progress | None:
        """For the next part, after which `end` of the whole is done."""
        report, start, self._reached = self._report, self._reached, end
        return report and (lambda stage, done: report(stage, start + (end - start) * done))

    def uncounted(self) -> Progress | None:
        """For a part that names its stage and can be cancelled, but moves no figure."""
        return self.until(self._reached)


class Meter:
    """Maps the progress of `jobs` equal jobs onto the span from `start` to `end`."""

    def __init__(
        self, report: Progress | None, stage: str, start: float, end: float, jobs: int = 1
    ) -> None:
        self._report, self._stage, self._start, self._span = report, stage, start, end - start
        self._done = [0.0] * jobs
        self._stopped = False

    def of_job(self, job: int = 0) -> Callable[[float], None]:
        def advance(share: float) -> None:
            if self._stopped:
                raise InterruptedError
            self._done[job] = max(self._done[job], share)
            if self._report:
                done = sum(self._done) / len(self._done)
                self._report(self._stage, self._start + self._span * done)

        return advance

    def stop(self) -> None:
        """End the other jobs at their next report, after one has failed or been interrupted."""
        self._stopped = True

"""Time textcat and its peers in turn, so that whatever else the machine does slows them alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from benchmarks.timing import timed


@dataclass
class Runner:
    name: str
    work: Callable[[], Any]
    repeats: int | None = None
    """Fewer than the race has, for a slow peer."""
    times: list[float] = field(default_factory=list)
    result: Any = None

    def run(self) -> None:
        self.result, seconds = timed(self.work)
        self.times.append(seconds)


@dataclass(frozen=True)
class Comparison:
    """A row of the speed table. The lists hold the seconds of each round."""

    work: str
    peer: str
    ours: list[float]
    theirs: list[float]
    accuracies: tuple[float, float]

    @property
    def ratios(self) -> list[float]:
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=False)]

    @property
    def ratio(self) -> float:
        return median(self.ratios)


def race(runners: Sequence[Runner], repeats: int) -> None:
    for finished in range(repeats):
        for runner in runners:
            if finished < (runner.repeats or repeats):
                runner.run()


def spread(values: Sequence[float], style: str) -> str:
    """The median, then the lowest and the highest."""
    extremes = f"{min(values):{style}} to {max(values):{style}}" if len(values) > 1 else "once"
    return f"{median(values):{style}} ({extremes})"


def duration(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"

"""What the service loses to kills, a full disk, and changes of version under load."""

import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.faults.disk import Step, fill_the_disk
from benchmarks.faults.kills import Tally, kill_repeatedly
from benchmarks.faults.load import PERIODS, Period, load
from benchmarks.footprint import MB
from benchmarks.tables import print_table, verdict

KILLS = 200

_LOAD_SECONDS_PER_KILL = 3
# Most of a kill's time goes on starting Python again, so two servers share the kills.
_KILLED_SERVERS = 2
# Each server needs a job to interrupt, whose model it then imports.
FEWEST_KILLS = 2 * _KILLED_SERVERS
_LEVEL_GROWTH = 0.02


def faults(kills: int) -> None:
    seconds = kills * _LOAD_SECONDS_PER_KILL
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:

        def folder() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        shares = [len(range(seed, kills, _KILLED_SERVERS)) for seed in range(_KILLED_SERVERS)]
        lanes = [pool.submit(kill_repeatedly, folder(), n, seed) for seed, n in enumerate(shares)]
        traffic = pool.submit(load, folder(), seconds)
        _print_disk(*fill_the_disk(folder()))
        _print_load(traffic.result(), seconds)
        _print_kills([lane.result() for lane in lanes])


def _print_disk(method: str, steps: list[Step]) -> None:
    rows = [
        (step.what, step.status, verdict(step.expected, step.status == step.expected), step.detail)
        for step in steps
    ]
    print_table("A full disk", ["Request", "Status", "Target", "Message"], rows)
    print(f"\nOne server throughout, with {method}.")


def _print_load(periods: list[Period], seconds: int) -> None:
    print_table(
        "Load with retraining and rollbacks",
        ["Until second", "Requests", "Failed", "Trainings", "Rollbacks", "Memory, MB", "Disk, MB"],
        (
            (
                f"{seconds * number / PERIODS:.0f}",
                f"{period.requests:,}",
                period.failures,
                period.trainings,
                period.rollbacks,
                period.memory / MB,
                period.disk / MB,
            )
            for number, period in enumerate(periods, 1)
        ),
    )
    failures = sum(period.failures for period in periods)
    growth = periods[-1].memory / periods[PERIODS // 2 - 1].memory - 1
    print(
        f"\n{failures:,} of {sum(period.requests for period in periods):,} requests failed; the "
        f"target is {verdict(0, not failures)}. Memory changed by {growth:+.1%} in the second "
        f"half; the target is {verdict(f'under {_LEVEL_GROWTH:+.0%}', growth < _LEVEL_GROWTH)}."
    )


def _print_kills(tallies: list[Tally]) -> None:
    def total(figure: str) -> int:
        return sum(getattr(tally, figure) for tally in tallies)

    def against(what: str, figure: str, target: int) -> tuple[str, int, str]:
        return what, total(figure), verdict(target, total(figure) == target)

    kills = sum((tally.kills for tally in tallies), Counter[str]())
    print_table(
        "Kills",
        ["", "Count", "Target"],
        [
            *((moment, number, "") for moment, number in kills.items()),
            ("All kills", kills.total(), ""),
            against("Kills that cut a job short", "interruptions", kills.total() // 2),
            ("Versions acknowledged", total("acknowledged"), ""),
            against("Of those, lost, changed or not answering", "lost", 0),
            against("Jobs that succeeded with exactly one version", "sound_jobs", total("jobs")),
            against("Databases that pass the integrity check", "database_is_sound", len(tallies)),
        ],
    )

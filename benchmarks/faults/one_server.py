"""What the service loses to kills, a full disk, and changes of version under load."""

import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.faults.disk import Step, fill_the_disk
from benchmarks.faults.kills import Tally, kill_repeatedly
from benchmarks.faults.load import PERIODS, Period, load
from benchmarks.footprint import MB
from benchmarks.tables import checked, print_list

KILLS = 200

_LOAD_SECONDS_PER_KILL = 3
# Most of a kill's time goes on starting Python again, so two servers share the kills.
_KILLED_SERVERS = 2
# Each server needs a job to interrupt, whose model it then imports.
FEWEST_KILLS = 2 * _KILLED_SERVERS
_LEAKING_GROWTH = 0.02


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
    def result(step: Step) -> str:
        holds = step.status == step.expected
        return f"{step.what}: {checked(step.status, holds)} {'' if holds else step.detail}".strip()

    print_list("A full disk", map(result, steps))
    print(f"\nOne server throughout, with {method}.")


def _print_load(periods: list[Period], seconds: int) -> None:
    def total(figure: str) -> int:
        return sum(getattr(period, figure) for period in periods)

    failures, last = total("failures"), periods[-1]
    growth = last.memory / periods[PERIODS // 2 - 1].memory - 1
    print_list(
        f"{seconds} seconds of load",
        [
            f"{checked(failures, not failures)} of {total('requests'):,} requests failed, "
            f"across {total('trainings')} trainings and {total('rollbacks')} rollbacks.",
            f"Disk use ended at {last.disk / MB:.1f} MB and memory at {last.memory / MB:.1f} MB, "
            f"{checked(f'{growth:+.1%}', growth < _LEAKING_GROWTH)} over the second half.",
        ],
    )


def _print_kills(tallies: list[Tally]) -> None:
    def total(figure: str) -> int:
        return sum(getattr(tally, figure) for tally in tallies)

    def check(figure: str, expected: int) -> str:
        return checked(total(figure), total(figure) == expected)

    kills = sum((tally.kills for tally in tallies), Counter[str]()).total()
    print_list(
        f"{kills} kills",
        [
            f"{check('interruptions', kills // 2)} interrupted a job.",
            f"{check('sound_jobs', total('jobs'))} of {total('jobs')} jobs succeeded "
            "with exactly one version.",
            f"{check('lost', 0)} of {total('acknowledged')} acknowledged versions were lost, "
            "changed or unable to classify.",
            f"{check('database_is_sound', len(tallies))} of {len(tallies)} databases passed "
            "the integrity check.",
        ],
    )

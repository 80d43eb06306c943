"""A million rows and ten million: beside fastText, from files, and on Dask."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import psutil

import textcat
from benchmarks import synthetic
from benchmarks.dask_cluster import DaskCluster
from benchmarks.effort import Effort
from benchmarks.footprint import MB, in_fresh_process, measure, megabytes
from benchmarks.races import duration
from benchmarks.tables import print_table
from textcat.runtime.threads import available_threads

_WORDS, _PARTS_OF_A_MILLION = 30, 10
_HEADINGS = "Run", "Rows", "Time", "Peak (MB)", "Disk (MB)", "Passes", "Right (%)"


@dataclass(frozen=True)
class _Run:
    seconds: float
    peak: float
    accuracy: float
    passes: int
    disk: float = 0.0
    sent: float = 0.0
    """Megabytes that crossed loopback from choosing the vocabulary to the last pass."""

    def row(self, title: str, rows: int, peak: float | None = None) -> list[object]:
        costs = duration(self.seconds), f"{peak or self.peak:,.0f}", f"{self.disk:,.0f}"
        return [title, f"{rows:,}", *costs, self.passes, 100 * self.accuracy]


def many_rows(effort: Effort) -> None:
    notes: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        print_table("Many rows", _HEADINGS, _rows(effort, Path(folder), notes))
    print(*notes, sep="\n")


def _rows(effort: Effort, folder: Path, notes: list[str]) -> Iterator[list[object]]:
    million = effort.rows(1_000_000)
    _write_parts(effort, folder, million // _PARTS_OF_A_MILLION)
    first, every = str(folder / "00?.parquet"), str(folder / "*.parquet")
    in_fresh_process(_write_for_fasttext, effort, million, folder / "lines")
    yield in_fresh_process(_fasttext, effort, folder / "lines").row("fastText", million)
    yield in_fresh_process(_in_memory, effort, million).row("From memory", million)
    yield in_fresh_process(_textcat, effort, first).row("From files", million)
    large = in_fresh_process(_textcat, effort, every)
    yield large.row("From files", 10 * million)
    with DaskCluster(folder) as cluster:
        workers = [cluster.add_worker(), cluster.add_worker()]
        cluster.await_workers(2)
        run = in_fresh_process(_textcat, effort, first, cluster.address)
        peak = max(megabytes("VmHWM", worker.pid) for worker in workers)
        yield run.row("Two Dask workers", million, peak)
        notes.append(
            f"\nOn Dask, the peak is the larger worker's. The command's own is {run.peak:,.0f} MB, "
            f"and {run.sent / run.passes:,.0f} MB cross the network for each pass."
        )
        notes.append(_estimate(large, run, million))
        run = in_fresh_process(_textcat, effort, first, cluster.address, workers[0].pid)
        yield run.row("One killed midway", million, megabytes("VmHWM", workers[1].pid))


def _estimate(large: _Run, on_dask: _Run, million: int) -> str:
    scale, cores = 1e6 / million, available_threads()
    hours = 1000 * scale * on_dask.seconds * 2 / 3600
    return (
        f"Among ten million, a million rows cost {scale * large.seconds * cores / 10:.0f} "
        f"core-seconds. **An estimate, not a measurement:** at Dask's rate, a billion would take "
        f"{hours:.0f} core-hours and up to {scale * on_dask.disk / 1000:.1f} TB of disk. On 100 "
        f"workers, that is {hours * 0.6:.0f} minutes if the scheduler keeps up, with "
        f"{on_dask.sent / on_dask.passes / 20:.0f} GB or more moved in a pass."
    )


def _write_parts(effort: Effort, folder: Path, rows_each: int) -> None:
    from pyarrow import parquet, table

    rows = synthetic.resampled_rows(effort, _WORDS)
    for number in range(10 * _PARTS_OF_A_MILLION):
        texts, labels = zip(*islice(rows, rows_each), strict=True)
        parquet.write_table(
            table({"text": texts, "label": labels}), folder / f"{number:03}.parquet"
        )


def _write_for_fasttext(effort: Effort, rows: int, path: Path) -> None:
    from benchmarks.peers import FastText

    corpus = synthetic.resampled(effort, rows, _WORDS)
    FastText.write(corpus.texts, [[label] for label in corpus.labels], path)


def _fasttext(effort: Effort, path: Path) -> _Run:
    from benchmarks.peers import FastText

    peer, cost = measure(lambda: FastText.train(path, epochs=5, pairs=True))

    def predict(texts: list[str]) -> list[object]:
        return [
            best.removeprefix("__label__") for (best,) in peer.predict(FastText.prepare(texts))[0]
        ]

    return _Run(cost.seconds, cost.peak, _accuracy(effort, predict), 5)


def _in_memory(effort: Effort, rows: int) -> _Run:
    return _textcat(effort, synthetic.resampled(effort, rows, _WORDS))


def _textcat(
    effort: Effort, rows: object, address: str | None = None, victim: int | None = None
) -> _Run:
    """Train, and once half of that is done, kill any `victim`."""
    folder, victims = tempfile.gettempdir(), [victim] if victim else []
    used, sent = [psutil.disk_usage(folder).used], []

    def watch(stage: str, done: float) -> None:
        used.append(psutil.disk_usage(folder).used)
        if stage == "Training":
            sent.append(psutil.net_io_counters(pernic=True)["lo"].bytes_sent)
        if victims and done > 0.6:
            psutil.Process(victims.pop()).kill()

    model, cost = measure(lambda: textcat.train(rows, dask=address, progress=watch))
    if victims:
        raise RuntimeError("The training ended before its worker could be killed.")
    sizes = (max(used) - used[0]) / MB, (max(sent, default=0) - min(sent, default=0)) / MB
    accuracy = _accuracy(effort, model.predict)
    return _Run(cost.seconds, cost.peak, accuracy, model.diagnostics["iterations"], *sizes)


def _accuracy(effort: Effort, predict: Callable[[list[str]], list[object]]) -> float:
    test = synthetic.test_runs(effort, _WORDS)
    return statistics.fmean(a == b for a, b in zip(predict(test.texts), test.labels, strict=True))

"""Model files, memory, and the time to start."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean, median

import psutil

import textcat
from benchmarks import footprint, synthetic
from benchmarks.effort import Effort
from benchmarks.footprint import MB, in_fresh_process, train_textcat
from benchmarks.growth import tenfold
from benchmarks.servers import TEXTCAT, serve
from benchmarks.tables import print_table, verdict
from benchmarks.timing import timed

_WORKERS = 4

Row = list[object]


def size(effort: Effort) -> None:
    with tempfile.TemporaryDirectory() as folder:
        headings = ["Measure", "textcat", "At most", "scikit-learn", "fastText"]
        print_table("Size", headings, _rows(effort, Path(folder)))


def _rows(effort: Effort, folder: Path) -> Iterator[Row]:
    news, small, other = (folder / f"{name}.textcat" for name in ("news", "small", "other"))
    source = partial(effort.load, "20ng", "train")
    ours = in_fresh_process(train_textcat, source, news)
    theirs = [
        in_fresh_process(train, source, folder / "peer")
        for train in (footprint.train_scikit_learn, footprint.train_fasttext)
    ]
    yield _row("20ng model file, MB", ours.file, 40, *(peer.file for peer in theirs))
    yield _row("20ng training, peak MB", ours.peak, 1000, *(peer.peak for peer in theirs))
    yield ["of which held before training", ours.before, "", *(peer.before for peer in theirs)]

    limited = in_fresh_process(train_textcat, source, small, max_size=5_000_000)
    yield _row("20ng model file with `max_size` 5 MB", limited.file, 5, style=".2f")
    lost = in_fresh_process(_accuracy, effort, news) - in_fresh_process(_accuracy, effort, small)
    yield _row("points of accuracy that this loses", lost, 0.7, style=".2f")

    cooking = in_fresh_process(train_textcat, partial(effort.load, "cooking", "train"), other)
    yield _row(f"cooking model file, {cooking.labels:,} labels, MB", cooking.file, 25)
    many = in_fresh_process(train_textcat, partial(synthetic.label_sets, effort), other)
    yield _row(f"cooking training, {many.labels:,} labels, peak MB", many.peak, 1500)

    once, ten_times = tenfold(effort, other)
    yield _row("Ten times the documents, times the time", ten_times.seconds / once.seconds, 12)
    yield _row("Ten times the documents, times the memory", ten_times.peak / once.peak, 10)

    # The largest model at hand, against one so small that it leaves the bare processes.
    textcat.train(["refund my invoice", "parcel is late"], ["billing", "shipping"]).save(small)
    added = _served_megabytes(other, effort) - _served_megabytes(small, effort)
    title = f"{_WORKERS} web workers with a model of {ten_times.file:.0f} MB, times its size"
    yield _row(title, added / ten_times.file, 1.3, style=".2f")

    for title, command, limit in (
        ("`import textcat`", [sys.executable, "-c", "import textcat"], 0.5),
        ("`textcat --help`", [TEXTCAT, "--help"], 0.5),
        ("`textcat classify` with the 20ng model", [TEXTCAT, "classify", news, "a new orbit"], 1.5),
    ):
        start = partial(subprocess.run, command, check=True, capture_output=True, timeout=300)
        seconds = median(timed(start)[1] for _ in range(effort.repeats(5)))
        yield _row(f"{title}, seconds", seconds, limit, style=".2f")


def _row(title: str, value: float, limit: float, *peers: float, style: str = ".1f") -> Row:
    return [title, f"{value:{style}}", verdict(limit, value <= limit), *(peers or ("", ""))]


def _accuracy(effort: Effort, path: Path) -> float:
    test = effort.load("20ng", "test")
    return 100 * mean(map(str.__eq__, textcat.load(path).predict(test.texts), test.labels))


def _served_megabytes(model: Path, effort: Effort) -> float:
    """The proportional set size of all of a server's processes: a shared page counts once."""
    bodies = [{"text": text[:1000]} for text in effort.load("20ng", "test").texts]
    with serve(model, workers=_WORKERS) as server:
        parent = psutil.Process(server.process.pid)
        processes = [parent, *parent.children(recursive=True)]
        # Each worker loads the model in the background, and then falls idle.
        server.wait_until(lambda: all(each.cpu_percent(0.2) < 10 for each in processes))
        server.load("/classify", bodies, effort.seconds(3))
        return sum(each.memory_full_info().pss for each in processes) / MB

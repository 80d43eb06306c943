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
from benchmarks import footprint
from benchmarks.effort import Effort
from benchmarks.footprint import MB, in_fresh_process, train_textcat
from benchmarks.servers import TEXTCAT, serve
from benchmarks.tables import print_list, print_table
from benchmarks.timing import timed

_WORKERS = 4


def size(effort: Effort) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        news, source = folder / "news.textcat", partial(effort.load, "20ng", "train")
        runs = [in_fresh_process(train_textcat, source, news)] + [
            in_fresh_process(train, source, folder / "peer")
            for train in (footprint.train_scikit_learn, footprint.train_fasttext)
        ]
        rows = [
            ["Model file", *(run.file for run in runs)],
            ["Peak in training", *(run.peak for run in runs)],
            ["Held before training", *(run.before for run in runs)],
        ]
        print_table("Size on 20ng", ["MB", "textcat", "scikit-learn", "fastText"], rows)
        print_list("textcat alone", _other_figures(effort, news))


def _other_figures(effort: Effort, news: Path) -> Iterator[str]:
    small, source = news.with_name("small.textcat"), partial(effort.load, "20ng", "train")
    limited = in_fresh_process(train_textcat, source, small, max_size=5_000_000)
    gain = in_fresh_process(_accuracy, effort, small) - in_fresh_process(_accuracy, effort, news)
    yield f'`max_size="5MB"` gives {limited.file:.2f} MB, and {gain:+.2f} points of accuracy.'

    cooking = in_fresh_process(train_textcat, partial(effort.load, "cooking", "train"), small)
    yield f"cooking's model, with {cooking.labels:,} labels, is {cooking.file:.1f} MB."

    # A model this small leaves only the memory of the bare processes.
    textcat.train(["refund my invoice", "parcel is late"], ["billing", "shipping"]).save(small)
    added = _served_megabytes(news, effort) - _served_megabytes(small, effort)
    file = news.stat().st_size / MB
    yield f"A {file:.0f} MB model adds {added / file:.2f} times its size to {_WORKERS} web workers."

    for title, command in (
        ("`import textcat`", [sys.executable, "-c", "import textcat"]),
        ("`textcat --help`", [TEXTCAT, "--help"]),
        ("`textcat classify` with the 20ng model", [TEXTCAT, "classify", news, "a new orbit"]),
    ):
        start = partial(subprocess.run, command, check=True, capture_output=True, timeout=300)
        seconds = median(timed(start)[1] for _ in range(effort.repeats(5)))
        yield f"{title} takes {seconds:.2f} s."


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

"""Time and peak memory, each measured in a fresh process so that no job inherits another's."""

import multiprocessing
import pickle
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import textcat
from benchmarks.timing import timed
from textcat import Corpus
from textcat.runtime.machine_code import expect_much_work

MB = 1e6

Result = TypeVar("Result")
Source = Callable[[], Corpus]


@dataclass(frozen=True)
class Footprint:
    seconds: float
    before: float
    """Megabytes held before the work: Python, the libraries and the texts."""
    peak: float


@dataclass(frozen=True)
class Training(Footprint):
    texts: int
    labels: int
    file: float


def in_fresh_process(work: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, _begin) as pool:
        return pool.submit(work, *arguments, **options).result()


def _begin() -> None:
    warnings.simplefilter("ignore")
    expect_much_work(wait=True)  # The `start` table has what starting costs.


def megabytes(field: str = "VmRSS", process: int | str = "self") -> float:
    # Not getrusage, whose peak carries over from the parent process.
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    return int(status[field].split()[0]) * 1024 / MB


def measure(work: Callable[[], Result]) -> tuple[Result, Footprint]:
    before = megabytes()
    result, seconds = timed(work)
    return result, Footprint(seconds, before, megabytes("VmHWM"))


def train_textcat(source: Source, path: Path, **options: Any) -> Training:
    corpus = source()
    # Loading the kernels takes a second, which would flatter every ratio of large to small.
    textcat.train([f"{label} {n}" for n in range(30) for label in "ab"], [*"ab"] * 30)
    model, footprint = measure(lambda: textcat.train(corpus, **options))
    model.save(path)
    return _describe(footprint, corpus, len(model.labels), path)


def train_scikit_learn(source: Source, path: Path) -> Training:
    from benchmarks import peers

    corpus = source()
    pipeline, footprint = measure(lambda: peers.on_words().fit(corpus.texts, corpus.labels))
    path.write_bytes(pickle.dumps(pipeline))
    return _describe(footprint, corpus, len(pipeline.classes_), path)


def train_fasttext(source: Source, path: Path) -> Training:
    from benchmarks import peers

    corpus = source()
    # On words, since pairs add a table of 400 MB.
    peer, footprint = measure(lambda: peers.FastText(corpus, pairs=False))
    peer.model.save_model(str(path))
    return _describe(footprint, corpus, len(peer.labels), path)


def _describe(footprint: Footprint, corpus: Corpus, labels: int, path: Path) -> Training:
    return Training(
        **vars(footprint),
        texts=len(corpus),
        labels=labels,
        file=path.stat().st_size / MB,
    )

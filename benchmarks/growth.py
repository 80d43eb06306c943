"""How time and memory grow with the documents, the labels, a text's length and a stream's."""

import random
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

import textcat
from benchmarks import synthetic
from benchmarks.effort import Effort
from benchmarks.footprint import (
    Footprint,
    Training,
    in_fresh_process,
    measure,
    train_textcat,
)
from benchmarks.races import duration
from benchmarks.tables import print_table
from textcat.data.corpus import LONGEST_TEXT

_STREAM_WORDS_EACH = 50
_STRETCHES = 4
_COSTS = ["Time", "MB before", "peak MB"]
_HEADINGS = ["Corpus", "Texts", "Labels", *_COSTS, "file MB"]


def growth(effort: Effort) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.textcat")
        print_table("Growth in training", _HEADINGS, _training_rows(effort, path))
        in_fresh_process(train_textcat, partial(effort.load, "20ng", "train"), path)
        print_table("Growth in classifying", ["Work", *_COSTS], _classifying_rows(effort, path))


def _tenfold(effort: Effort, path: Path) -> Iterator[Training]:
    """Train on as many documents as 20ng has, and then on ten times as many."""
    texts = len(effort.load("20ng", "train"))
    for times in 1, 10:
        source = partial(synthetic.resampled, effort, times * texts)
        yield in_fresh_process(train_textcat, source, path)


def _training_rows(effort: Effort, path: Path) -> Iterator[list[object]]:
    yield from map(_training_row, ["20ng resampled", "ten times as many"], _tenfold(effort, path))
    run = in_fresh_process(train_textcat, partial(synthetic.two_labels, effort), path)
    yield _training_row("cooking, one label against the rest", run)


def _training_row(title: str, run: Training) -> list[object]:
    counts = run.texts, run.labels
    return [title, *(f"{each:,}" for each in counts), *_costs(run), run.file]


def _classifying_rows(effort: Effort, path: Path) -> Iterator[list[object]]:
    for characters in LONGEST_TEXT // 10, LONGEST_TEXT:
        run = in_fresh_process(_classify_long_text, effort, path, characters)
        yield [f"One text of {characters:,} characters", *_costs(run)]
    texts = effort.rows(100_000)
    words = texts * _STREAM_WORDS_EACH
    for number, run in enumerate(in_fresh_process(_classify_stream, path, texts)):
        if number in (0, _STRETCHES - 1):
            yield [f"New words {number * words + 1:,} to {(number + 1) * words:,}", *_costs(run)]


def _costs(run: Footprint) -> list[object]:
    return [duration(run.seconds), f"{run.before:,.0f}", f"{run.peak:,.0f}"]


def _classify_long_text(effort: Effort, path: Path, characters: int) -> Footprint:
    model, text = textcat.load(path), " ".join(effort.load("20ng", "test").texts)
    text = (text * -(-characters // len(text)))[:characters]
    model.classify("warm up")
    return measure(lambda: model.classify(text))[1]


def _classify_stream(path: Path, texts: int) -> list[Footprint]:
    """Stretches of a stream in which no word comes twice. Its making is timed too."""
    model, choice = textcat.load(path), random.Random(0)
    stream = (choice.randbytes(6 * _STREAM_WORDS_EACH).hex(" ", 6) for _ in count())
    model.classify("warm up")

    def stretch() -> None:
        for text in islice(stream, texts):
            model.classify(text)

    return [measure(stretch)[1] for _ in range(_STRETCHES)]

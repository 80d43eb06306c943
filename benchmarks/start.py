"""What a new process pays: a first answer, a first training, and a large file from end to end."""

import csv
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import textcat
from benchmarks import peers, released
from benchmarks.effort import Effort
from benchmarks.races import Runner, duration, race, spread
from benchmarks.servers import TEXTCAT
from benchmarks.tables import print_table

_SAMPLE = Path(__file__).parents[1] / "corpora" / "support.csv"
_OURS = "import textcat; textcat.load('model').classify('my card has not arrived')"
_THEIRS = "import fasttext; fasttext.load_model('peer').predict(['my card has not arrived'])"


def start(effort: Effort) -> None:
    headings = ["Work", "Peer", "textcat's time", "Peer's time", "Times faster"]
    with TemporaryDirectory() as folder:
        print_table("From a new process", headings, _rows(effort, Path(folder)))


def _rows(effort: Effort, folder: Path) -> Iterator[list[object]]:
    def run(command: list[str], is_cold: bool) -> None:
        cache = {"NUMBA_CACHE_DIR": mkdtemp(dir=folder)} if is_cold else {}
        subprocess.run(command, cwd=folder, env=os.environ | cache, check=True, capture_output=True)

    def row(work: str, peer: str, *commands: list[str], rounds: int, is_cold: bool) -> list[object]:
        ours, theirs = (Runner("", lambda each=each: run(each, is_cold)) for each in commands)
        race([ours, theirs], effort.repeats(rounds))
        ratios = [slow / quick for quick, slow in zip(ours.times, theirs.times, strict=True)]
        times = (duration(median(each.times)) for each in (ours, theirs))
        return [work, peer, *times, spread(ratios, ".2f")]

    corpus = effort.load("banking77", "train")
    textcat.train(corpus).save(folder / "model")
    peers.FastText(corpus, pairs=False).model.save_model(str(folder / "peer"))
    commands = ([sys.executable, "-c", code] for code in (_OURS, _THEIRS))
    yield row("Load and classify, nothing compiled", "fastText", *commands, rounds=9, is_cold=True)

    versions = [TEXTCAT], released.command(folder / "released")
    commands = ([*each, "train", str(_SAMPLE), "--output", "sample"] for each in versions)
    yield row("Train on the sample, nothing compiled", "0.1.0", *commands, rounds=3, is_cold=True)

    rows = effort.rows(1_000_000)
    for name, size in ("few.csv", 1000), ("many.csv", rows):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            texts = random.Random(0).choices(corpus.texts, k=size)
            csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    with (folder / "train.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)]
        )
    # Both score with the older version's model, and have their kernels compiled.
    run([*versions[1], "train", "train.csv", "--output", "old"], False)
    scoring = "classify", "old", "--output", "scored.csv", "--input"
    run([*versions[1], *scoring, "few.csv"], False)
    commands = ([*each, *scoring, "many.csv"] for each in versions)
    yield row(f"Score {rows:,} rows, CSV to CSV", "0.1.0", *commands, rounds=2, is_cold=False)

"""Every method with only `method` set, and every other value of its options."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import textcat
from benchmarks import peers
from benchmarks.accuracy import accuracy
from benchmarks.corpora import load
from benchmarks.footprint import MB, in_fresh_process, megabytes
from benchmarks.tables import print_table
from benchmarks.timing import timed
from textcat.model.model import stages_of
from textcat.options.catalogue import variations
from textcat.options.methods import METHODS
from textcat.predictors.protocol import FallsBack

CORPORA = "20ng", "r8", "banking77"
NOT_CONVERGED = "did not converge"
PEERS = {
    "svm": LinearSVC,
    "knn": lambda: KNeighborsClassifier(15, metric="cosine", weights="distance"),
    "least_squares": RidgeClassifier,
    "logistic": lambda: LogisticRegression(C=10),
    "naive_bayes": lambda: MultinomialNB(alpha=0.01),
}


@dataclass(frozen=True)
class Run:
    accuracy: float
    training: float
    classifying: float
    peak: float
    file: float
    note: str


def methods(with_peers: bool) -> None:
    notes = []

    def row(method: str) -> list[object]:
        runs = {name: in_fresh_process(_run, name, method=method) for name in CORPORA}
        if note := ", ".join(f"{run.note} ({name})" for name, run in runs.items() if run.note):
            notes.append(f"`{method}`: {note}.")
        scores = [
            f"{run.accuracy:.1f}"
            + (f" ({_peer_accuracy(method, name):.1f})" if with_peers and method in PEERS else "")
            for name, run in runs.items()
        ]
        first = runs[CORPORA[0]]
        costs = first.training, f"{first.classifying:.2f}", round(first.peak), first.file
        return [f"`{method}`", *scores, *costs]

    headings = ["Method", *CORPORA, "Train (s)", "Classify (s)", "Peak (MB)", "File (MB)"]
    rows = (row(method) for method in METHODS if method != "auto")
    print_table(f"Accuracy (%), and cost on {CORPORA[0]}", headings, rows)
    print("", *notes, sep="\n")


def options(names: Sequence[str] = ("r8", "banking77")) -> None:
    def row(method: str, **change: Any) -> Iterator[object]:
        yield from (f"`{method}`", *(f"`{option}={value!r}`" for option, value in change.items()))
        for name in names:
            run = _run(name, method=method, calibrate=False, **change)
            mark = "†" * (NOT_CONVERGED in run.note)
            yield f"{run.accuracy:.1f}{mark} ({run.training + run.classifying:.1f})"

    rows = (list(row(**variation)) for variation in variations() if len(variation) > 1)
    print_table("One option changed", ["Method", "Option", *names], rows)


def _peer_accuracy(method: str, name: str) -> float:
    train = load(name, "train")
    return accuracy(peers.on_words(PEERS[method]()).fit(train.texts, train.labels), name)


def _run(name: str, **options: Any) -> Run:
    train, test = load(name, "train"), load(name, "test")
    # Loading the kernels takes a second, and longer than some methods train.
    tiny = [f"{label} {n}" for n in range(30) for label in "ab"]
    textcat.train(tiny, [*"ab"] * 30, method=options["method"])
    model, training = timed(lambda: textcat.train(train, **options))
    score, classifying = timed(lambda: accuracy(model, name))
    peak = megabytes("VmHWM")
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.textcat")
        size = path.stat().st_size / MB
    return Run(score, training, classifying, peak, size, ", ".join(_notes(model, test.texts)))


def _notes(model: textcat.Model, texts: Sequence[str]) -> Iterator[str]:
    if model.diagnostics.get("converged") is False:
        yield NOT_CONVERGED
    scorer = stages_of(model).scorer
    if isinstance(predictor := getattr(scorer, "predictor", None), FallsBack):
        share = predictor.fallbacks(scorer.features(texts, None)[0]).mean()
        if share:
            yield f"{share:.1%}"

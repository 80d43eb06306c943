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
from benchmarks.tables import print_table, verdict
from benchmarks.timing import timed
from textcat.model.model import stages_of
from textcat.options.catalogue import variations
from textcat.options.methods import METHODS
from textcat.predictors.protocol import FallsBack

CORPORA = "20ng", "r8", "banking77"
ANY_METHOD = 70, 88, 75
TARGETS = {
    "rocchio": (80, 91, 80.5),
    "knn": (75, 93.5, 82.5),
    "least_squares": (86, 97, 79),
    "logistic": (85.5, 97, 89.5),
}
MOST_SECONDS, MOST_MEGABYTES = 120, 2000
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
    headings = ["Method", "Accuracy (%)", "Target", *["scikit-learn"] * with_peers]
    headings += ["Train (s)", "Classify (s)", "Peak (MB)", "File (MB)", "Note"]
    for name in CORPORA:
        rows = (list(_row(method, name, with_peers)) for method in METHODS if method != "auto")
        print_table(name, headings, rows)


def options(names: Sequence[str] = ("r8", "banking77")) -> None:
    def row(method: str, **change: Any) -> Iterator[object]:
        yield from (f"`{method}`", *(f"`{option}={value!r}`" for option, value in change.items()))
        ngram_terms = [_run(name, method=method, calibrate=False, **change) for name in names]
        for run in ngram_terms:
            yield from (run.accuracy, run.training + run.classifying)
        yield "; ".join(
            f"{name}: {run.note}" for name, run in zip(names, ngram_terms, strict=True) if run.note
        )

    figures = [heading for name in names for heading in (f"{name} (%)", "Seconds")]
    rows = (list(row(**variation)) for variation in variations() if len(variation) > 1)
    print_table("One option changed", ["Method", "Option", *figures, "Note"], rows)


def _row(method: str, name: str, with_peers: bool) -> Iterator[object]:
    run = in_fresh_process(_run, name, method=method)
    target = TARGETS.get(method, ANY_METHOD)[CORPORA.index(name)]
    yield from (f"`{method}`", run.accuracy, verdict(target, run.accuracy >= target))
    if with_peers:
        yield _peer_accuracy(method, name) if method in PEERS else ""
    yield verdict(f"{run.training:.1f}", run.training + run.classifying <= MOST_SECONDS)
    yield f"{run.classifying:.2f}"
    yield from (verdict(round(run.peak), run.peak <= MOST_MEGABYTES), run.file, run.note)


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
        yield "did not converge"
    scorer = stages_of(model).scorer
    if isinstance(predictor := getattr(scorer, "predictor", None), FallsBack):
        share = predictor.fallbacks(scorer.features(texts)[0]).mean()
        if share:
            yield f"fell back on {share:.1%}"

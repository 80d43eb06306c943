"""Training and classifying from raw text, beside the peers in the same run."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import textcat
from benchmarks import chart, peers
from benchmarks.effort import Effort
from benchmarks.neighbors_peer import SparseDotTopN
from benchmarks.races import Comparison, Runner, duration, race, spread
from benchmarks.tables import print_table
from textcat import Corpus

PLAIN = {"ngrams": 1, "subwords": False, "calibrate": False}
"""The same work as scikit-learn does."""

FASTTEXT = "fastText"


def speed(effort: Effort, chart_path: Path | None) -> None:
    measured = []

    def rows() -> Iterator[list[object]]:
        for job in _long_texts, _neighbors, _one_text:
            for comparison in job(effort):
                measured.append(comparison)
                yield _row(comparison)

    headings = ["Work", "Peer", "textcat's time", "Peer's time", "Times faster", "Accuracies (%)"]
    print_table("Speed", headings, rows())
    if chart_path:
        chart.draw(measured, chart_path)


def _row(row: Comparison) -> list[object]:
    times = [duration(median(each)) for each in (row.ours, row.theirs)]
    accuracies = ", ".join(f"{each:.1f}" for each in row.accuracies)
    return [row.work, row.peer, *times, spread(row.ratios, ".1f"), accuracies]


def _long_texts(effort: Effort) -> Iterator[Comparison]:
    train, test = effort.load("20ng", "train"), effort.load("20ng", "test")

    def ours(**options: Any) -> Runner:
        return Runner("textcat", lambda: textcat.train(train, **options))

    def fitting(name: str, make: Callable[[], Any], repeats: int | None = None) -> Runner:
        return Runner(name, lambda: make().fit(train.texts, train.labels), repeats)

    def calibrated() -> Any:
        with parallel_config(backend="threading", n_jobs=-1):
            return peers.calibrated().fit(train.texts, train.labels)

    def score(model: Any) -> float:
        return _accuracy(test, model.predict(test.texts))

    plain, svm = ours(**PLAIN), fitting("scikit-learn", peers.on_words)
    default, fasttext = ours(), Runner("fastText", lambda: peers.FastText(train, pairs=True), 1)
    logistic = fitting("scikit-learn", lambda: peers.on_words(LogisticRegression(C=10)), 2)
    training = partial(_compare, score=score, repeats=effort.repeats(3))
    yield from training("Train plain", [plain, svm])
    runners = [default, Runner("scikit-learn, calibrated", calibrated), fasttext]
    yield from training("Train default", runners)
    runners = [ours(method="logistic", **PLAIN), logistic]
    yield from training("Train plain `logistic`", runners)

    lines = peers.FastText.prepare(test.texts)
    runners = [_predicting(each.name, each.result, test) for each in (plain, svm)]
    yield from _compare_predicting("`predict` plain", runners, test, effort, 5)
    runners = [_predicting(each.name, each.result, test) for each in (default, svm)]
    runners.append(Runner(FASTTEXT, lambda: fasttext.result.predict_prepared(lines)))
    yield from _compare_predicting("`predict` default", runners, test, effort, 5)


def _neighbors(effort: Effort) -> Iterator[Comparison]:
    train, test = effort.load("20ng", "train"), effort.load("20ng", "test")
    model = textcat.train(train, method="knn", **PLAIN)
    k = model.options["k"]
    peer = peers.on_words(KNeighborsClassifier(k, metric="cosine", weights="distance", n_jobs=-1))
    runners = [
        _predicting("textcat", model, test),
        _predicting("scikit-learn", peer.fit(train.texts, train.labels), test),
        _predicting("sparse_dot_topn", SparseDotTopN(train, k), test),
    ]
    yield from _compare_predicting("`predict` plain `knn`", runners, test, effort, 3)


def _one_text(effort: Effort) -> Iterator[Comparison]:
    train, test = effort.load("banking77", "train"), effort.load("banking77", "test")
    model, svm = textcat.train(train), peers.on_words().fit(train.texts, train.labels)
    fasttext, lines = peers.FastText(train, pairs=True), peers.FastText.prepare(test.texts)
    runners = [
        Runner("textcat", lambda: [model.classify(text).ranking[0].label for text in test.texts]),
        Runner("scikit-learn", lambda: [svm.predict([text])[0] for text in test.texts], 3),
        Runner(FASTTEXT, lambda: [fasttext.predict_prepared([line])[0] for line in lines]),
    ]
    yield from _compare(
        "One `classify`",
        runners,
        score=partial(_accuracy, test),
        repeats=effort.repeats(5),
        calls=len(test),
    )


def _predicting(name: str, model: Any, test: Corpus) -> Runner:
    return Runner(name, lambda: model.predict(test.texts))


def _compare_predicting(
    work: str,
    runners: Sequence[Runner],
    test: Corpus,
    effort: Effort,
    repeats: int,
) -> Iterator[Comparison]:
    return _compare(work, runners, partial(_accuracy, test), effort.repeats(repeats))


def _compare(
    work: str,
    runners: Sequence[Runner],
    score: Callable[[Any], float],
    repeats: int,
    calls: int = 1,
) -> Iterator[Comparison]:
    """The first runner is textcat, and the others are its peers."""
    ours, *others = runners
    race(runners, repeats)
    accuracy = score(ours.result)
    for peer in others:
        times = ([seconds / calls for seconds in each.times] for each in (ours, peer))
        accuracies = accuracy, score(peer.result)
        yield Comparison(work, peer.name, *times, accuracies)


def _accuracy(test: Corpus, answers: Sequence[Any]) -> float:
    return 100 * float(np.mean(np.array(answers) == np.array(test.labels)))

"""Accuracy on the test splits, with no tuning."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

import textcat
from benchmarks import peers
from benchmarks.corpora import load
from benchmarks.tables import print_table, verdict
from benchmarks.timing import timed

TARGETS = {
    "20ng": 87.5,
    "r8": 97.4,
    "r52": 95.1,
    "ohsumed": 72.3,
    "mr": 79.0,
    "imdb": 90.0,
    "trec6": 88.4,
    "banking77": 91.3,
    "clinc150": 92.0,
    "de_germeval18": 75.0,
    "th_wisesight": 70.8,
    "zh_thucnews": 84.8,
    "sib200_hi": 70.0,
    "sib200_ja": 74.0,
    "sib200_tr": 72.0,
}
METHOD_CORPORA = "20ng", "r8", "banking77"
METHOD_TARGETS = {
    "rocchio": (80, 91, 80.5),
    "knn": (75, 93.5, 82.5),
    "least_squares": (86, 97, 79),
    "logistic": (85.5, 97, 89.5),
}
METHOD_PEERS = {
    "knn": lambda: KNeighborsClassifier(15, metric="cosine", weights="distance"),
    "least_squares": RidgeClassifier,
    "logistic": lambda: LogisticRegression(C=10),
}


def accuracy(model: Any, name: str) -> float:
    test = load(name, "test")
    return 100 * float(np.mean(np.array(model.predict(test.texts)) == np.array(test.labels)))


def defaults(names: Sequence[str], with_peers: bool) -> None:
    def row(name: str) -> Iterator[object]:
        train = load(name, "train")
        score = accuracy(textcat.train(train), name)
        yield from (name, score, verdict(TARGETS[name], score >= TARGETS[name]))
        if with_peers:
            for peer in (peers.on_words(), peers.on_words_and_characters()):
                yield accuracy(peer.fit(train.texts, train.labels), name)
            yield max(accuracy(peers.FastText(train, pairs=pairs), name) for pairs in (False, True))

    others = ["scikit-learn", "with character n-grams", "fastText"] * with_peers
    headings = ["Corpus", "textcat", "Target", *others]
    print_table("Accuracy (%)", headings, (list(row(name)) for name in names))


def methods(with_peers: bool) -> None:
    def row(method: str, name: str, target: float) -> Iterator[object]:
        train = load(name, "train")
        score = accuracy(textcat.train(train, method=method), name)
        yield from (method, name, score, verdict(target, score >= target))
        if with_peers and method in METHOD_PEERS:
            peer = peers.on_words(METHOD_PEERS[method]())
            yield accuracy(peer.fit(train.texts, train.labels), name)

    headings = ["Method", "Corpus", "textcat", "Target", *["scikit-learn"] * with_peers]
    rows = (
        list(row(method, name, target))
        for method, targets in METHOD_TARGETS.items()
        for name, target in zip(METHOD_CORPORA, targets, strict=True)
    )
    print_table("With only `method` set (%)", headings, rows)


def auto(names: Sequence[str]) -> None:
    def row(name: str) -> list[object]:
        default = textcat.train(load(name, "train"))
        found, seconds = timed(lambda: textcat.train(load(name, "train"), method="auto"))
        changes = [f"{k}={v}" for k, v in found.options.items() if default.options.get(k) != v]
        before, after = accuracy(default, name), accuracy(found, name)
        return [name, before, after, f"{after - before:+.1f}", seconds, ", ".join(changes)]

    headings = ["Corpus", "default", "auto", "gain", "seconds", "what it changed"]
    print_table("`auto` against the default (%)", headings, map(row, names))

"""Accuracy on the test splits, with no tuning."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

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


def auto(names: Sequence[str]) -> None:
    def row(name: str) -> list[object]:
        default = textcat.train(load(name, "train"))
        found, seconds = timed(lambda: textcat.train(load(name, "train"), method="auto"))
        changes = [f"{k}={v}" for k, v in found.options.items() if default.options.get(k) != v]
        before, after = accuracy(default, name), accuracy(found, name)
        return [name, before, after, f"{after - before:+.1f}", seconds, ", ".join(changes)]

    headings = ["Corpus", "default", "auto", "gain", "seconds", "what it changed"]
    print_table("`auto` against the default (%)", headings, map(row, names))

"""Accuracy on the test splits, with no tuning."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import textcat
from benchmarks import peers
from benchmarks.corpora import load
from benchmarks.tables import print_table
from benchmarks.timing import timed

CORPORA = (
    "20ng",
    "r8",
    "r52",
    "ohsumed",
    "mr",
    "imdb",
    "trec6",
    "banking77",
    "clinc150",
    "de_germeval18",
    "th_wisesight",
    "zh_thucnews",
    "sib200_hi",
    "sib200_ja",
    "sib200_tr",
    "spamassassin",
)


def accuracy(model: Any, name: str) -> float:
    test = load(name, "test")
    return 100 * float(np.mean(np.array(model.predict(test.texts)) == np.array(test.labels)))


def defaults(names: Sequence[str], with_peers: bool) -> None:
    def row(name: str) -> Iterator[object]:
        train = load(name, "train")
        yield from (name, accuracy(textcat.train(train), name))
        if with_peers:
            for peer in (peers.on_words(), peers.on_words_and_characters()):
                yield accuracy(peer.fit(train.texts, train.labels), name)
            yield max(accuracy(peers.FastText(train, pairs=pairs), name) for pairs in (False, True))

    others = ["scikit-learn", "with character n-grams", "fastText"] * with_peers
    headings = ["Corpus", "textcat", *others]
    print_table("Accuracy (%)", headings, (list(row(name)) for name in names))


def auto(names: Sequence[str]) -> None:
    def row(name: str) -> list[object]:
        default = textcat.train(load(name, "train"))
        found, seconds = timed(lambda: textcat.train(load(name, "train"), method="auto"))
        changes = [f"{k}={v}" for k, v in found.options.items() if default.options.get(k) != v]
        before, after = accuracy(default, name), accuracy(found, name)
        return [name, f"{after - before:+.1f}", seconds, ", ".join(changes)]

    headings = ["Corpus", "Gain (points)", "Seconds", "What it changed"]
    changed = (cells for cells in map(row, names) if cells[-1])
    print_table("Where `auto` changed the default", headings, changed)

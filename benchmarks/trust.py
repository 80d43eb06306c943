"""Whether the probabilities and thresholds can be believed.

Every figure is computed here from predictions, not taken from textcat's own reports.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import textcat
from benchmarks import peers
from benchmarks.corpora import load
from benchmarks.tables import print_table

CALIBRATED_CORPORA = "20ng", "ohsumed", "banking77", "clinc150"


@cache
def ours(name: str) -> textcat.Model:
    return textcat.train(load(name, "train"))


@cache
def theirs(name: str) -> Any:
    train = load(name, "train")
    return peers.calibrated("temperature").fit(train.texts, train.labels)


def calibration_error(model: Any, name: str) -> float:
    test = load(name, "test")
    probabilities = model.predict_proba(test.texts)
    labels = np.array(getattr(model, "labels", None) or model.classes_)
    confidence, right = (
        probabilities.max(axis=1),
        labels[probabilities.argmax(axis=1)] == test.labels,
    )
    bins = np.minimum(confidence * 15, 14).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(test))


def refused_out_of_scope(model: Any) -> float:
    inside, outside = (
        model.predict_proba(load("clinc150", split).texts).max(axis=1)
        for split in ("test", "oos_test")
    )
    return 100 * float(np.mean(outside < np.quantile(inside, 0.05)))


def multi_label(name: str, with_peers: bool) -> Iterator[tuple[float, float]]:
    """Micro-F1 and precision at 1, of textcat and then of scikit-learn."""
    train, test = load(name, "train"), load(name, "test")
    encoder = MultiLabelBinarizer().fit([*train.labels, *test.labels])
    truth = encoder.transform(test.labels)
    model = ours(name)
    best = encoder.transform(
        [[model.labels[i]] for i in model.decision_function(test.texts).argmax(1)]
    )
    given = encoder.transform(model.predict(test.texts))
    yield 100 * f1_score(truth, given, average="micro"), 100 * (best & truth).sum() / len(test)
    if with_peers:
        targets = encoder.transform(train.labels)
        peer = peers.on_words(OneVsRestClassifier(LinearSVC())).fit(train.texts, targets)
        scores = np.where(targets.any(axis=0), peer.decision_function(test.texts), -np.inf)
        right = truth[np.arange(len(test)), scores.argmax(axis=1)]
        yield 100 * f1_score(truth, scores > 0, average="micro"), 100 * right.mean()


def routed(name: str) -> tuple[float, float]:
    test = load(name, "test")
    predictions = ours(name).with_options(target_precision=0.95).classify_many(test.texts)
    right = [p.label == y for p, y in zip(predictions, test.labels, strict=True) if not p.abstained]
    return 100 * float(np.mean(right)), 100 * len(right) / len(test)


def rows(with_peers: bool) -> Iterator[list[object]]:
    systems = [ours, theirs][: 1 + with_peers]
    for name in CALIBRATED_CORPORA:
        errors = (calibration_error(system(name), name) for system in systems)
        yield [f"Calibration error, {name}", *(f"{error:.3f}" for error in errors)]
    refused = (refused_out_of_scope(system("clinc150")) for system in systems)
    yield ["Out of scope refused (%)", *refused]
    for name, measure in ("reuters90", 0), ("goemotions", 0), ("cooking", 1):
        title = f"{name} {['micro-F1', 'precision at 1'][measure]}"
        yield [title, *(figures[measure] for figures in multi_label(name, with_peers))]


def trust(with_peers: bool) -> None:
    headings = ["Measure", "textcat", *["scikit-learn"] * with_peers]
    print_table("Calibration and multi-label", headings, rows(with_peers))
    print_table(
        "With `target_precision=0.95`",
        ["Corpus", "Precision (%)", "Answered (%)"],
        ([name, *routed(name)] for name in ("banking77", "r8", "20ng", "clinc150")),
    )

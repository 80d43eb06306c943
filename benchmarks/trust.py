"""Whether the probabilities, thresholds and audits can be believed.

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
from benchmarks.tables import print_table, verdict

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


def swapped_labels_found() -> int:
    train, random = load("banking77", "train"), np.random.default_rng(0)
    labels, names = list(train.labels), sorted(set(train.labels))
    swapped = random.choice(len(labels), len(labels) // 20, replace=False).tolist()
    for row in swapped:
        labels[row] = str(random.choice([name for name in names if name != labels[row]]))
    suspects = textcat.audit(train.texts, labels).suspects[:100]
    return len({suspect.row for suspect in suspects} & set(swapped))


def rows(with_peers: bool) -> Iterator[list[object]]:
    systems = [ours, theirs][: 1 + with_peers]
    errors = np.array([[calibration_error(s(n), n) for n in CALIBRATED_CORPORA] for s in systems])
    for name, column in zip(CALIBRATED_CORPORA, errors.T, strict=True):
        own, *peer = (f"{error:.3f}" for error in column)
        yield [f"Calibration error, {name}", own, "", *peer]
    own, *peer = (f"{error:.3f}" for error in errors.mean(axis=1))
    yield ["Calibration error, mean", own, verdict(0.04, errors[0].mean() <= 0.04), *peer]
    own, *peer = (refused_out_of_scope(system("clinc150")) for system in systems)
    yield [
        "clinc150 out of scope refused, keeping 95% in scope",
        own,
        verdict(65, own >= 65),
        *peer,
    ]
    for name, measure, target in (
        ("reuters90", 0, 88.3),
        ("goemotions", 0, 56.5),
        ("cooking", 1, 73),
    ):
        own, *peer = (figures[measure] for figures in multi_label(name, with_peers))
        title = f"{name} {['micro-F1', 'precision at 1'][measure]}"
        yield [title, own, verdict(target, own >= target), *peer]
    for name, target in ("banking77", 94), ("r8", 94), ("20ng", None), ("clinc150", None):
        precision, coverage = routed(name)
        title = f"{name} precision at `target_precision=0.95`"
        shown = f"{precision:.1f}, answering {coverage:.1f}"
        yield [title, shown, verdict(target, precision >= target) if target else ""]
    found = swapped_labels_found()
    yield ["Swapped banking77 labels in the audit's top 100", found, verdict(95, found >= 95)]


def trust(with_peers: bool) -> None:
    headings = ["Measure", "textcat", "Target", *["scikit-learn"] * with_peers]
    print_table("Trust", headings, rows(with_peers))

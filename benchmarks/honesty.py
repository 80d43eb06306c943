"""Whether the report predicts the test split, and the decisions do what was asked of them."""

import random
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import textcat
from benchmarks.corpora import column, load
from benchmarks.tables import print_table
from textcat.evaluation.version_comparison import compare_held_out

SAMPLE = Path(__file__).parents[1] / "corpora" / "support.csv"

_MISS = 20
_STRINGS = 1000
_TRIALS = 20

Row = list[object]


def honesty() -> None:
    headings = ["Corpus", "Held out by", "Report", "Test split", "Gap", "Shuffled", "Points lost"]
    splits = (
        ("cve_severity", "time", "date"),
        ("nyt_headlines", "time", "date"),
        ("cve_vendors", "group", "vendor"),
    )
    print_table("Accuracy (% right)", headings, (_held_out(*split) for split in splits))
    mail = textcat.train(load("spamassassin", "train"))
    rows = [
        ["cve_severity by `time`: precision at `target_precision=0.9`", _later_precision()],
        ["spamassassin: accuracy", _accuracy(mail, "spamassassin")],
        *_small_label(),
        *_gibberish(),
    ]
    print_table("Decisions (%, unless noted)", ["Measure", "textcat"], rows)


def gate() -> None:
    print_table(f"The gate, in {_TRIALS} trials each", ["New version", "Stopped"], _gate_trials())


def _right(guesses: Sequence[Any], truths: Sequence[Any]) -> float:
    return 100 * float(np.mean(np.array(guesses) == np.array(truths)))


def _accuracy(model: textcat.Model, name: str) -> float:
    return _right(model.predict(load(name, "test").texts), load(name, "test").labels)


def _held_out(name: str, by: str, field: str) -> Row:
    train = load(name, "train")
    plain = textcat.train(train)
    given: dict[str, Any] = {f"{by}s": column(name, "train", field)}
    named = textcat.train(train, **given)
    assert plain.report and named.report  # noqa: PT018
    reported, shuffled = 100 * named.report.accuracy, 100 * plain.report.accuracy
    accuracy = _accuracy(named, name)
    gap, lost = abs(reported - accuracy), _accuracy(plain, name) - accuracy
    return [name, f"`{by}`", reported, accuracy, gap, shuffled, lost]


def _later_precision() -> float:
    name = "cve_severity"
    train, test = load(name, "train"), load(name, "test")
    model = textcat.train(train, times=column(name, "train", "date"), target_precision=0.9)
    pairs = zip(model.classify_many(test.texts), test.labels, strict=True)
    given, truths = zip(*((p.label, y) for p, y in pairs if not p.abstained), strict=True)
    return _right(given, truths)


def _disgust(split: str) -> textcat.Corpus:
    corpus = load("goemotions", split)
    labels: Any = corpus.labels
    return replace(corpus, labels=["disgust" if "disgust" in each else "other" for each in labels])


def _small_label() -> Iterator[Row]:
    model, test = textcat.train(_disgust("train")), _disgust("test")
    has_it = np.array(test.labels) == "disgust"

    def given(**options: Any) -> Any:
        return np.array(model.with_options(**options).predict(test.texts)) == "disgust"

    title = "goemotions, `disgust` against the rest"
    costs = [
        int(_MISS * (has_it & ~each).sum() + (each & ~has_it).sum())
        for each in (given(costs={"disgust": _MISS}), given())
    ]
    yield [
        f"{title}: total cost where a miss costs {_MISS}, with `costs`; without",
        "{:,}; {:,}".format(*costs),
    ]
    recall = 100 * float(given(target_recall={"disgust": 0.8})[has_it].mean())
    yield [f"{title}: test recall at `target_recall` 0.8", recall]


def _gibberish() -> Iterator[Row]:
    chance, refused, answered = random.Random(0), [], []

    def word() -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9)))

    for corpus in textcat.read(SAMPLE), load("banking77", "train"), load("cooking", "train"):
        model = textcat.train(corpus)
        strings = [f"{word()} {word()} {word()}" for _ in range(_STRINGS)]
        known = sorted(set(re.findall(r"\b[a-z]{7,}\b", " ".join(corpus.texts).lower())))
        drawn = [(each, chance.randrange(len(each))) for each in chance.choices(known, k=_STRINGS)]
        typos = [each[:at] + each[at + 1 :] for each, at in drawn]
        refused.append(np.mean([each.abstained for each in model.classify_many(strings)]))
        answered.append(np.mean([not each.abstained for each in model.classify_many(typos)]))
    for what, shares in {
        "three random words refused": refused,
        "a letter dropped, still answered": answered,
    }.items():
        yield [
            f"The sample; banking77; cooking: {what}",
            "; ".join(f"{100 * s:.1f}" for s in shares),
        ]


def _gate_trials() -> Iterator[Row]:
    """Each trial has its own seeds and, for the small label, its own 12,000 rows to judge by."""
    whole = _disgust("train")
    halved, reseeded, rows_judged, ratios = 0, 0, [], []
    for trial in range(_TRIALS):
        rows = random.Random(trial).sample(range(len(whole)), len(whole))
        test, train = (
            textcat.Corpus([whole.texts[at] for at in part], [str(whole.labels[at]) for at in part])
            for part in (rows[:12_000], rows[12_000:])
        )
        old = textcat.train(train, seed=trial)
        before = textcat.evaluate(old, test).per_label["disgust"]
        worse = _with_half_the_recall(train, test, before.recall, trial)
        report = textcat.evaluate(worse, test, against=old)
        halved += _fails(report)
        rows_judged.append(before.support)
        ratios.append(report.per_label["disgust"].recall / before.recall)
        reseeded += _fails(
            textcat.evaluate(textcat.train(train, seed=100 + trial), test, against=old)
        )
    title = f"Recall of a 2% label times {min(ratios):.2f} to {max(ratios):.2f}"
    yield [f"{title}, on {min(rows_judged)} to {max(rows_judged)} of its rows", halved]
    yield ["Another seed, on the same rows", reseeded]
    train, test = load("banking77", "train"), load("banking77", "test")
    models = [textcat.train(train, seed=seed, target_precision=0.95) for seed in range(_TRIALS + 1)]
    reports = (textcat.evaluate(new, test, against=old) for old, new in pairwise(models))
    yield ["Another seed, banking77 with `target_precision=0.95`", sum(map(_fails, reports))]
    held_out = (next(compare_held_out(old, new, train)) for old, new in pairwise(models))
    yield ["The same on held-out rows, as in promotion", sum(each.is_worse for each in held_out)]


def _with_half_the_recall(
    train: textcat.Corpus, test: textcat.Corpus, recall: float, seed: int
) -> textcat.Model:
    """Return a model that mislabelled so many of the small label's rows that its recall halved."""
    draws = np.random.default_rng(seed).random(len(train))
    is_small = np.array(train.labels) == "disgust"
    low, high, tried = 0.0, 1.0, []
    for _ in range(5):
        kept = (low + high) / 2
        labels = np.where(is_small & (draws < kept), "disgust", "other").tolist()
        model = textcat.train(train.texts, labels, calibrate=False)
        ratio = textcat.evaluate(model, test).per_label["disgust"].recall / recall
        tried.append((abs(ratio - 0.5), model))
        low, high = (kept, high) if ratio < 0.5 else (low, kept)
    return min(tried, key=lambda pair: pair[0])[1]


def _fails(report: textcat.Report) -> bool:
    return bool(report.gate and not report.gate.passed)

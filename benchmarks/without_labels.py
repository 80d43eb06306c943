"""From the labels' names to a classifier, with the true labels standing in for a person."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any

import textcat
from benchmarks.accuracy import accuracy
from benchmarks.corpora import load
from benchmarks.encoder import ENCODER
from benchmarks.tables import print_table
from benchmarks.timing import timed

_SEEDS = range(3)
_ROUND, _ROUNDS, _SAMPLE = 100, 10, 200
_STEPS = "None, only names", "500", "1,000", "1,000, distilled"
_MISSING, _TOPICS_READ = 10, 15


def without_labels() -> None:
    headings = ["Corpus", "Labels given", "Random rows, no names", "textcat", "Without an encoder"]
    rows = (row for name in ("banking77", "clinc150") for row in _accuracies(name))
    print_table("Without labels (% right)", headings, rows)


def labelling() -> None:
    print_table("Along the way", ["Measure", "Result"], [_missing_labels(), *_one_round()])


def _accuracies(name: str) -> Iterator[list[object]]:
    columns = [
        [_at_random(name, seed) for seed in _SEEDS],
        *([_story(name, seed, encoder) for seed in _SEEDS] for encoder in (ENCODER, None)),
    ]
    for step in _STEPS:
        means = (mean(run[step] for run in runs) if step in runs[0] else "" for runs in columns)
        yield [name, step, *means]


def _labelled(name: str, rows: Sequence[int]) -> tuple[list[str], list[Any]]:
    corpus = load(name, "train")
    return [corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows]


def _train(name: str, rows: Sequence[int], **options: Any) -> textcat.Model:
    corpus = load(name, "train")
    names = sorted(set(map(str, corpus.labels)))
    return textcat.train(
        *_labelled(name, rows), descriptions=names, unlabelled=corpus.texts, **options
    )


def _story(name: str, seed: int, encoder: str | None) -> dict[str, float]:
    done: list[int] = []
    found, pool = {}, load(name, "train").texts
    # Calibrating takes most of the time, and changes neither a guess nor a suggestion.
    options: dict[str, Any] = {"encoder": encoder, "seed": seed, "calibrate": False}
    model = _train(name, done, **options)
    found[_STEPS[0]] = accuracy(model, name)
    for _ in range(_ROUNDS):
        done += textcat.suggest(pool, _ROUND, model=model, exclude=done)
        model = _train(name, done, **options)
        if (step := f"{len(done):,}") in _STEPS:
            found[step] = accuracy(model, name)
    if encoder:
        found[_STEPS[-1]] = accuracy(_train(name, done, distil=True, **options), name)
    return found


def _at_random(name: str, seed: int) -> dict[str, float]:
    rows = random.Random(seed).sample(range(len(load(name, "train"))), _ROUND * _ROUNDS)
    return {
        f"{size:,}": accuracy(textcat.train(*_labelled(name, rows[:size]), encoder=ENCODER), name)
        for size in (len(rows) // 2, len(rows))
    }


def _missing_labels() -> list[object]:
    train, test, found = load("clinc150", "train"), load("clinc150", "test"), []
    for seed in _SEEDS:
        missing = random.Random(seed).sample(sorted(set(map(str, train.labels))), _MISSING)
        model = textcat.train(train, label_map=dict.fromkeys(missing), encoder=ENCODER)
        topics = textcat.discover(test.texts, model=model)[:_TOPICS_READ]
        counts = (Counter(test.labels[row] for row in topic.rows) for topic in topics)
        found.append(len({each.most_common(1)[0][0] for each in counts} & set(missing)))
    return [
        f"Of {_MISSING} labels left out, those that lead one of {_TOPICS_READ} topics",
        mean(found),
    ]


def _one_round() -> Iterator[list[object]]:
    """A random sample is labelled first, and then five rounds."""
    name, pool = "banking77", load("banking77", "train").texts
    sample, done = textcat.suggest(pool, _SAMPLE, random=True), list[int]()

    def train() -> textcat.Model:
        return _train(name, sample, corrections=_labelled(name, done), encoder=ENCODER)

    model = train()
    for _ in range(_ROUNDS // 2):
        rows, to_suggest = timed(lambda model=model: textcat.suggest(pool, _ROUND, model=model))
        done += rows
        model, to_train = timed(train)
    assert model.report is not None
    low, high = (100 * bound for bound in model.report.accuracy_interval)
    reported = f"{100 * model.report.accuracy:.1f} ({low:.1f} to {high:.1f})"
    yield [f"Reported accuracy, from {_SAMPLE} random rows beside 500 suggested", reported]
    yield ["That model's accuracy on the test split", accuracy(model, name)]
    yield ["Seconds to suggest, of 10,003 texts", to_suggest]
    yield ["Seconds to train again", to_train]

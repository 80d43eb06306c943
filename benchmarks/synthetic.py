"""Corpora made from the public ones, for sizes and label counts that none of them has."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice

from benchmarks.effort import Effort
from textcat import Corpus

_WORDS_PER_NEW_WORD = 20


def resampled(effort: Effort, texts: int, words: int | None = None) -> Corpus:
    """20ng over and over, whole or cut to a random run of `words`.

    One word in twenty is tagged with the number of its copy, so the vocabulary keeps growing.
    """
    made, labels = zip(*islice(resampled_rows(effort, words), texts), strict=True)
    return Corpus(list(made), list(labels))


def resampled_rows(effort: Effort, words: int | None) -> Iterator[tuple[str, str]]:
    source, choice = effort.load("20ng", "train"), random.Random(0)
    # Whole texts are split as they are needed, to keep the peak memory that of the training.
    posts = [text.split() for text in source.texts] if words else source.texts
    for copy in count():
        for post, label in zip(posts, source.labels, strict=True):
            tokens = _run_of(post, words, choice) if words else post.split()
            for at in range(
                choice.randrange(_WORDS_PER_NEW_WORD), len(tokens), _WORDS_PER_NEW_WORD
            ):
                tokens[at] += f"x{copy}"
            yield " ".join(tokens), label


def test_runs(effort: Effort, words: int) -> Corpus:
    """Three random runs of `words` from each of 20ng's test posts."""
    test, choice = effort.load("20ng", "test"), random.Random(1)
    runs = [" ".join(_run_of(text.split(), words, choice)) for text in [*test.texts] * 3]
    return Corpus(runs, [*test.labels] * 3)


def _run_of(tokens: list[str], words: int, choice: random.Random) -> list[str]:
    start = choice.randrange(max(1, len(tokens) - words + 1))
    return tokens[start : start + words]


def label_sets(effort: Effort, split: str = "train") -> Corpus:
    """cooking with each distinct set of labels as one label."""
    corpus = effort.load("cooking", split)
    return Corpus(corpus.texts, ["+".join(sorted(labels)) for labels in corpus.labels])


def two_labels(effort: Effort) -> Corpus:
    """cooking, by whether a text has the commonest label."""
    corpus = effort.load("cooking", "train")
    [(commonest, _)] = Counter(label for each in corpus.labels for label in each).most_common(1)
    return Corpus(corpus.texts, [int(commonest in labels) for labels in corpus.labels])

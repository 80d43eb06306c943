"""Corpora made from the public ones, for sizes and label counts that none of them has."""

import random
from collections import Counter
from itertools import cycle, islice

from benchmarks.effort import Effort
from textcat import Corpus

_WORDS_PER_NEW_WORD = 20


def resampled(effort: Effort, texts: int, words: int | None = None) -> Corpus:
    """20ng over and over, whole or cut to a random run of `words`.

    One word in twenty is tagged with the number of its copy, so the vocabulary keeps growing.
    """
    source, choice = effort.load("20ng", "train"), random.Random(0)
    # Whole texts are split as they are needed, to keep the peak memory that of the training.
    rows = [text.split() for text in source.texts] if words else source.texts
    made = []
    for number in range(texts):
        copy, row = divmod(number, len(rows))
        if words:
            start = choice.randrange(max(1, len(rows[row]) - words + 1))
            tokens = rows[row][start : start + words]
        else:
            tokens = rows[row].split()
        for at in range(choice.randrange(_WORDS_PER_NEW_WORD), len(tokens), _WORDS_PER_NEW_WORD):
            tokens[at] += f"x{copy}"
        made.append(" ".join(tokens))
    return Corpus(made, list(islice(cycle(source.labels), texts)))


def label_sets(effort: Effort, split: str = "train") -> Corpus:
    """cooking with each distinct set of labels as one label."""
    corpus = effort.load("cooking", split)
    return Corpus(corpus.texts, ["+".join(sorted(labels)) for labels in corpus.labels])


def two_labels(effort: Effort) -> Corpus:
    """cooking, by whether a text has the commonest label."""
    corpus = effort.load("cooking", "train")
    [(commonest, _)] = Counter(label for each in corpus.labels for label in each).most_common(1)
    return Corpus(corpus.texts, [int(commonest in labels) for labels in corpus.labels])

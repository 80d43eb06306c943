"""A corpus in words and tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from textcat.display.blocks import Block, Table
from textcat.display.cells import excerpt, label_name, percent

if TYPE_CHECKING:
    from textcat.corpus import Corpus

_SHOWN_ROWS = 5
_SHOWN_LABELS = 10


def describe_corpus(corpus: "Corpus") -> Iterator[Block]:
    counts = Counter(chain.from_iterable(map(_labels_of, corpus.labels)))
    yield f"A corpus of {len(corpus):,} texts with {len(counts):,} labels."
    yield from (f"Warning: {warning}" for warning in corpus.warnings)
    if not len(corpus):
        return
    first = islice(zip(corpus.texts, corpus.labels, strict=False), _SHOWN_ROWS)
    rows = [[excerpt(str(text), 60), label_name(_labels_of(labels))] for text, labels in first]
    yield Table(["First texts", "label"], rows, left=2)
    largest = counts.most_common(_SHOWN_LABELS)
    yield Table(
        ["Largest labels" if len(largest) < len(counts) else "Label", "rows", "share"],
        [[label_name(label), f"{n:,}", percent(n / len(corpus))] for label, n in largest],
        bars=[n / largest[0][1] for _, n in largest],
    )


def _labels_of(row: object) -> list[object]:
    return list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]

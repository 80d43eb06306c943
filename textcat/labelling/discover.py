"""The topics of a pool: categories to begin with, or those that a model lacks."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from textcat.data.descriptions import has_words
from textcat.data.labels import Label
from textcat.display.render import Displayable
from textcat.display.tables import Section, TextTable, excerpt, label_name, percent
from textcat.errors import OptionError
from textcat.features.geometry import clusters, neighbor_graph, smoothed, unit
from textcat.features.pool import Pool, Texts
from textcat.features.terms.counting import count_terms
from textcat.labelling.vectors import EncoderName, PoolVectors, check_model
from textcat.model.model import Model, count_argument
from textcat.runtime.arrays import Array
from textcat.runtime.threads import Progress

MOST_TOPICS = 1_000

_TERMS, _TYPICAL_TEXTS = 8, 3
_USUAL_MOST, _FEWEST_TEXTS, _TOPICS_FOR_EACH_LABEL = 50, 12, 1.5


@dataclass(frozen=True)
class Topic:
    rows: list[int]
    """Positions in the pool, or a file's row numbers. Of over 20,000 texts, only a sample's."""
    share: float
    """Of all the rows that have a text."""
    terms: list[str]
    """The words and phrases that tell it from the rest, the best first."""
    texts: list[str]
    """The most typical."""
    covered: float | None = None
    """With a model: its mean confidence in these texts, from 0 to 1.

    If it has no confidence, the mean rank of their margins in the pool, which only orders topics.
    """
    label: Label | None = None
    """With a model: its commonest guess for them."""


class Topics(Displayable, list[Topic]):
    """A list of topics, which prints as a table."""

    def to_dict(self) -> dict[str, Any]:
        """Return the topics as plain values, for JSON."""
        return {"topics": list(map(asdict, self))}

    def _describe(self) -> Iterator[Section]:
        has_model = any(topic.covered is not None for topic in self)
        order = "the least covered" if has_model else "the largest"
        yield f"{len(self):,} topics, {order} first."
        width = 5 if has_model else 3
        lines = (
            [
                excerpt(", ".join(topic.terms[:5])),
                excerpt(topic.texts[0]),
                *[label_name(topic.label)] * has_model,
                percent(topic.share),
                f"{topic.covered or 0:.2f}",
            ][:width]
            for topic in self
        )
        headings = ["Terms", "typical text", *["guessed as"] * has_model, "share", "covered"]
        yield TextTable(headings[:width], list(lines), left=2 + has_model)


def discover(
    pool: Texts,
    n: int | None = None,
    *,
    model: Model | None = None,
    encoder: EncoderName = None,
    progress: Progress | None = None,
) -> Topics:
    """Group texts into topics, and return a list of them, each with `rows`, `terms` and `texts`.

    The largest come first or, with a `model`, those that its labels have least `covered`.

    Args:
        pool: Unlabelled texts, or a corpus of them.
        n: The most topics. By default it follows the pool's size, and the model's labels.
        model: The classifier whose missing labels to look for.
        encoder: A hub name or a folder, to tell which texts are alike. By default the model's.
        progress: Called with the stage's name and the share done.

    Raises:
        DataError: The pool has no text.
        OptionError: `n` is not from 1 to 1,000, or the encoder cannot be opened.
    """
    if n is not None and (n := count_argument(n, "n")) > MOST_TOPICS:
        raise OptionError(f"n is {n:,}, and the most is {MOST_TOPICS:,}. Ask for fewer topics.")
    check_model(model)
    # Drawn by row, so that no common text is missed. Sorted, so that their order cannot matter.
    sample = Pool.of(pool, "pool", seed=0)
    sample = sample.only(np.argsort(sample.keys[sample.positions]))
    seen = PoolVectors.of(sample.texts, model, encoder, progress)
    vectors = unit(seen.vectors + smoothed(seen.vectors, neighbor_graph(seen.vectors)))
    groups = clusters(vectors, n or _usual_count(len(sample), model))
    rows = sample.rows_of(groups)
    shares = (sizes := sample.estimated_rows()) / sizes.sum()
    topics = [
        Topic(
            own.tolist(),
            float(shares[group].sum()),
            terms,
            sample.only(group[:_TYPICAL_TEXTS]).texts,
        )
        for group, own, terms in zip(groups, rows, _terms(seen.cleaned, groups), strict=True)
    ]
    if model is None:
        return Topics(sorted(topics, key=lambda topic: -topic.share))
    judged = _with_coverage(topics, groups, model, sample.texts)
    return Topics(sorted(judged, key=lambda topic: topic.covered or 0))


def _usual_count(texts: int, model: Model | None) -> int:
    """Few enough to read or, with a model, enough for a missing label to have one to itself."""
    count = min(math.sqrt(texts / 2), _USUAL_MOST)
    if model:
        count = max(count, min(_TOPICS_FOR_EACH_LABEL * len(model.labels), texts / _FEWEST_TEXTS))
    return min(math.ceil(count), MOST_TOPICS)


def _terms(texts: Sequence[str], groups: Sequence[Array]) -> Iterator[list[str]]:
    """Yield each group's terms, by how much more of its texts have them than of all texts."""
    counts = count_terms(texts, 2, False, None).ngrams
    names, present = counts.names.to_list(), sparse.csr_array(counts.matrix > 0, dtype=np.float32)
    overall = present.sum(axis=0) / len(texts)
    for group in groups:
        columns, found = np.unique(present[group].indices, return_counts=True)
        # Less half a text, so that a term of one text says little.
        own = (found - 0.5) / len(group)
        strengths = own * np.log(own / overall[columns]).clip(0) ** 2 if len(groups) > 1 else own
        terms: list[str] = []
        for column in columns[np.argsort(-strengths, kind="stable")[: 10 * _TERMS]]:
            words = names[column].split()
            is_wordy = all(map(has_words, words))
            if is_wordy and not {word for term in terms for word in term.split()} & {*words}:
                terms.append(names[column])
        yield terms[:_TERMS]


def _with_coverage(
    topics: Sequence[Topic], groups: Sequence[Array], model: Model, texts: Sequence[str]
) -> Iterator[Topic]:
    predictions = model.classify_many(texts, top_k=2, min_confidence=0)
    best, second = ([each.ranking[place] for each in predictions] for place in (0, 1))
    if best[0].probability is None:  # Its lead is all that an uncalibrated model has to show.
        leads = np.array([a.raw_score - b.raw_score for a, b in zip(best, second, strict=True)])
        confidence = np.searchsorted(np.sort(leads), leads) / len(leads)
    else:
        confidence = np.array([each.probability for each in best])
    confidence *= [each.reason != "no_known_terms" for each in predictions]
    for topic, group in zip(topics, groups, strict=True):
        [(label, _)] = Counter(best[row].label for row in group).most_common(1)
        yield replace(topic, covered=float(confidence[group].mean()), label=label)

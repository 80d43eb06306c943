"""Large inputs, as streams of bundles that can be read independently."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from textcat.data.arguments import filled_in
from textcat.data.corpus import MANY_CHARACTERS, MANY_ROWS, Corpus, concatenate, take
from textcat.data.examples import Examples, checked_weights
from textcat.data.precedent import Precedent
from textcat.features.cleaning.cleaner import Cleaner, evenly
from textcat.features.terms import chunks
from textcat.features.terms.counting import count_ngrams
from textcat.features.terms.word_filter import WordFilter
from textcat.options.methods.base import CorpusShape
from textcat.options.resolved import Options
from textcat.runtime.arrays import Array
from textcat.runtime.workers import ThisMachine, Workers
from textcat.training.cleaning import fit_cleaner

_COUNTED_AT_ONCE = 10_000_000  # characters


class Bundle(NamedTuple):
    corpus: Corpus
    share: float
    """About how much of the whole input it is."""
    weights: Array | None = None
    is_whole_file: bool = False


BundleStream = Iterable[Bundle]


@dataclass(frozen=True)
class Preparation:
    """What the first rows settle for all. It holds none of their texts."""

    columns: Corpus
    """Without rows."""
    precedent: Precedent
    cleaner: Cleaner
    word_filter: WordFilter | None
    has_many_words: bool

    @classmethod
    def of(cls, first: Corpus, options: Options) -> "Preparation":
        features, word_filter = options.features, None
        sample = Examples.of(take(first, range(len(first))[evenly(len(first))]))
        cleaner = fit_cleaner(sample, (), features.clean)
        texts = cleaner.clean_all(sample.texts)
        if features.stop_words or features.stem:
            words = count_ngrams(texts, 1, 1).commonest_first()
            word_filter = WordFilter.fit(features.stop_words or (), features.stem, words)
        has_many_words = CorpusShape.of(texts, 0, False).has_many_words
        return cls(take(first, []), Precedent.of(first), cleaner, word_filter, has_many_words)


@dataclass(frozen=True)
class ManyRows:
    preparation: Preparation
    streams: Iterable[BundleStream]
    workers: Workers

    @classmethod
    def in_memory(
        cls, corpus: Corpus, sample_weight: Iterable[float] | None, options: Options
    ) -> "ManyRows":
        # All rows are checked here, so that an error gives a row's place among them.
        corpus, weights = filled_in(corpus), checked_weights(sample_weight, len(corpus))
        return cls.here(corpus, [[Bundle(corpus, 1.0, weights)]], options)

    @classmethod
    def here(cls, first: Corpus, streams: Iterable[BundleStream], options: Options) -> "ManyRows":
        """Return streams for this machine to read. `first` is the first of their bundles."""
        workers = ThisMachine(options.training.threads)
        return cls(Preparation.of(first, options), map(Rebundled, streams), workers)


@dataclass(frozen=True)
class Rebundled:
    """A stream's rows, in bundles of the size that is counted at once."""

    stream: BundleStream

    def __iter__(self) -> Iterator[Bundle]:
        waiting: list[Bundle] = []
        size = 0
        for bundle in self.stream:
            # Joining would hide that two bundles' times were read in different ways.
            if waiting and _dates(bundle) != _dates(waiting[-1]):
                yield from _sliced(_joined(waiting))
                waiting, size = [], 0
            waiting.append(bundle)
            size += characters_in(bundle.corpus)
            if 2 * size >= _COUNTED_AT_ONCE:
                yield from _sliced(_joined(waiting))
                waiting, size = [], 0
        if waiting:
            yield from _sliced(_joined(waiting))


def are_many(rows: int, characters: int) -> bool:
    return rows > MANY_ROWS or characters > MANY_CHARACTERS


def characters_in(corpus: Corpus) -> int:
    return sum(len(text) for text in corpus.texts if isinstance(text, str))


def few_or_many(streams: Iterable[BundleStream], options: Options) -> list[Corpus] | ManyRows:
    """Read until the rows prove many, and return them as such. Or else return all the bundles."""
    read: list[list[Bundle]] = []
    rows = characters = 0
    unread = iter(streams)
    for bundles in map(iter, unread):
        read.append([])
        for bundle in bundles:
            read[-1].append(bundle)
            rows, characters = rows + len(bundle.corpus), characters + characters_in(bundle.corpus)
            if are_many(rows, characters):
                first = next(each.corpus for each in chain(*read) if each.corpus)
                begun = [*map(drained, read[:-1]), chain(drained(read[-1]), bundles)]
                return ManyRows.here(first, chain(begun, unread), options)
    return [bundle.corpus for bundle in chain(*read)]


def drained(items: list[Any]) -> Iterator[Any]:
    """Yield the items, each leaving the list as it goes, so that it can be freed."""
    items.reverse()
    while items:
        yield items.pop()


def _dates(bundle: Bundle) -> tuple[str | None, str | None]:
    return bundle.corpus.time_column, bundle.corpus.date_order


def _joined(bundles: Sequence[Bundle]) -> Bundle:
    if len(bundles) == 1:
        return bundles[0]
    # The result has the first one's columns, which one without rows lacks.
    corpora = sorted((bundle.corpus for bundle in bundles), key=lambda corpus: not corpus)
    return Bundle(concatenate(*corpora), sum(bundle.share for bundle in bundles))


def _sliced(bundle: Bundle) -> Iterator[Bundle]:
    corpus, share, weights, _ = bundle
    count = len(chunks.cut(corpus.texts, _COUNTED_AT_ONCE))
    for number in range(count):
        own = slice(len(corpus) * number // count, len(corpus) * (number + 1) // count)
        rows = replace(take(corpus, own), warnings=() if number else corpus.warnings)
        yield Bundle(rows, share / count, None if weights is None else weights[own])

"""From the arguments of a public function to a corpus whose columns are checked and filled in."""

import dataclasses
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from textcat.data.corpus import Corpus, as_list, as_texts
from textcat.data.fields import as_columns
from textcat.data.times import parse_times
from textcat.errors import DataError

CorpusOrPair = Corpus | tuple[Iterable[str], Iterable[Any]]


def as_corpus(
    source: Corpus | Iterable[str],
    labels: Iterable[Any] | None,
    times: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    fields: Any = None,
    hierarchy: str | None = None,
) -> Corpus:
    """The corpus that the first arguments of a public function stand for."""
    if isinstance(source, Corpus):
        if labels is not None:
            raise DataError("A corpus has its own labels. Pass a corpus, or texts and labels.")
        corpus = _as_plain(source)
    elif labels is None:
        raise DataError("Pass texts and their labels, or a corpus from textcat.read(file).")
    elif isinstance(source, set | frozenset) or isinstance(labels, set | frozenset):
        raise DataError("A set has no order, so texts and labels cannot be paired. Pass lists.")
    else:
        corpus = Corpus(as_list(source, "texts"), as_list(labels, "labels"))
    if times is not None:
        given = as_list(times, "times")
        corpus = replace(corpus, times=given, time_column=None, time_is_guessed=False)
    if groups is not None:
        corpus = replace(corpus, groups=as_list(groups, "groups"), group_column=None)
    corpus = replace(corpus, hierarchy=corpus.hierarchy or hierarchy)
    return corpus if fields is None else replace(corpus, fields=fields)


def corpus_argument(rows: CorpusOrPair, name: str) -> Corpus:
    """Return a corpus or a (texts, labels) pair as a corpus. Errors call the argument `name`."""
    if isinstance(rows, Corpus):
        return rows
    if isinstance(rows, tuple) and len(rows) == 2:
        return as_corpus(*rows)
    raise DataError(f"{name} must be a corpus from textcat.read, or a pair (texts, labels).")


def filled_in(corpus: Corpus) -> Corpus:
    """Return the corpus with its columns as lists of one length, and ids and rows filled in."""
    texts, labels = as_texts(corpus.texts), as_list(corpus.labels, "labels")
    if len(labels) != len(texts):
        raise DataError(f"There are {len(texts):,} texts but {len(labels):,} labels.")
    rows = _row_names(corpus.rows, "row number", len(texts)) or list(range(len(texts)))
    ids = _row_names(corpus.ids, "id", len(texts)) or rows
    filled = replace(_as_plain(corpus), texts=texts, labels=labels, ids=ids, rows=rows)
    return with_other_columns_checked(filled)


def with_other_columns_checked(corpus: Corpus) -> Corpus:
    """Return the corpus with `datetime` times, string groups and plain fields. Blanks are None."""
    for name in "times", "groups", "suggested":
        column = getattr(corpus, name)
        if column is not None and len(column := as_list(column, name)) != len(corpus):
            raise DataError(f"There are {len(corpus):,} texts but {len(column):,} {name}.")
    if corpus.times is not None:
        cells = list(corpus.times)
        times = parse_times(cells, "the times")
        if times.unreadable:
            row = times.unreadable[0]
            raise DataError(
                f"The time in row {row} (counting from 0) is {cells[row]!r:.60}, which is no date. "
                "Write it as in 2024-03-31, or give None."
            )
        notes = [*corpus.warnings, *filter(None, [times.remark])]
        corpus = replace(corpus, times=times.values, warnings=notes)
    if corpus.groups is not None:
        corpus = replace(corpus, groups=list(map(_group_name, corpus.groups)))
    if corpus.fields is not None:
        corpus = replace(corpus, fields=as_columns(corpus.fields, len(corpus)) or None)
    return corpus


def _group_name(group: Any) -> str | None:
    name = str(group).strip()
    is_missing = not isinstance(group, str) and name in ("None", "nan", "<NA>")
    return None if is_missing or not name else name


def _as_plain(corpus: Corpus) -> Corpus:
    """A caller's subclass may have a constructor that `replace` cannot call."""
    return Corpus(**{each.name: getattr(corpus, each.name) for each in dataclasses.fields(Corpus)})


def _row_names(given: Iterable[Any] | None, kind: str, count: int) -> list[Any] | None:
    """Return ids or row numbers as a list of strings and integers, which a model file can store."""
    if given is None:
        return None
    names = as_list(given, f"{kind}s")
    if len(names) != count:
        raise DataError(f"There are {count:,} texts but {len(names):,} {kind}s.")
    if not set(map(type, names)) <= {str, int}:
        names = [name.item() if isinstance(name, np.generic) else name for name in names]
        for row, name in enumerate(names):
            if not isinstance(name, str | int):
                raise DataError(
                    f"The {kind} in row {row} (counting from 0) is {name!r:.60}. "
                    "Use a string or an integer."
                )
    return names

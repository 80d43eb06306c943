"""The rows that `train` is given: those to learn from, corrections, and those to validate on."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from textcat.corpus import Corpus
from textcat.errors import DataError
from textcat.examples import Examples, LabelMap, as_corpus
from textcat.texts import as_list, as_texts
from textcat.wording import listing

Rows = Corpus | tuple[Iterable[str], Iterable[Any]]


def training_examples(
    corpus: Corpus,
    corrections: Rows | None,
    sample_weight: Iterable[float] | None,
    label_map: LabelMap | None,
) -> Examples:
    """A correction to a text of `corpus` changes that row's label. The rest become new rows."""
    if corrections is None:
        return Examples.of(corpus, sample_weight=sample_weight, label_map=label_map)
    fixes = _corpus_of(corrections, "corrections")
    (texts, labels, ids), (new_texts, new_labels, new_ids) = _columns(corpus), _columns(fixes)
    latest = {text: row for row, text in enumerate(new_texts)}
    pairs = zip(texts, labels, strict=True)
    labels = [new_labels[latest[text]] if text in latest else label for text, label in pairs]
    added = sorted(latest[text] for text in latest.keys() - set(texts))
    joined = replace(
        corpus,
        texts=texts + [new_texts[row] for row in added],
        labels=labels + [new_labels[row] for row in added],
        ids=ids + [new_ids[row] for row in added],
        rows=None,
        warnings=[*corpus.warnings, *fixes.warnings],
    )
    if sample_weight is not None:
        sample_weight = as_list(sample_weight, "sample_weight") + [1.0] * len(added)
    examples = Examples.of(joined, sample_weight=sample_weight, label_map=label_map)
    return replace(examples, is_correction=examples.rows >= len(texts))


def validation_examples(validation: Rows, label_map: LabelMap | None, model: Examples) -> Examples:
    """In terms of the labels of `model`, the examples that will be trained on."""
    checks = Examples.labelled(_corpus_of(validation, "validation"), label_map=label_map)
    checks = checks.in_terms_of(model.labels, model.multi_label)
    if strangers := checks.labels[len(model.labels) :]:
        raise DataError(
            f"The validation rows have labels that no training row has: {listing(strangers)}. "
            "Add training rows for them, or drop them with label_map."
        )
    return checks.in_canonical_order()


def _corpus_of(rows: Rows, name: str) -> Corpus:
    if isinstance(rows, Corpus):
        return rows
    if isinstance(rows, tuple) and len(rows) == 2:
        return as_corpus(*rows)
    raise DataError(f"{name} must be a corpus from textcat.read, or a pair (texts, labels).")


def _columns(corpus: Corpus) -> tuple[list[str], list[Any], list[Any]]:
    texts, labels = as_texts(corpus.texts), as_list(corpus.labels, "labels")
    names = corpus.rows if corpus.ids is None else corpus.ids
    ids = list(range(len(texts)) if names is None else names)
    if not len(texts) == len(labels) == len(ids):
        raise DataError(
            f"There are {len(texts):,} texts, {len(labels):,} labels and {len(ids):,} ids."
        )
    return texts, labels, ids

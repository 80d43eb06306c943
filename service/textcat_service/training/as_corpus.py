"""Stored examples as a corpus. Their labels come from many requests, and so in many forms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from textcat import Corpus
from textcat.hosting import Label, listed
from textcat_service.datasets.dataset import with_extras
from textcat_service.models.examples import Example


def corpus_of(
    examples: Iterable[Example], multi_label: bool, fields: Sequence[str] | None
) -> Corpus:
    """The examples that have a label, with the fields of these names, or else with all."""
    texts, ids, extras = [], [], []
    labels: list[Any] = []
    for example in examples:
        label = example.label
        # A later /train or import can change whether a model is multi-label.
        if not multi_label and isinstance(label, list) and len(label) == 1:
            label = label[0]
        if label is not None:
            texts.append(example.text)
            labels.append(label)
            ids.append(example.id)
            extras.append(example.extras)
    return with_extras(Corpus(texts, labels, ids), extras, fields)


def of_one_type(corpora: Sequence[Corpus], preferred: Iterable[Label | None]) -> list[Corpus]:
    """Return the corpora with labels of one type: integers if all can be, or else strings.

    A string that spells an integer in `preferred` becomes that integer.
    """
    integers = {str(label): label for label in preferred if isinstance(label, int)}
    used = {one for corpus in corpora for one in labels_in(corpus)}
    names: dict[Label, Label] = {label: integers.get(str(label), label) for label in used}
    if not all(isinstance(name, int) for name in names.values()):
        names = {label: str(label) for label in used}

    def typed(label: Any) -> Any:
        return [names[one] for one in label] if isinstance(label, list) else names[label]

    return [replace(corpus, labels=list(map(typed, corpus.labels))) for corpus in corpora]


def labels_in(corpus: Corpus) -> set[Label]:
    return {one for label in corpus.labels for one in listed(label)}

"""Stored examples as a corpus. Their labels come from many requests, and so in many forms."""

from collections.abc import Iterable, Sequence

from textcat.data.corpus import Corpus, RowId
from textcat.data.labels import Label
from textcat_service.models.recipe import Labelling

Row = tuple[RowId, str, Labelling]


def shaped(label: Labelling | None, multi_label: bool) -> Labelling | None:
    """A later /train or import can change whether a model is multi-label."""
    if multi_label or not isinstance(label, list):
        return label
    return label[0] if len(label) == 1 else label


def of_one_type(
    rows: dict[str, list[Row]], preferred: Iterable[Label | None]
) -> dict[str, list[Row]]:
    """A file spells the label 7 as "7". Labels stay integers while all of them can."""
    integers = {str(label): label for label in preferred if isinstance(label, int)}
    used = {one for each in rows.values() for _, _, label in each for one in listed(label)}
    names: dict[Label, Label] = {label: integers.get(str(label), label) for label in used}
    if not all(isinstance(name, int) for name in names.values()):
        names = {label: str(label) for label in used}

    def typed(label: Labelling) -> Labelling:
        return [names[one] for one in label] if isinstance(label, list) else names[label]

    return {
        role: [(id, text, typed(label)) for id, text, label in each] for role, each in rows.items()
    }


def listed(label: Labelling) -> list[Label]:
    return label if isinstance(label, list) else [label]


def corpus_of_rows(rows: Sequence[Row]) -> Corpus | None:
    if not rows:
        return None
    ids, texts, labels = map(list, zip(*rows, strict=True))
    return Corpus(texts, labels, ids=ids)

"""What the labels mean, in words, from which a model can learn before it has any labelled row."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from textcat.data.corpus import as_list
from textcat.data.labels import Label
from textcat.data.taxonomy import ancestry, for_branches
from textcat.errors import DataError

Descriptions = Mapping[Label, str | None]
"""None means that the label's own name is its description."""

_BETWEEN_WORDS = re.compile(r"[\s_./\\>:|]+|(?<=\w)-(?=\w)")


def as_descriptions(given: Any) -> dict[Label, str | None]:
    """Check a mapping from labels to descriptions, or a list of labels alone."""
    if hasattr(given, "to_dict") and not hasattr(given, "columns"):  # a pandas column
        given = given.to_list() if _is_numbered(given.index) else given.to_dict()
    if not isinstance(given, Mapping):
        given = dict.fromkeys(_as_label(label) for label in as_list(given, "descriptions"))
    checked: dict[Label, str | None] = {}
    for label, description in given.items():
        if description is not None and description == description:  # NaN is a blank cell
            if not isinstance(description, str):
                raise DataError(
                    f"The description of {label!r:.60} is {description!r:.60}. Give one string."
                )
            checked[_as_label(label)] = description.strip() or None
        else:
            checked[_as_label(label)] = None
    return checked


def _is_numbered(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def _as_label(value: Any) -> Label:
    label = value.item() if hasattr(value, "item") else value
    if not isinstance(label, str | int) or not str(label).strip():
        raise DataError(
            f"descriptions has the label {label!r:.60}. Labels are strings or integers: give a "
            "list of them, or a mapping from each to its description."
        )
    return label


def as_words(label: Label) -> str:
    """Return `card not working` for `card_not_working`, and `Card Arrival` for `CardArrival`."""
    name = f" {label}  "
    letters = (
        f" {this}"
        if this.isupper()
        and (before.islower() or (before.isupper() and after.islower() and name[at + 3].islower()))
        else this
        for at, (before, this, after) in enumerate(zip(name, name[1:-2], name[2:], strict=False))
    )
    return _BETWEEN_WORDS.sub(" ", "".join(letters)).strip() or str(label)


def as_text(label: Label, description: str | None) -> str:
    """Return the text that stands for a label. A name without letters is only a code."""
    name = as_words(label)
    if description is None:
        return name
    return f"{name}: {description}" if has_words(name) else description


def has_words(text: str) -> bool:
    """Whether a name or a description can mean something, as `7` and `C14` do not."""
    return bool(re.search(r"[^\W\d_]{2}|[^\W\0-\u2e7f]", text))


def relabelled(
    descriptions: Mapping[Any, str | None],
    label_map: Mapping[Any, Label | None] | None,
    separator: str | None,
) -> dict[Label, str | None]:
    """Return the descriptions after a label map. A renamed label keeps what its old name said."""
    changes = {str(old): new for old, new in (label_map or {}).items()}
    if separator:
        changes = for_branches(changes, descriptions, separator)
    merged: defaultdict[Label, list[Label]] = defaultdict(list)
    for old in descriptions:
        if (new := changes.get(str(old), old)) is not None:
            merged[ancestry(str(new), separator)[-1] if separator else new].append(old)

    def description(new: Label, olds: Iterable[Label]) -> str | None:
        parts = [descriptions[old] or as_words(old) for old in olds]
        return None if parts == [as_words(new)] else "; ".join(parts)

    return {new: description(new, olds) for new, olds in merged.items()}

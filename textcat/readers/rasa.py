"""Read Rasa's training data: YAML with a list of examples under each intent."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

from textcat.errors import DataError
from textcat.readers.table import Notes, Row, Table

_NLU = re.compile(r"^nlu:\s*+(?:#.*\s*+)*+- ", re.MULTILINE)
_ENTITY = re.compile(r"\[([^\[\]]*+)\](?:\([^()]*+\)|\{[^{}]*+\}|\[\s*+\{[^\[\]]*+\])")


def is_rasa(head: str) -> bool:
    return _NLU.search(head) is not None


def read_rasa(text: TextIO, name: str, notes: Notes) -> Table:
    import yaml

    try:
        # This loader makes only strings, so the intents `yes` and `no` stay what they are.
        document = yaml.load(text.read(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise DataError(f"{name} is not valid YAML ({reason:.200}). Mend that line.") from None
    entries = document.get("nlu") if isinstance(document, dict) else None
    examples = (
        [_ENTITY.sub(r"\1", example).strip(), entry["intent"]]
        for entry in entries or []
        if isinstance(entry, dict) and "intent" in entry  # not a synonym, regex or look-up table
        for example in _examples(entry.get("examples"))
    )
    rows = (Row(number, cells) for number, cells in enumerate(examples, start=1))
    return Table(name, ["text", "intent"], rows, notes, whole_labels=True)


def _examples(block: Any) -> Iterator[str]:
    """Yield the lines that start with a dash, or the texts of examples that have metadata."""
    if isinstance(block, str):
        yield from re.findall(r"^[ \t]*-(.*)", block, re.MULTILINE)
    for item in block if isinstance(block, list) else []:
        if isinstance(example := item.get("text") if isinstance(item, dict) else item, str):
            yield example

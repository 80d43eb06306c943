"""Checks on the texts that a caller passes."""

from collections.abc import Iterable, Mapping
from typing import Any

from textcat.errors import DataError

LONGEST_TEXT = 5_000_000


def as_list(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes):
        raise DataError(f"{name} is a single string where many are expected. Put it in a list.")
    if hasattr(values, "columns"):
        raise DataError(f"{name} is a whole table. Pass one of its columns, or use textcat.read.")
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        raise DataError(f"{name} must be a list or another iterable, not {type(values).__name__}.")
    return values if isinstance(values, list) else list(values)


def as_texts(values: Iterable[str]) -> list[str]:
    texts = as_list(values, "texts")
    if not set(map(type, texts)) <= {str} or max(map(len, texts), default=0) > LONGEST_TEXT:
        for row, text in enumerate(texts):
            check_text(text, f"The text in row {row} (counting from 0)")
    return texts


def check_text(text: object, where: str = "The text") -> None:
    if not isinstance(text, str):
        many = isinstance(text, list | tuple)
        mend = "For many texts, use classify_many." if many else "Fill it in, or drop the row."
        raise DataError(f"{where} is {text!r:.60}, not a str. {mend}")
    if len(text) > LONGEST_TEXT:
        raise DataError(
            f"{where} has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. Shorten it."
        )

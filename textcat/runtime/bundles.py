"""Streams in bundles, so that a built-in's loop can do what would be Python for each row."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

BUNDLE_ROWS = 128


def in_bundles(items: Iterable[Item], size: int = BUNDLE_ROWS) -> Iterator[list[Item]]:
    unread = iter(items)
    return iter(lambda: list(islice(unread, size)), [])

"""Which texts a stored file holds: their digests, sorted, in a file of their own."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from textcat.hosting import Value, comparable, unescaped

_DIGESTS = np.dtype("<i8")


def text_digest(text: str) -> int:
    """A 64-bit number that is equal for texts that differ only in white space. It is stored."""
    return _digest(" ".join(text.split()))


def row_digest(text: str, fields: Mapping[str, Value] | None) -> int:
    """What an example's column `text_digest` holds: a text with other fields is another example."""
    if not fields:
        return text_digest(text)
    return _digest(
        json.dumps([text.split(), sorted((name, comparable(fields[name])) for name in fields)])
    )


def id_digest(id: str | int) -> int:
    """The same for an id, which must be equal exactly. A file spells the id 7 as "7"."""
    return _digest(str(id))


def cell_digests(texts: Iterable[str]) -> Iterator[int]:
    """The digests of a table's texts, also without an apostrophe that escapes a formula."""
    for text in texts:
        yield text_digest(text)
        if "'" in text:  # A text that is joined from several cells has them on separate lines.
            yield text_digest(unescaped(text))
            yield text_digest("\n".join(map(unescaped, text.split("\n"))))


def part_digests(text: str) -> set[int]:
    """The digests of the cells that a text may have been joined from, with line breaks between."""
    parts = *text.split("\n"), text.partition("\n")[2], text.rpartition("\n")[0]
    return {text_digest(part) for part in parts if part.strip()}


def write_index(path: Path, digests: Iterable[int]) -> None:
    path.write_bytes(np.unique(np.fromiter(digests, _DIGESTS)).tobytes())


def holds_any(index: Path, digests: Collection[int]) -> bool:
    """Whether an index has one of the digests. It reads only a few pages of the file."""
    if not (digests and index.stat().st_size):
        return False
    held, wanted = np.memmap(index, _DIGESTS, "r"), np.fromiter(digests, _DIGESTS)
    return bool((held.take(held.searchsorted(wanted), mode="clip") == wanted).any())


def _digest(text: str) -> int:
    # Replies and exports show half of a surrogate pair as a question mark too.
    content = text.encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)

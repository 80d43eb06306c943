"""Which texts a stored file holds: their digests, sorted, in a file of their own."""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

_DIGESTS = np.dtype("<i8")


def text_digest(text: str) -> int:
    """A 64-bit number that is equal for texts that differ only in white space. It is stored."""
    # Replies and exports show half of a surrogate pair as a question mark too.
    words = " ".join(text.split()).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(words, digest_size=8).digest(), signed=True)


def write_index(path: Path, digests: Iterable[int]) -> None:
    path.write_bytes(np.unique(np.fromiter(digests, _DIGESTS)).tobytes())


def holds_any(index: Path, digests: Collection[int]) -> bool:
    """Whether an index has one of the digests. It reads only a few pages of the file."""
    if not (digests and index.stat().st_size):
        return False
    held, wanted = np.memmap(index, _DIGESTS, "r"), np.fromiter(digests, _DIGESTS)
    return bool((held.take(held.searchsorted(wanted), mode="clip") == wanted).any())

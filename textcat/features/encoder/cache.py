"""The embeddings of the pools that this process has seen, so that later rounds need no encoder."""

import hashlib
import io
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from textcat.runtime.arrays import Array

_MOST_BYTES = 128 << 20  # four of the largest samples of a pool, at 384 dimensions
_KEY_BYTES = 16


class EmbeddingCache:
    """Embeddings by a hash of their encoder, prefix and text. The oldest make room for new ones."""

    def __init__(self) -> None:
        self._vectors: dict[bytes, Array] = {}
        self._bytes = 0
        self.additions = 0
        """How many were made here, rather than loaded."""
        self._lock = threading.Lock()

    def find(self, encoder_key: str, texts: Iterable[str]) -> dict[str, Array]:
        """Return the embeddings that it has of `texts`. `encoder_key` includes the prefix."""
        if not self._vectors:
            return {}
        found = ((text, self._vectors.get(_key(encoder_key, text))) for text in texts)
        return {text: vector for text, vector in found if vector is not None}

    def add(self, encoder_key: str, vectors: Mapping[str, Array]) -> None:
        self.additions += len(vectors)
        # A row would keep all of its matrix alive.
        self._add({_key(encoder_key, text): vector.copy() for text, vector in vectors.items()})

    @contextmanager
    def carried_over(self, earlier: Path | None, keep: Callable[[bytes], object]) -> Iterator[None]:
        """Start with the embeddings in a file. If the block makes more, hand all to `keep`."""
        if earlier:
            with suppress(OSError):
                self.load(earlier.read_bytes())
        before = self.additions
        yield
        if self.additions > before:
            keep(self.to_bytes())

    def to_bytes(self) -> bytes:
        """Return the embeddings of the latest width, for another process to load."""
        with self._lock:
            width = len(next(reversed(self._vectors.values()), ()))
            rows = [(key, vector) for key, vector in self._vectors.items() if len(vector) == width]
        layout = [("key", f"V{_KEY_BYTES}"), ("vector", "<f4", (width,))]
        np.save(content := io.BytesIO(), np.array(rows, layout))
        return content.getvalue()

    def load(self, content: bytes) -> None:
        """Add what `to_bytes` gave. Damaged content is passed over, and so is embedded again."""
        with suppress(ValueError, EOFError, IndexError):
            rows = np.load(io.BytesIO(content))
            self._add(
                dict(zip(map(bytes, rows["key"]), map(np.array, rows["vector"]), strict=True))
            )

    def _add(self, vectors: Mapping[bytes, Array]) -> None:
        with self._lock:
            self._bytes += sum(v.nbytes for key, v in vectors.items() if key not in self._vectors)
            self._vectors |= vectors
            while self._bytes > _MOST_BYTES:
                for oldest in list(islice(self._vectors, 1000)):
                    self._bytes -= self._vectors.pop(oldest).nbytes


def _key(encoder_key: str, text: str) -> bytes:
    content = f"{encoder_key}\0{text}".encode(errors="surrogatepass")
    return hashlib.blake2b(content, digest_size=_KEY_BYTES).digest()


pool_embeddings = EmbeddingCache()

"""A model's pool of unlabelled texts, and the embeddings that its last training made of them.

The pool is a dataset file, so erasures, backups and replicas treat it as they do examples. The
embeddings only save time. They go whenever the pool changes, and the next training makes them anew.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from textcat_service.datasets.dataset import DatasetFile


@dataclass(frozen=True)
class StoredPool:
    """In a form that can be handed to a child process."""

    path: Path
    """A dataset file with the role `unlabelled`."""
    embeddings: Path | None = None

    @classmethod
    def of(cls, path: Path) -> "StoredPool | None":
        """Return the pool in a request's file, if that has any unlabelled text."""
        with DatasetFile(path) as file:
            return cls(path) if "unlabelled" in file.roles and file.count("unlabelled") else None

    @property
    def digest(self) -> str:
        """A stored file is named by it."""
        return self.path.name

    @contextmanager
    def open(self, new_embeddings: Path | None = None) -> Iterator[DatasetFile]:
        """Yield the file, with its embeddings at hand. If more are made, write them all."""
        from textcat.hosting import pool_embeddings

        keep = new_embeddings.write_bytes if new_embeddings else lambda _embeddings: None
        with pool_embeddings.carried_over(self.embeddings, keep), DatasetFile(self.path) as file:
            yield file

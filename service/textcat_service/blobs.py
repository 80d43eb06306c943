"""Immutable files named by their SHA-256 digest: models, and the inputs of jobs."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# A blob is written before the row that refers to it, so a new one may only look unused.
_GRACE_SECONDS = 600
_ABANDONED_SECONDS = 7 * 24 * 3600


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class BlobStore:
    """Blobs enter and leave as local files, so that a model is mapped and never copied."""

    def __init__(self, folder: Path) -> None:
        self._blobs = folder / "blobs"
        self._staging = folder / "staging"
        self._blobs.mkdir(parents=True, exist_ok=True)
        self._staging.mkdir(exist_ok=True)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A temporary folder in which to write files for `put`."""
        with tempfile.TemporaryDirectory(dir=self._staging, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def put(self, staged: Path) -> str:
        """Durably store a file from a staging folder, and return its digest."""
        digest = digest_of(staged)
        with staged.open("rb+") as file:
            os.fsync(file.fileno())
        try:
            staged.replace(self._blobs / digest)
        except PermissionError:
            # Windows cannot replace a mapped file. Its content is the same, so renew its grace.
            os.utime(self._blobs / digest)
        _sync_folder(self._blobs)
        return digest

    def fetch(self, digest: str) -> Path:
        """A local file with the blob's content, for reading only."""
        return self._blobs / digest

    def prune(self, keep: Collection[str]) -> None:
        """Delete the other blobs unless they are new, and what killed processes left staged."""
        for blob in self._blobs.iterdir():
            with suppress(OSError):
                if blob.name not in keep and _age(blob) > _GRACE_SECONDS:
                    blob.unlink()
        for folder in self._staging.iterdir():
            with suppress(OSError):
                if _age(folder) > _ABANDONED_SECONDS:
                    shutil.rmtree(folder)


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _sync_folder(folder: Path) -> None:
    """A rename survives a power cut only once its folder is flushed, which needs POSIX."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

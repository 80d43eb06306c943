"""Immutable files named by their SHA-256 digest: models, and the inputs and outputs of jobs."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textcat_service.disk import require_room, sync_folder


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
        require_room(self._blobs)
        digest = digest_of(staged)
        with staged.open("rb+") as file:
            os.fsync(file.fileno())
        try:
            staged.replace(self._blobs / digest)
        except PermissionError:
            # Windows cannot replace a mapped file. Its content is the same, so renew its grace.
            os.utime(self._blobs / digest)
        sync_folder(self._blobs)
        return digest

    def fetch(self, digest: str) -> Path:
        """A local file with the blob's content, for reading only."""
        return self._blobs / digest

    def prune(self, keep: Collection[str], grace_seconds: float) -> None:
        """Delete the other blobs, except new ones, whose rows may be yet to be committed."""
        for blob in self._blobs.iterdir():
            with suppress(OSError):
                if blob.name not in keep and _age(blob) > grace_seconds:
                    blob.unlink()

    def discard(self, digest: str, written_before: float) -> None:
        """Delete a blob, unless it was put again since then, for a row yet to be committed."""
        with suppress(FileNotFoundError):
            if (blob := self._blobs / digest).stat().st_mtime <= written_before:
                blob.unlink()
                sync_folder(self._blobs)

    def clear_staging(self, idle_seconds: float) -> None:
        """Delete what killed processes left behind."""
        for folder in self._staging.iterdir():
            with suppress(OSError):
                if min(map(_age, [folder, *folder.iterdir()])) > idle_seconds:
                    shutil.rmtree(folder)


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime

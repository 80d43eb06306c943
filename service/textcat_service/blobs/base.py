"""What a store of blobs offers, wherever it keeps them."""

import hashlib
import os
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from textcat_service.problems import ServiceError


class DamagedBlobError(ServiceError):
    """A blob's content is not what its name promises."""


class BlobStore(ABC):
    """Blobs enter and leave as local files, so that a model is mapped and never copied.

    Any method may wait for a network, so call none on the event loop or in a write transaction.
    """

    def __init__(self, folder: Path) -> None:
        self._staging = folder / "staging"
        self._staging.mkdir(parents=True, exist_ok=True)

    @abstractmethod
    def dedicate(self, database: str) -> None:
        """Raise if the blobs are those of a database with another identity."""

    @abstractmethod
    def put(self, staged: Path) -> str:
        """Durably store a file from a staging folder, and return its digest."""

    @abstractmethod
    def fetch(self, digest: str) -> Path:
        """A local file with the blob's content, for reading only. It is absent if the blob is."""

    @abstractmethod
    def copy_out(self, digest: str, destination: Path) -> None:
        """Write the blob to a new file, unverified, or raise `FileNotFoundError`."""

    @abstractmethod
    def prune(self, keep: Collection[str], grace_seconds: float) -> None:
        """Delete the other blobs, except new ones, whose rows may be yet to be committed."""

    @abstractmethod
    def discard(self, unused_for: Mapping[str, float]) -> None:
        """Delete each of these blobs, unless it was put again within so many seconds."""

    @abstractmethod
    def prune_cache(self, keep: Collection[str], idle_seconds: float) -> None:
        """Delete the local copies of other blobs, and of those not fetched for so long."""

    @abstractmethod
    def check(self) -> None:
        """Raise if the store cannot be reached, which a `fetch` from the cache would not show."""

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A temporary folder in which to write files for `put`."""
        with tempfile.TemporaryDirectory(dir=self._staging, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def scratch_file(self) -> BinaryIO:
        """Return a temporary file that is deleted when it is closed.

        That works on Windows too, where an open file cannot be deleted.
        """
        return cast("BinaryIO", tempfile.TemporaryFile(dir=self._staging))

    def clear_staging(self, idle_seconds: float) -> None:
        """Delete what killed processes left behind."""
        for folder in self._staging.iterdir():
            with suppress(OSError):
                if min(map(age_of, [folder, *folder.iterdir()])) > idle_seconds:
                    shutil.rmtree(folder)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def age_of(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def install(staged: Path, blob: Path) -> None:
    """Flush a staged file and rename it to `blob`, so that no reader sees it incomplete."""
    with staged.open("rb+") as file:
        os.fsync(file.fileno())
    try:
        staged.replace(blob)
    except PermissionError:
        # Windows cannot replace a mapped file. Its content is the same, so renew its grace.
        os.utime(blob)

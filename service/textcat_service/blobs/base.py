"""What a store of blobs offers, wherever it keeps them."""

import hashlib
import os
import shutil
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from textcat_service.problems import ServiceError

_LOCKING_SECONDS = 60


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
    def digests(self) -> set[str]:
        """Return the digests of all stored blobs."""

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
    def staging(self, owner: str = "") -> Iterator[Path]:
        """A temporary folder in which to write files for `put`. `owner` is the id of its job.

        A lock beside it shows that its process is alive, since the system frees that on a kill.
        """
        folder = self._staging / f"{owner}-{uuid.uuid4().hex}"
        with _removed_after(folder):
            folder.mkdir()
            yield folder

    def is_staging(self, owner: str) -> bool:
        """Whether a job has a staging folder on this machine."""
        return any(path.is_dir() for path in self._staging.glob(f"{owner}-*"))

    def clear_staging(self) -> None:
        """Delete what killed processes left behind."""
        for path in self._staging.iterdir():
            # A lock that has no folder yet may be about to be taken.
            with suppress(OSError):  # such as Timeout, for one that is held
                if path.is_dir() or age_of(path) > _LOCKING_SECONDS:
                    with _removed_after(path.with_suffix("")):
                        pass


@contextmanager
def _removed_after(folder: Path) -> Iterator[None]:
    """Hold a staging folder's lock, or raise if another does. Then delete both."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows removes it on release.
                lock.unlink()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def age_of(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def install(staged: Path, blob: Path) -> None:
    """Flush a staged file and rename it to `blob`, so that no reader sees it incomplete."""
    with staged.open("rb+") as file:
        os.fsync(file.fileno())
    os.utime(staged)  # A blob's age counts from when it was put.
    try:
        staged.replace(blob)
    except PermissionError:
        # Windows cannot replace a mapped file. Its content is the same, so renew its grace.
        os.utime(blob)

"""Blobs in the data folder."""

import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from textcat_service.blobs.base import BlobStore, age_of, digest_of, install
from textcat_service.disk import require_room, sync_folder


class FolderBlobs(BlobStore):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._blobs = folder / "blobs"
        self._blobs.mkdir(exist_ok=True)

    def dedicate(self, database: str) -> None:
        """Do nothing: a data folder holds only one database."""

    def put(self, staged: Path) -> str:
        require_room(self._blobs)
        digest = digest_of(staged)
        install(staged, self._blobs / digest)
        sync_folder(self._blobs)
        return digest

    def fetch(self, digest: str) -> Path:
        return self._blobs / digest

    def copy_out(self, digest: str, destination: Path) -> None:
        shutil.copyfile(self._blobs / digest, destination)

    def prune(self, keep: Collection[str], grace_seconds: float) -> None:
        for blob in self._blobs.iterdir():
            with suppress(OSError):
                if blob.name not in keep and age_of(blob) > grace_seconds:
                    blob.unlink()

    def digests(self) -> set[str]:
        return {blob.name for blob in self._blobs.iterdir()}

    def discard(self, unused_for: Mapping[str, float]) -> None:
        now = time.time()
        for digest, seconds in unused_for.items():
            with suppress(FileNotFoundError):
                if (blob := self._blobs / digest).stat().st_mtime <= now - seconds:
                    blob.unlink()
                    sync_folder(self._blobs)

    def prune_cache(self, keep: Collection[str], idle_seconds: float) -> None:
        """Do nothing: the blobs are local, so there are no copies."""

    def check(self) -> None:
        """Do nothing: the database is in the same folder, so checking that is enough."""

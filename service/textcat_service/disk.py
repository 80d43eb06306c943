"""Keeping the database writable on a full disk, so that a client can still delete things."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from textcat_service.problems import ServiceError

# Room for the log of a large deletion.
_RESERVE_BYTES = 4 << 20


class Reserve:
    """A file that takes up space until the database needs it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def release_if_needed(self) -> None:
        with suppress(OSError):
            if _free(self._path.parent) < _RESERVE_BYTES / 4:
                self._path.unlink()

    def restore(self) -> None:
        with suppress(OSError):
            if not self._path.exists() and _free(self._path.parent) > 2 * _RESERVE_BYTES:
                # Zeros would take no space on a disk that compresses.
                self._path.write_bytes(os.urandom(_RESERVE_BYTES))


def require_room(folder: Path) -> None:
    """Raise if the disk is down to the space that is reserved for the database."""
    if _free(folder) < _RESERVE_BYTES:
        raise ServiceError.disk_full()


def sync_folder(folder: Path) -> None:
    """Flush a folder to disk, so that a rename in it survives a power cut. Only POSIX can."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _free(folder: Path) -> int:
    return shutil.disk_usage(folder).free

"""Blobs in a bucket that replicas share, read through a cache in the data folder.

    owner/IDENTITY                the one database that names these blobs
    blobs/DIGEST                  the content
    notes/DIGEST/put-RANDOM       touched before, during and after an upload
    notes/DIGEST/deleting-RANDOM  there while a replica decides whether to delete the blob

S3 cannot delete a key on condition that it is still old. So whoever puts or deletes a blob first
leaves a note and then reads the others: at least one of two rivals sees the other, and gives way.
A `put` note also dates its blob, since S3 dates a large one by the start of its upload. No two
writers share a note, because some servers make them wait seconds for each other.

Only the store's clock is used.
"""

import os
import random
import re
import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from textcat import TextcatError
from textcat_service.blobs.base import BlobStore, DamagedBlobError, age_of, digest_of, install
from textcat_service.blobs.bucket import Bucket
from textcat_service.problems import ServiceError
from textcat_service.settings import variable

_OUR_KEY = re.compile(r"(?:blobs/|notes/)([0-9a-f]{64})(?:/(?:put|deleting)-[0-9a-f]{32})?")

# The store's times are rounded, so the difference of two can be wrong by this much.
_TICK_SECONDS = 1
# Longer than a deletion's requests can take, so an older note is that of a dead process.
_DELETION_SECONDS = 30
_PAUSE_SECONDS = 0.5
# Whoever fetched a file has opened it by then, or is a job, whose files are in use.
_OPENING_SECONDS = 60


class SharedBlobs(BlobStore):
    def __init__(self, bucket: Bucket, folder: Path) -> None:
        self._bucket = bucket
        try:
            bucket.times(f"notes/{secrets.token_hex(32)}")  # The right to list is needed too.
            self.check()
        except ServiceError as error:
            raise TextcatError(f"Cannot use {bucket.url}. {error.problem.detail}") from None
        super().__init__(folder)
        # Not `blobs`, where a folder that was moved to the store still has its own.
        self._cache = folder / "cache"
        self._cache.mkdir(exist_ok=True)

    def dedicate(self, database: str) -> None:
        own = f"owner/{database}"
        owners = self._bucket.times("owner")
        if not owners:
            self._bucket.touch(own)
            owners = self._bucket.times("owner")  # Of two that start at once, one sees the other.
        if others := sorted(owners.keys() - {own}):
            raise TextcatError(
                f"{self._bucket.url} belongs to another database, and each would delete the "
                f"other's files. Give {variable('store_url')} a new prefix or, if that database "
                f"is gone for good, delete the key {others[0]} under this one."
            )

    def put(self, staged: Path) -> str:
        digest = digest_of(staged)
        note = _new_note(digest, "put")
        self._announce_put(digest, note)
        self._bucket.upload(f"blobs/{digest}", staged, pulse=lambda: self._bucket.touch(note))
        self._bucket.touch(note)
        return digest

    def fetch(self, digest: str) -> Path:
        cached = self._cache / digest
        try:
            os.utime(cached)
        except FileNotFoundError:
            with suppress(FileNotFoundError):
                self._download(digest, cached)
        return cached

    def copy_out(self, digest: str, destination: Path) -> None:
        self._bucket.download(f"blobs/{digest}", destination)

    def prune(self, keep: Collection[str], grace_seconds: float) -> None:
        cutoff = self._now() - grace_seconds - _TICK_SECONDS
        for digest, written in self._written().items():
            if digest not in keep and written <= cutoff:
                self._delete(digest, cutoff)

    def digests(self) -> set[str]:
        return set(self._written())

    def discard(self, unused_for: Mapping[str, float]) -> None:
        if not unused_for:
            return
        now = self._now() + _TICK_SECONDS
        for digest in unused_for.keys() & self.digests():
            if self._delete(digest, now - unused_for[digest]):
                with suppress(OSError):
                    (self._cache / digest).unlink()

    def prune_cache(self, keep: Collection[str], idle_seconds: float) -> None:
        """Delete the cached copies that are unused or idle.

        A mapped or open file stays readable: POSIX keeps it, and Windows refuses to delete it.
        """
        for cached in self._cache.iterdir():
            with suppress(OSError):
                if age_of(cached) > (idle_seconds if cached.name in keep else _OPENING_SECONDS):
                    cached.unlink()

    def check(self) -> None:
        self._now()

    def _download(self, digest: str, cached: Path) -> None:
        with self.staging() as staging:
            self.copy_out(digest, staging / digest)
            if digest_of(staging / digest) != digest:
                raise DamagedBlobError(
                    503, f"The store's blobs/{digest} is damaged. Put it back from a backup."
                )
            install(staging / digest, cached)

    def _now(self) -> float:
        # The note belongs to no blob, so pruning clears it away if this process cannot.
        note = _new_note(secrets.token_hex(32), "put")
        self._bucket.touch(note)
        now = self._bucket.time_of(note)
        self._bucket.delete([note])
        return now

    def _written(self) -> dict[str, float]:
        """When each digest's content or notes were last written."""
        times = self._bucket.times("blobs") | self._bucket.times("notes")
        oldest_first = sorted(times, key=times.__getitem__)
        return {ours[1]: times[key] for key in oldest_first if (ours := _OUR_KEY.fullmatch(key))}

    def _announce_put(self, digest: str, note: str) -> None:
        """Renew the blob's grace, and wait for any deletion that may have missed that."""
        while _is_contested(notes := self._leave_note(digest, note), note):
            _pause()
        self._bucket.delete(_stale(notes, notes[note]))

    def _delete(self, digest: str, cutoff: float) -> bool:
        """Delete a blob unless it was put after `cutoff`, and tell whether it is gone."""
        note = _new_note(digest, "deleting")
        while _is_contested(notes := self._leave_note(digest, note), note):
            self._bucket.delete([note])
            _pause()
        puts = {key for key in notes if "/put-" in key}
        if due := all(notes[key] <= cutoff for key in puts):
            self._bucket.delete({f"blobs/{digest}", *puts})
        self._bucket.delete({note, *_stale(notes, notes[note]) - puts})
        return due

    def _leave_note(self, digest: str, note: str) -> dict[str, float]:
        """Write `note`, and return the times of all the blob's notes."""
        self._bucket.touch(note)
        notes = self._bucket.times(f"notes/{digest}")
        return {key: left for key, left in notes.items() if _OUR_KEY.fullmatch(key)}


def _new_note(digest: str, kind: str) -> str:
    return f"notes/{digest}/{kind}-{secrets.token_hex(16)}"


def _stale(notes: Mapping[str, float], now: float) -> set[str]:
    return {key for key, left in notes.items() if now - left > _DELETION_SECONDS}


def _is_contested(notes: Mapping[str, float], own: str) -> bool:
    """Whether another process is deleting the blob, and may even have taken our note."""
    if own not in notes:
        return True
    return any("/deleting-" in key for key in notes.keys() - _stale(notes, notes[own]) - {own})


def _pause() -> None:
    """Sleep for a random time, so that two who gave way to each other do not meet again."""
    time.sleep(random.uniform(0, _PAUSE_SECONDS))

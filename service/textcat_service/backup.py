"""A copy of a data folder as it was at one moment, made while it is being served.

The database is copied first, and then the blobs that the copy names. Blobs never change, so the
only race is with pruning, and a new snapshot no longer names a blob that was pruned.
"""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from textcat.errors import TextcatError
from textcat_service.blobs import BlobStore, open_blobs
from textcat_service.database.sqlite import DATABASE_FILE, SqliteDatabase
from textcat_service.disk import sync_folder
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings
from textcat_service.store import Store

_ATTEMPTS = 5


def back_up(data: Path | None, destination: Path) -> str:
    """Make `destination`, whole or not at all, and say what it holds."""
    settings = Settings.load(data=data, no_auth=True)  # nothing listens
    if not (settings.data / DATABASE_FILE).is_file():
        raise TextcatError(f"{settings.data} is not a data folder. Name one with --data.")
    if destination.exists():
        raise TextcatError(f"{destination} exists already. Name a new folder.")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", ".", destination.parent) as scratch:
            copy = Path(scratch, "data")
            copy.mkdir()
            summary = _copy(settings, copy)
            sync_folder(copy)
            copy.rename(destination)
        sync_folder(destination.parent)
    except ServiceError as error:
        raise TextcatError(f"Cannot back up to {destination}. {error.problem.detail}") from error
    except (OSError, DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise TextcatError(f"Cannot back up to {destination}: {cause}.") from error
    return f"Copied {summary} to {destination}. To restore: textcat serve --data {destination}"


def _copy(settings: Settings, copy: Path) -> str:
    source = open_blobs(settings)
    for _ in range(_ATTEMPTS):
        _snapshot(settings.data / DATABASE_FILE, copy / DATABASE_FILE)
        with closing(Store(settings.model_copy(update={"data": copy}))) as store:
            digests = store.digests()
            missing = [each for each in digests if not _copy_blob(each, source, store.blobs)]
            if not missing:
                return f"{len(store.registry.summaries()):,} models and {len(digests):,} files"
    raise TextcatError(
        f"{source.fetch(missing[0])} is missing or damaged. Put it back from an earlier backup, "
        "or delete the version that has this digest."
    )


def _snapshot(source: Path, destination: Path) -> None:
    destination.unlink(missing_ok=True)
    with closing(SqliteDatabase(source)) as database:
        database.copy_to(destination)
    with destination.open("rb+") as file:
        os.fsync(file.fileno())


def _copy_blob(digest: str, source: BlobStore, destination: BlobStore) -> bool:
    """Whether the destination now has the blob, with the content that its name promises."""
    if destination.fetch(digest).exists():
        return True
    with destination.staging() as staging:
        try:
            shutil.copyfile(source.fetch(digest), staging / digest)
        except FileNotFoundError:
            return False
        return destination.put(staging / digest) == digest

"""A data folder with all that the service kept at one moment, made while it is serving.

The database is copied first, and then the blobs that the copy names. Blobs never change, so the
only race is with pruning, and a new snapshot no longer names a blob that was pruned.
"""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from textcat import OptionError, TextcatError
from textcat_service.database.sqlite import DATABASE_FILE, SqliteDatabase
from textcat_service.disk import sync_folder
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings, variable
from textcat_service.store import Store
from textcat_service.transfer import copying

_ATTEMPTS = 5


def back_up(data: Path | None, destination: Path) -> str:
    """Make `destination`, whole or not at all, and say what it holds."""
    settings = Settings.load(data=data, no_auth=True)  # nothing listens
    shared = settings.database_url is not None
    if shared and data:
        raise OptionError(
            f"Both --data and {variable('database_url')} name something to back up. Give one."
        )
    if not (shared or (settings.data / DATABASE_FILE).is_file()):
        raise TextcatError(f"{settings.data} is not a data folder. Name one with --data.")
    if destination.exists():
        raise TextcatError(f"{destination} exists already. Name a new folder.")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", ".", destination.parent) as scratch:
            if shared:
                settings = settings.model_copy(update={"data": Path(scratch)})
            copy = Path(scratch, "data")
            copy.mkdir()
            with closing(Store(settings, migrate=False)) as source:
                summary = _copy(source, copy)
            sync_folder(copy)
            copy.rename(destination)
        sync_folder(destination.parent)
    except ServiceError as error:
        raise TextcatError(f"Cannot back up to {destination}. {error.problem.detail}") from error
    except (OSError, DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise TextcatError(f"Cannot back up to {destination}: {cause}.") from error
    # Serving the backup itself would change it.
    restore = (
        f"textcat move --data {destination}"
        if shared
        else "copy it, and run textcat serve --data COPY"
    )
    return f"Copied {summary} to {destination}. To restore: {restore}"


def _copy(source: Store, copy: Path) -> str:
    for _ in range(_ATTEMPTS):
        _snapshot(source, copy)
        with closing(Store(source.settings.embedded_in(copy))) as target:
            missing = copying.copy_blobs(target.digests(), source.blobs, target.blobs)
            if not missing:
                # An earlier attempt may have copied a text that has since been erased.
                target.blobs.prune(target.digests(), grace_seconds=0)
                return copying.summary(target)
    url = source.settings.store_url
    raise copying.lost(missing[0], url.get_secret_value() if url else source.settings.data)


def _snapshot(source: Store, copy: Path) -> None:
    file = copy / DATABASE_FILE
    file.unlink(missing_ok=True)
    if isinstance(source.database, SqliteDatabase):
        source.database.copy_to(file)  # Quicker than by rows, and an erasure waits for any reader.
    else:
        with (
            closing(Store(source.settings.embedded_in(copy))) as target,
            source.database.reading() as snapshot,
        ):
            copying.require_same_schema(snapshot, target, "Back it up with that release.")
            with target.database.writing() as connection:
                copying.copy_rows(snapshot, connection)
    with file.open("rb+") as written:
        os.fsync(written.fileno())

"""Moving a data folder to a shared database and store.

The blobs go first and the rows after them in one transaction, so the target is empty or whole.
"""

import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from textcat import OptionError, TextcatError
from textcat_service.database.sqlite import DATABASE_FILE, is_in_use
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings, variable
from textcat_service.store import Store, is_blank
from textcat_service.transfer import copying

_VARIABLES = f"{variable('database_url')} and {variable('store_url')}"


def move_folder(data: Path | None) -> str:
    """Copy a data folder to the shared database and store, and return a message for the user."""
    settings = Settings.load(data=data, no_auth=True)  # nothing listens
    folder = settings.data
    if settings.database_url is None:
        raise OptionError(f"Set {_VARIABLES} to where {folder} should go.")
    if not (folder / DATABASE_FILE).is_file():
        raise TextcatError(f"{folder} is not a data folder. Name one with --data.")
    try:
        if is_in_use(folder / DATABASE_FILE):
            raise TextcatError(f"{folder} is being served. Stop that, or its writes would be lost.")
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(Store(settings.embedded_in(folder), migrate=False)) as source,
            closing(Store(settings.model_copy(update={"data": Path(scratch)}))) as target,
        ):
            _copy(source, target)
            moved = copying.summary(source)
    except ServiceError as error:
        raise TextcatError(f"Cannot move {folder}. {error.problem.detail}") from error
    except (OSError, DatabaseError) as error:
        raise TextcatError(f"Cannot move {folder}: {getattr(error, 'orig', error)}.") from error
    return (
        f"Moved {moved}. Start `textcat serve` with the same {_VARIABLES}. "
        f"{folder} is unchanged: delete it once the replicas answer."
    )


def _copy(source: Store, target: Store) -> None:
    folder = source.settings.data
    with target.database.reading() as connection:
        _require_blank(connection)
    with source.database.reading() as snapshot:
        copying.require_same_schema(snapshot, target, "Serve it once with the newer of the two.")
        if missing := copying.copy_blobs(source.digests_in(snapshot), source.blobs, target.blobs):
            raise copying.lost(missing[0], folder)
        with target.database.writing() as connection:
            _require_blank(connection)
            copying.copy_rows(snapshot, connection)


def _require_blank(connection: Connection) -> None:
    if not is_blank(connection):
        raise TextcatError(
            f"The database that {variable('database_url')} names has models or jobs already, "
            "perhaps from an earlier move. Name an empty one."
        )

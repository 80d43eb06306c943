"""From the settings to a database that is ready for use, or to a message that says why not."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from alembic.util import CommandError
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from textcat import OptionError, TextcatError
from textcat.hosting import needs_extra
from textcat_service.blobs import BlobStore, open_blobs
from textcat_service.database.connection import Database
from textcat_service.database.sqlite import DATABASE_FILE, SqliteDatabase
from textcat_service.problems import ServiceError, unusable_folder
from textcat_service.settings import Settings, variable

_OpenBlobs = Callable[[], BlobStore]

_VARIABLE = variable("database_url")
_SCHEMES = "postgres", "postgresql", "postgresql+psycopg"
_AROUND_HOSTS = re.compile(r"(.*?://(?:[^:/@]*(?::[^@]*)?@)?)([^/?]*)(.*)", re.DOTALL)


def open_database(settings: Settings, *, migrate: bool = True) -> Database:
    """Open the database. With `migrate`, also create its tables or bring them up to date."""
    blobs = partial(open_blobs, settings) if migrate else None
    if settings.database_url is None:
        return _open_embedded(settings.data.absolute(), blobs)
    return _open_shared(_parse(settings.database_url.get_secret_value()), blobs)


def _open_embedded(folder: Path, blobs: _OpenBlobs | None) -> Database:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        database = SqliteDatabase(folder / DATABASE_FILE)
        return _migrated(database, str(folder), blobs) if blobs else database
    except (OSError, DBAPIError, ServiceError) as error:
        raise unusable_folder(folder, _cause(error)) from error


def _open_shared(url: URL, blobs: _OpenBlobs | None) -> Database:
    try:
        from textcat_service.database.postgres import PostgresDatabase
    except ImportError as error:
        raise TextcatError(needs_extra(_VARIABLE, "replicas")) from error

    place = f"the database that {_VARIABLE} names"
    try:
        database = PostgresDatabase(url)
        return _migrated(database, place, blobs) if blobs else database
    except (ArgumentError, DBAPIError, ServiceError, UnicodeError) as error:
        raise TextcatError(f"Cannot use {place}: {_cause(error)}.") from error


def _parse(text: str) -> URL:
    try:
        url = _with_libpq_hosts(text.strip())
    except (ArgumentError, ValueError):
        url = None
    # After a bare @ in a password, the rest of it would be quoted in errors as the host.
    if url is None or url.drivername not in _SCHEMES or text.count("@") > 1:
        raise OptionError(
            f"{_VARIABLE} must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE. "
            "Percent-encode any of @ : / ? % in the password, as in %40 for @."
        )
    return url


def _with_libpq_hosts(text: str) -> URL:
    """Return the URL in `text`, with several hosts or a socket's folder moved to its query.

    libpq takes those before the database's name too, but SQLAlchemy only there.
    """
    parts = _AROUND_HOSTS.fullmatch(text)
    if parts and re.search("[,%]", parts[2]):
        places = [make_url(f"postgresql://{place}") for place in parts[2].split(",")]
        listed = {"host": ",".join(unquote(place.host or "") for place in places)}
        listed["port"] = ",".join(str(place.port or "") for place in places)
        url = make_url(parts[1] + parts[3])
        url = url.set(query={name: each for name, each in listed.items() if each} | dict(url.query))
    else:
        url = make_url(text)
    hosts, port = url.query.get("host"), url.query.get("port")
    # libpq uses a single port for all hosts, where SQLAlchemy wants one for each.
    if isinstance(hosts, str) and isinstance(port, str) and "," not in port:
        return url.update_query_dict({"port": ",".join([port] * len(hosts.split(",")))})
    return url


def _migrated(database: Database, place: str, blobs: _OpenBlobs) -> Database:
    try:
        database.migrate(blobs)
    except BaseException as error:
        database.close()
        if isinstance(error, CommandError):
            raise TextcatError(f"A newer textcat wrote {place}. Upgrade this one.") from error
        raise
    return database


def _cause(error: BaseException) -> str:
    """Return the first line of the driver's own message for `error`."""
    if isinstance(error, ServiceError):
        error = error.__cause__ or error
    return str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")

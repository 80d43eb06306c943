"""All that is particular to SQLite."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.compiler import compiles

from textcat_service.database.connection import Database, Now
from textcat_service.disk import Reserve
from textcat_service.problems import OutageError, ServiceError

DATABASE_FILE = "registry.sqlite"

_TURN_SECONDS = 30
_CHECKPOINT_SECONDS, _PAUSE_SECONDS = 60, 0.1


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self._path = path
        # This process's writers queue here. In SQLite they would poll, and some would starve.
        self._turn = threading.Lock()
        self._reserve = Reserve(path.with_name("reserve"))
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _TURN_SECONDS},
            max_overflow=-1,  # A reader never waits for a connection.
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)

    def __reduce__(self) -> tuple[type[Database], tuple[Path]]:
        return SqliteDatabase, (self._path,)

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Takes the write lock first, because SQLite will not wait for it midway."""
        with self._my_turn():
            self._reserve.release_if_needed()
            with self._transaction("BEGIN IMMEDIATE") as connection:
                yield connection

    def restore_reserve(self) -> None:
        self._reserve.restore()

    def copy_to(self, path: Path) -> None:
        """Write a snapshot to a new file, without holding up any writer."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def close(self) -> None:
        self._engine.dispose()

    def _vacuum(self) -> None:
        """Rewrite the files, so that nothing deleted is left in them.

        `PRAGMA secure_delete` would be cheaper, but it clears only where a row lay last, and rows
        move between pages as a table grows.
        """
        with self._my_turn(), _as_problems(), self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
        deadline = time.monotonic() + _CHECKPOINT_SECONDS
        while not self._empty_log():
            if time.monotonic() > deadline:
                raise ServiceError(503, "A long read holds the database's log. Try again.")
            time.sleep(_PAUSE_SECONDS)

    def _empty_log(self) -> bool:
        """Gives up at once if there is a reader, since it would hold up writers while it waits."""
        with self._my_turn(), _as_problems(), self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 20")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * _TURN_SECONDS}")

    @contextmanager
    def _my_turn(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=_TURN_SECONDS):
            raise OutageError(f"The database is busy: writes have waited {_TURN_SECONDS} seconds.")
        try:
            yield
        finally:
            self._turn.release()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with _as_problems(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection


def is_in_use(path: Path) -> bool:
    """Whether another connection has the file open, even an idle one."""
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.Error as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


@compiles(Now, "sqlite")
def _now(*_: object, **__: object) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise ServiceError.disk_full() from error
        detail = f"The database is unavailable: {error.orig}."
        if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise OutageError(detail) from error
        raise ServiceError(503, detail) from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, the driver begins transactions late, and not at all for DDL.
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
    # On macOS a plain fsync leaves the data in the drive's cache.
    connection.execute("PRAGMA fullfsync = ON")
    # A short log is soon written over from its start, which takes no room on a full disk.
    connection.execute("PRAGMA wal_autocheckpoint = 50")

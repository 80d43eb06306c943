"""Transactions and the clock. All that is particular to SQLite is here."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    create_engine,
    delete,
    event,
    func,
    insert,
    literal_column,
    select,
)
from sqlalchemy.exc import OperationalError

from textcat_service.database.schema import scrubs
from textcat_service.disk import Reserve
from textcat_service.problems import ServiceError

NOW: ColumnElement[float] = literal_column("((julianday('now') - 2440587.5) * 86400)", Double)
"""Seconds since the epoch by the database's clock, the only one that all workers share."""


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.reserve = Reserve(path.with_name("reserve"))
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 30},
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)

    def __reduce__(self) -> tuple[type["Database"], tuple[Path]]:
        """A child process opens connections of its own."""
        return Database, (self._path,)

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "textcat_service.database:migrations")
        with self.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def reading(self) -> AbstractContextManager[Connection]:
        """A snapshot, which never waits for a writer."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """Takes the write lock first, because SQLite will not wait for it midway."""
        self.reserve.release_if_needed()
        return self._transaction("BEGIN IMMEDIATE")

    def copy_to(self, path: Path) -> None:
        """Write a snapshot to a new file, without holding up any writer."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def request_scrub(self, connection: Connection) -> None:
        """Note with a deletion that `scrub` is due, so that a crash cannot make it be skipped."""
        connection.execute(insert(scrubs))

    def scrub(self) -> None:
        """If it is due, rewrite the database's files so that nothing deleted is left in them.

        `PRAGMA secure_delete` would be cheaper, but it clears only where a row lay last, and rows
        move between pages as a table grows.
        """
        with self.reading() as connection:
            due = connection.scalar(select(func.max(scrubs.c.number)))
        if due is None:
            return
        with _as_problems(), self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise ServiceError(503, "A long read holds the database's log. Try again.")
        with self.writing() as connection:
            connection.execute(delete(scrubs).where(scrubs.c.number <= due))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with _as_problems(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise ServiceError.disk_full() from error
        raise ServiceError(503, f"The database is unavailable: {error.orig}.") from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, the driver begins transactions late, and not at all for DDL.
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
    # A short log is soon written over from its start, which takes no room on a full disk.
    connection.execute("PRAGMA wal_autocheckpoint = 50")

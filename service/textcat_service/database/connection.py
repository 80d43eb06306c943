"""Transactions and the clock. All that is particular to SQLite is here."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import URL, ColumnElement, Connection, Double, create_engine, event, literal_column
from sqlalchemy.exc import OperationalError

from textcat_service.disk import Reserve
from textcat_service.problems import ServiceError

NOW: ColumnElement[float] = literal_column("((julianday('now') - 2440587.5) * 86400)", Double)
"""Seconds since the epoch by the database's clock, the only one that all workers share."""


class Database:
    def __init__(self, path: Path) -> None:
        self.reserve = Reserve(path.with_name("reserve"))
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 30},
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)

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

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise ServiceError.disk_full() from error
            raise ServiceError(503, f"The database is unavailable: {error.orig}.") from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, the driver begins transactions late, and not at all for DDL.
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")

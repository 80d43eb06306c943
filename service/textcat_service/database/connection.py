"""Transactions and the clock, as every kind of database must give them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache

from alembic import command
from alembic.config import Config
from sqlalchemy import ColumnElement, Connection, Double, delete, func, insert, select
from sqlalchemy.sql.functions import FunctionElement

from textcat_service.blobs import BlobStore
from textcat_service.database.schema import identity, scrubs


class Now(FunctionElement[float]):
    """The current time in SQL. Each kind of database compiles it in its own way."""

    type = Double()
    inherit_cache = True


NOW: ColumnElement[float] = Now()
"""Seconds since the epoch by the database's clock, the only one that all workers share."""


class Database(ABC):
    """The service's database.

    An outage raises a ServiceError. A pickled copy opens connections of its own.
    """

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """Open a read transaction: a snapshot, which never waits for a writer."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]:
        """Open a write transaction.

        They run one at a time among all processes, and each sees all that those before it wrote.
        """

    def touching(self) -> AbstractContextManager[Connection]:
        """Open a connection for one statement on one row, which may overtake a long write."""
        return self.writing()

    @abstractmethod
    def restore_reserve(self) -> None:
        """Set aside room for deleting things on a full disk, if the disk is ours."""

    @abstractmethod
    def close(self) -> None: ...

    def migrate(self, open_blobs: Callable[[], BlobStore]) -> None:
        """Create the tables or bring them up to date. `open_blobs` is called only if files move."""
        config = Config()
        config.set_main_option("script_location", "textcat_service.database:migrations")
        with self.writing() as connection:

            @cache
            def own_blobs() -> BlobStore:
                blobs = open_blobs()
                blobs.dedicate(connection.execute(select(identity.c.id)).scalar_one())
                return blobs

            config.attributes.update(connection=connection, open_blobs=own_blobs)
            command.upgrade(config, "head")

    def request_scrub(self, connection: Connection) -> None:
        """Note with a deletion that `scrub` is due, so that a crash cannot make it be skipped."""
        connection.execute(insert(scrubs))

    def scrub(self) -> None:
        """If it is due, clear what was deleted out of the database's files."""
        with self.reading() as connection:
            due = connection.scalar(select(func.max(scrubs.c.number)))
        if due is None:
            return
        self._vacuum()
        with self.writing() as connection:
            connection.execute(delete(scrubs).where(scrubs.c.number <= due))

    @abstractmethod
    def _vacuum(self) -> None: ...

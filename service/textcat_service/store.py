"""All that the service keeps, and the operations that span more than one part of it."""

from alembic.util import CommandError
from sqlalchemy.exc import DatabaseError

from textcat.errors import TextcatError
from textcat_service.blobs import BlobStore
from textcat_service.catalog import unknown_model
from textcat_service.database.connection import Database
from textcat_service.jobs import JobQueue
from textcat_service.problems import ServiceError
from textcat_service.registry import Registry
from textcat_service.settings import Settings


class Store:
    """Opening a data folder creates it, or brings its schema up to date."""

    def __init__(self, settings: Settings) -> None:
        folder = settings.data.absolute()
        self._database = Database(folder / "registry.sqlite")
        try:
            self.blobs = BlobStore(folder)
            self._database.migrate()
        except CommandError as error:
            raise TextcatError(f"A newer textcat wrote {folder}. Upgrade this one.") from error
        except (OSError, DatabaseError, ServiceError) as error:
            cause = error.__cause__ or error
            raise TextcatError(
                f"Cannot keep models in {folder}: {getattr(cause, 'orig', cause)}. "
                "Name another folder with --data."
            ) from error
        self.registry = Registry(self._database, self.blobs)
        self.jobs = JobQueue(self._database, settings)

    def delete_model(self, name: str) -> None:
        with self._database.writing() as connection:
            cancelled = self.jobs.cancel_for(connection, name)
            removed = self.registry.remove(connection, name)
        if not cancelled and not removed:
            raise unknown_model(name)

    def prune(self) -> None:
        with self._database.reading() as connection:
            in_use = self.registry.digests(connection) | self.jobs.digests(connection)
        self.blobs.prune(keep=in_use)

    def check(self) -> None:
        """Raise unless the database answers."""
        with self._database.reading() as connection:
            self.jobs.digests(connection)

    def close(self) -> None:
        self._database.close()

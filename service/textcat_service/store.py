"""All that the service keeps, and the operations that span more than one part of it."""

from collections.abc import Collection, Mapping
from pathlib import Path

from sqlalchemy import Connection, select

from textcat import TextcatError
from textcat_service.blobs import open_blobs
from textcat_service.database.connection import NOW
from textcat_service.database.opening import open_database
from textcat_service.database.schema import identity, jobs, models
from textcat_service.jobs.queue import JobQueue
from textcat_service.models.catalog import Facts, Version, VersionDetails, unknown_model
from textcat_service.models.examples import StoredExamples
from textcat_service.models.recipe import Recipe
from textcat_service.models.registry import Registry
from textcat_service.monitoring import drift
from textcat_service.problems import ServiceError
from textcat_service.settings import Settings

# A running job need not touch its staging folder, and its worker may be late to stop it.
_STAGING_MARGIN_SECONDS = 3600


class Store:
    """The database, blobs, registry and job queue.

    Opening a data folder creates it, or brings its schema up to date.
    """

    def __init__(self, settings: Settings, *, migrate: bool = True) -> None:
        self.settings = settings
        self.database = open_database(settings, migrate=migrate)
        try:
            self.blobs = open_blobs(settings)
            if migrate:
                self._dedicate_blobs()
        except TextcatError:
            self.database.close()
            raise
        self.registry = Registry(self.database, self.blobs, settings.encoder_names)
        self.jobs = JobQueue(self.database, settings)

    def add_version(
        self,
        name: str,
        staged: Path,
        facts: Facts,
        *,
        activate: bool,
        replaces: int | None = None,
        recipe: Recipe | None = None,
    ) -> VersionDetails:
        """Store a model file as the next version, provided that the one it `replaces` is active."""
        digest = self.blobs.put(staged)
        with self.database.writing() as connection:
            if replaces and not self.registry.look_up(connection, Version, name, replaces).active:
                raise ServiceError(
                    409, f"Another version of {name!r} has become active. Try again."
                )
            version = self.registry.add(
                connection, name, digest, facts, activate=activate, recipe=recipe
            )
            return self.registry.look_up(connection, VersionDetails, name, version)

    def activate(self, name: str, version: int) -> VersionDetails:
        # A version that cannot answer must not take the place of one that can.
        self.registry.load(self.registry.find(name, version))
        self.blobs.check()  # The other replicas may have yet to fetch it.
        with self.database.writing() as connection:
            return self.registry.activate(connection, name, version)

    def delete_version(self, name: str, version: int) -> None:
        with self.database.writing() as connection:
            self.registry.remove_version(connection, name, version)

    def delete_model(self, name: str) -> None:
        with self.database.writing() as connection:
            cancelled = self.jobs.cancel_for(connection, name)
            removed = self.registry.remove(connection, name)
            if StoredExamples(connection, name).erase_all():
                self.database.request_scrub(connection)
        if not cancelled and not removed:
            raise unknown_model(name)

    def record_traffic(self, counts: Mapping[drift.VersionKey, drift.TrafficCounts]) -> None:
        with self.database.writing() as connection:
            drift.record(connection, counts)

    def drift_of(self, version: VersionDetails) -> drift.Drift:
        with self.database.reading() as connection:
            return drift.measure(connection, (version.name, version.version), version.report)

    def digests(self) -> set[str]:
        """The blobs that are in use."""
        with self.database.reading() as connection:
            return self.digests_in(connection)

    def digests_in(self, connection: Connection) -> set[str]:
        return self.registry.digests(connection) | self.jobs.digests(connection)

    def discard_spent_files(self, outputs: Collection[str]) -> None:
        """Delete the inputs of finished jobs, and these outputs, without the usual grace."""
        with self.database.reading() as connection:
            finished = self.jobs.spent_inputs(connection)
            now = connection.execute(select(NOW)).scalar_one()
        # As lengths of time, since the blobs may be dated by another clock.
        spent = {digest: now - at for digest, at in finished.items()} | dict.fromkeys(outputs, 0.0)
        self.blobs.discard({digest: spent[digest] for digest in spent.keys() - self.digests()})

    def prune(self) -> None:
        """Delete what the settings no longer keep."""
        settings = self.settings
        try:
            with self.database.writing() as connection:
                self.jobs.prune(connection)
                if settings.keep_versions:
                    self.registry.prune(connection, settings.keep_versions)
                drift.prune(connection)
        finally:
            # Even if the disk is too full for the database, since this is what makes room.
            self.prune_scratch()
            self._prune_blobs()
            self.database.restore_reserve()
        self.database.scrub()

    def prune_scratch(self) -> None:
        """Delete this machine's leftovers and stale copies, which no other replica can reach."""
        longest_use = self.settings.max_job_seconds + _STAGING_MARGIN_SECONDS
        self.blobs.clear_staging(longest_use)
        self.blobs.prune_cache(self.digests(), longest_use)

    def check(self) -> None:
        """Raise unless the database answers."""
        with self.database.reading() as connection:
            for column in (models.c.name, jobs.c.id):
                connection.execute(select(column).limit(1)).all()

    def close(self) -> None:
        self.database.close()

    def _dedicate_blobs(self) -> None:
        try:
            with self.database.reading() as connection:
                database = connection.execute(select(identity.c.id)).scalar_one()
            self.blobs.dedicate(database)
        except ServiceError as error:
            raise TextcatError(error.problem.detail) from error

    def _prune_blobs(self) -> None:
        with self.database.reading() as connection:
            in_use, blank = self.digests_in(connection), is_blank(connection)
        # What a blank database finds in a shared store is being moved in.
        if not (blank and self.settings.store_url):
            self.blobs.prune(in_use, self.settings.keep_unused_seconds)


def is_blank(connection: Connection) -> bool:
    """Whether the database knows of no model, not even a deleted one, and of no job."""
    keys = models.c.name, jobs.c.id
    return all(connection.scalar(select(key).limit(1)) is None for key in keys)

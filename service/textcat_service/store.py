"""All that the service keeps, and the operations that span more than one part of it."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, select

from textcat import TextcatError
from textcat_service import retries
from textcat_service.blobs import open_blobs
from textcat_service.database.connection import NOW
from textcat_service.database.opening import open_database
from textcat_service.database.schema import erasures, identity, jobs, models
from textcat_service.datasets.dataset import index_of
from textcat_service.datasets.text_index import holds_any
from textcat_service.holdings import Holdings
from textcat_service.jobs.queue import JobQueue
from textcat_service.jobs.shapes import Job, Kind
from textcat_service.models.catalog import Facts, Origin, Version, VersionDetails, unknown_model
from textcat_service.models.current_datasets import (
    current_datasets,
    current_embeddings,
    dataset_digests,
    delete_examples,
)
from textcat_service.models.examples import ExampleSource
from textcat_service.models.pool import StoredPool
from textcat_service.models.recipe import Recipe
from textcat_service.models.registry import Registry
from textcat_service.monitoring import drift
from textcat_service.problems import ServiceError
from textcat_service.retries import Attempt
from textcat_service.settings import Settings

# A worker may be late to stop a job, and a client may be slow to send its request.
_MARGIN_SECONDS = 3600
_DISCARDED_AT_ONCE = 8

ERASED_MEANWHILE = ServiceError(
    409, "The job's input held a text that has since been erased. Send it again without that row."
).problem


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
        self.holdings = Holdings(self.database, self.blobs)

    def examples(self, name: str) -> ExampleSource:
        return ExampleSource(self.database, self.blobs.fetch, name)

    def pool(self, name: str) -> StoredPool | None:
        """Return the model's unlabelled texts, with their files on this machine, or None."""

        def current() -> tuple[str | None, str | None]:
            with self.database.reading() as connection:
                texts = current_datasets(connection, name).get("unlabelled")
                return texts.digest if texts and texts.rows else None, current_embeddings(
                    connection, name
                )

        while True:
            texts, embeddings = digests = current()
            if texts is None:
                return None
            try:
                fetch = self.blobs.fetch
                return StoredPool(fetch(texts), fetch(embeddings) if embeddings else None)
            except ServiceError:
                if current() == digests:  # Otherwise an erasure has just replaced them.
                    raise

    def count_unlabelled(self, name: str) -> int:
        with self.database.reading() as connection:
            pool = current_datasets(connection, name).get("unlabelled")
        return pool.rows if pool else 0

    def made_before(self, attempt: Attempt) -> Any:
        """What an earlier sending of the request made, to spare the work that leads up to it."""
        if attempt.key is None:
            return None
        with self.database.reading() as connection:
            return attempt.made_before(connection)

    def add_job(
        self,
        attempt: Attempt,
        kind: Kind,
        model: str | None,
        parameters: dict[str, Any],
        staged: Path,
        uses: Version | None = None,
    ) -> str:
        """Store a file that has its text index beside it, queue a job on it, and return its id."""
        digest = self.holdings.put(staged)
        try:
            with self.database.writing() as connection:
                if job_id := attempt.made_before(connection):
                    return str(job_id)
                # An erasure that is under way, or ended during the request, could not see the job.
                began = NOW - (time.perf_counter() - attempt.started)
                missed = erasures.c.finished_at.is_(None) | (erasures.c.finished_at > began)
                texts = connection.scalars(select(erasures.c.text_digest).where(missed)).all()
                if holds_any(index_of(staged), texts):
                    raise ServiceError(ERASED_MEANWHILE.status, ERASED_MEANWHILE.detail)
                self.holdings.require(connection, digest)
                job_id = self.jobs.submit(connection, kind, model, parameters, digest, uses)
                attempt.record(connection, job_id)
                return job_id
        except ServiceError as error:
            if error.problem.status < 500:
                self.discard([digest])
            raise

    def add_version(
        self,
        attempt: Attempt,
        name: str,
        staged: Path,
        facts: Facts,
        *,
        activate: bool,
        replaces: int | None = None,
        recipe: Recipe | None = None,
        origin: Origin | None = None,
    ) -> VersionDetails:
        """Store a model file as the next version, provided that the one it `replaces` is active."""
        digest, registry = self.blobs.put(staged), self.registry
        with self.database.writing() as connection:
            if (version := attempt.made_before(connection)) is None:
                if replaces and not registry.look_up(connection, Version, name, replaces).active:
                    raise ServiceError(
                        409, f"Another version of {name!r} has become active. Try again."
                    )
                if activate and origin and origin.built_on:
                    registry.note_promotion(connection, name, origin.built_on)
                version = registry.add(
                    connection, name, digest, facts, activate=activate, recipe=recipe, origin=origin
                )
                attempt.record(connection, version)
            return registry.look_up(connection, VersionDetails, name, version)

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
            cancelled, files = self.jobs.delete_for(connection, name)
            removed = self.registry.remove(connection, name)
            files |= delete_examples(connection, name)
            if removed or files:
                self.database.request_scrub(connection)
        self._clear_away(files)
        if not cancelled and not removed:
            raise unknown_model(name)

    def delete_job(self, job_id: str) -> Job:
        with self.database.writing() as connection:
            job, files = self.jobs.delete(connection, job_id)
            if job.kind == "audit":  # No other job's row quotes a text.
                self.database.request_scrub(connection)
        self._clear_away(files)
        return job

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
        kept = self.registry.digests(connection) | dataset_digests(connection)
        return kept | self.jobs.digests(connection) | self.holdings.digests(connection)

    def discard(self, digests: Collection[str]) -> None:
        """Delete those of these files of texts that are not in use, without the usual grace."""
        unused = sorted(set(digests) - self.digests())
        for start in range(0, len(unused), _DISCARDED_AT_ONCE):
            with self.database.writing() as connection:
                few = set(unused[start : start + _DISCARDED_AT_ONCE]) - self.digests_in(connection)
                self.holdings.discard(connection, few, self.jobs.audited(connection))

    def prune(self) -> None:
        """Delete what the settings no longer keep."""
        settings = self.settings
        try:
            with self.database.writing() as connection:
                self.jobs.prune(connection)
                if settings.keep_versions:
                    self.registry.prune(connection, settings.keep_versions)
                drift.prune(connection)
                retries.prune(connection, settings.keep_jobs_seconds)
                old = erasures.c.finished_at < NOW - settings.max_job_seconds - _MARGIN_SECONDS
                connection.execute(delete(erasures).where(old))
        finally:
            # Even if the disk is too full for the database, since this is what makes room.
            self.prune_scratch()
            self._prune_blobs()
            self.database.restore_reserve()
        self.database.scrub()

    def prune_scratch(self) -> None:
        """Delete this machine's leftovers and stale copies, which no other replica can reach."""
        self.blobs.clear_staging()
        self.blobs.prune_cache(self.digests(), self.settings.max_job_seconds + _MARGIN_SECONDS)

    def check(self) -> None:
        """Raise unless the database answers."""
        with self.database.reading() as connection:
            for column in (models.c.name, jobs.c.id):
                connection.execute(select(column).limit(1)).all()

    def close(self) -> None:
        self.database.close()

    def _clear_away(self, files: Collection[str]) -> None:
        """Remove the bytes of what was just deleted. What fails now, pruning does later."""
        with suppress(ServiceError):
            self.discard(files)
            self.database.scrub()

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
            audited = self.jobs.audited(connection)
        # What a blank database finds in a shared store is being moved in.
        if not (blank and self.settings.store_url):
            self.blobs.prune(in_use, self.settings.keep_unused_seconds)
            self.holdings.prune(in_use | audited, self.settings.keep_unused_seconds)


def is_blank(connection: Connection) -> bool:
    """Whether the database knows of no model, not even a deleted one, and of no job."""
    keys = models.c.name, jobs.c.id
    return all(connection.scalar(select(key).limit(1)) is None for key in keys)

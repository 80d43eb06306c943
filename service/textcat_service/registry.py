"""The stored catalog: named models, their immutable versions, and which one is active."""

from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Select, delete, func, insert, select, update

import textcat
from textcat_service.blobs import BlobStore
from textcat_service.catalog import (
    Facts,
    ModelDetails,
    ModelSummary,
    Version,
    unknown_model,
    unknown_version,
)
from textcat_service.database.connection import NOW, Database
from textcat_service.database.schema import models, versions
from textcat_service.problems import ServiceError

_IS_ACTIVE = versions.c.version.is_not_distinct_from(models.c.active_version)
_IS_SHOWN = versions.c.version == func.coalesce(models.c.active_version, models.c.last_version)


class Registry:
    """Methods that write take a connection, so that they commit together with a job's change."""

    def __init__(self, database: Database, blobs: BlobStore) -> None:
        self._database = database
        self._blobs = blobs

    def summaries(self) -> list[ModelSummary]:
        query = _select(ModelSummary).where(_IS_SHOWN).order_by(versions.c.name)
        with self._database.reading() as connection:
            return [ModelSummary(**row) for row in connection.execute(query).mappings()]

    def details(self, name: str) -> ModelDetails:
        query = _select(ModelDetails).where(versions.c.name == name, _IS_SHOWN)
        with self._database.reading() as connection:
            history = _history(connection, name)
            return ModelDetails(**connection.execute(query).mappings().one(), versions=history)

    def find(self, name: str, version: int | None) -> Version:
        wanted = _IS_ACTIVE if version is None else versions.c.version == version
        query = _select(Version).where(versions.c.name == name, wanted)
        with self._database.reading() as connection:
            if row := connection.execute(query).mappings().first():
                return Version(**row)
            newest = _history(connection, name)[-1].version
        if version is not None:
            raise unknown_version(name, version)
        raise ServiceError(409, f"{name!r} has no active version. Name one, such as {newest}.")

    def load(self, version: Version) -> textcat.Model:
        try:
            return textcat.load(self._blobs.fetch(version.digest))
        except textcat.ModelFileError as error:
            raise ServiceError(
                503, f"Version {version.version} of {version.name!r} cannot be loaded. {error}"
            ) from error

    def add(
        self, connection: Connection, name: str, digest: str, facts: Facts, *, activate: bool
    ) -> int:
        """Record a stored model file as the next version, and return its number."""
        this_model = update(models).where(models.c.name == name)
        advance = this_model.values(last_version=models.c.last_version + 1)
        version: int | None = connection.scalar(advance.returning(models.c.last_version))
        if version is None:
            version = 1
            connection.execute(insert(models).values(name=name, last_version=version))
        connection.execute(
            insert(versions).values(
                name=name, version=version, created_at=NOW, digest=digest, **facts.model_dump()
            )
        )
        if activate:
            connection.execute(this_model.values(active_version=version))
        return version

    def remove(self, connection: Connection, name: str) -> int:
        """Delete all of a model's versions, and return how many it had."""
        connection.execute(update(models).where(models.c.name == name).values(active_version=None))
        return connection.execute(delete(versions).where(versions.c.name == name)).rowcount

    def digests(self, connection: Connection) -> set[str]:
        return set(connection.scalars(select(versions.c.digest)))


def _select(shape: type[BaseModel]) -> Select[Any]:
    """Only the columns that a shape shows, since a report can take megabytes."""
    columns = [column for column in versions.c if column.name in shape.model_fields]
    return select(_IS_ACTIVE.label("active")).add_columns(*columns).join_from(versions, models)


def _history(connection: Connection, name: str) -> list[Version]:
    query = _select(Version).where(versions.c.name == name).order_by(versions.c.version)
    if history := [Version(**row) for row in connection.execute(query).mappings()]:
        return history
    raise unknown_model(name)

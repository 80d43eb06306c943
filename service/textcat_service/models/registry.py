"""The stored catalog: named models, their immutable versions, and which one is active."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection, Select, delete, func, insert, select, tuple_, update

import textcat
from textcat_service.blobs import BlobStore
from textcat_service.database.connection import NOW, Database
from textcat_service.database.schema import models, versions
from textcat_service.datasets.naming import Naming
from textcat_service.models.catalog import (
    Facts,
    ModelDetails,
    ModelSummary,
    Origin,
    Version,
    VersionDetails,
    VersionFigures,
    Wanted,
    unknown_model,
    unknown_version,
)
from textcat_service.models.recipe import Recipe
from textcat_service.models.renamings import left_after, store_renamings, stored_renamings
from textcat_service.models.stored import StoredModel
from textcat_service.problems import ServiceError

_IS_ACTIVE = versions.c.version.is_not_distinct_from(models.c.active_version)
_SIBLINGS = versions.alias()
_NEWEST = select(func.max(_SIBLINGS.c.version)).where(_SIBLINGS.c.name == models.c.name)
_IS_SHOWN = versions.c.version == func.coalesce(models.c.active_version, _NEWEST.scalar_subquery())

Shape = TypeVar("Shape", bound=Version)


class Registry:
    """The catalog in the database.

    Methods that write take a connection, so that they commit together with a job's change.
    """

    def __init__(self, database: Database, blobs: BlobStore, encoders: Sequence[str]) -> None:
        self._database = database
        self._blobs = blobs
        self._encoders = encoders

    def summaries(self) -> list[ModelSummary]:
        query = _select(ModelSummary).where(_IS_SHOWN).order_by(versions.c.name)
        with self._database.reading() as connection:
            return [ModelSummary(**row) for row in connection.execute(query).mappings()]

    def details(self, name: str) -> ModelDetails:
        query = _select(ModelDetails).where(versions.c.name == name, _IS_SHOWN)
        with self._database.reading() as connection:
            history = _history(connection, name)
            return ModelDetails(**connection.execute(query).mappings().one(), versions=history)

    def version_details(self, name: str, version: int) -> VersionDetails:
        with self._database.reading() as connection:
            return self.look_up(connection, VersionDetails, name, version)

    def find(self, name: str, version: int | None) -> Version:
        with self._database.reading() as connection:
            return self.look_up(connection, Version, name, version)

    def find_all(self, wanted: Collection[Wanted]) -> dict[Wanted, Version]:
        names, numbers = {name for name, _ in wanted}, {number for _, number in wanted if number}
        query = _select(Version).where(versions.c.name.in_(names))
        query = query.where(_IS_ACTIVE | versions.c.version.in_(numbers))
        with self._database.reading() as connection:
            rows = [Version(**row) for row in connection.execute(query).mappings()]
        found: dict[Wanted, Version] = {(each.name, each.version): each for each in rows}
        found |= {(each.name, None): each for each in rows if each.active}
        return {key: found[key] for key in wanted if key in found}

    def look_up(
        self, connection: Connection, shape: type[Shape], name: str, version: int | None
    ) -> Shape:
        """One version, by default the active one, in as much detail as `shape` has."""
        wanted = _IS_ACTIVE if version is None else versions.c.version == version
        query = _select(shape).where(versions.c.name == name, wanted)
        if row := connection.execute(query).mappings().first():
            return shape(**row)
        newest = _history(connection, name)[-1].version
        if version is not None:
            raise unknown_version(name, version)
        raise ServiceError(409, f"{name!r} has no active version. Name one, such as {newest}.")

    def shown(self, connection: Connection, name: str) -> ModelSummary:
        """The active version, or the newest if none is active."""
        query = _select(ModelSummary).where(versions.c.name == name, _IS_SHOWN)
        if row := connection.execute(query).mappings().first():
            return ModelSummary(**row)
        raise unknown_model(name)

    def load(self, version: Version) -> textcat.Model:
        return self.stored(version.name, version.version, version.digest).load()

    def stored(self, name: str, version: int, digest: str) -> StoredModel:
        return StoredModel(self._blobs.fetch(digest), name, version, self._encoders)

    def add(
        self,
        connection: Connection,
        name: str,
        digest: str,
        facts: Facts,
        *,
        activate: bool,
        recipe: Recipe | None = None,
        origin: Origin | None = None,
    ) -> int:
        """Record a stored model file as the next version, and return its number.

        Without a `recipe`, as for an import, it has the file's options, and the naming of a
        version with the same file or else of the active one.
        """
        if recipe is None:
            active = recipe_of(connection, name, Recipe())
            same = select(versions.c.naming).filter_by(name=name, digest=digest)
            if (own := connection.scalar(same.order_by(versions.c.version.desc()))) is not None:
                naming = Naming(**own)
            else:
                naming = active.naming.for_labels(facts.labels)
            # A model records the default `min_df` as 1, which if given means to keep every term.
            default = {"min_df": None} if facts.options.get("min_df") == 1 else {}
            labels = set(map(str, facts.labels))
            described = {
                label: text for label, text in active.descriptions.items() if label in labels
            }
            recipe = Recipe({}, naming, described).with_options(facts.options | default)
        this_model = update(models).where(models.c.name == name)
        advance = this_model.values(last_version=models.c.last_version + 1)
        version: int | None = connection.scalar(advance.returning(models.c.last_version))
        if version is None:
            version = 1
            connection.execute(insert(models).values(name=name, last_version=version))
        connection.execute(
            insert(versions).values(
                name=name,
                version=version,
                created_at=NOW,
                digest=digest,
                given_options=recipe.options,
                naming=recipe.naming.model_dump(),
                descriptions=recipe.descriptions,
                origin=(origin or Origin(kind="import")).model_dump(),
                figures=VersionFigures.of(facts.report).model_dump() if facts.report else None,
                promoted=False,
                **facts.model_dump(),
            )
        )
        if activate:
            self._promote(connection, name, version)
        return version

    def activate(self, connection: Connection, name: str, version: int) -> VersionDetails:
        self._promote(connection, name, version)
        return self.look_up(connection, VersionDetails, name, version)

    def note_promotion(self, connection: Connection, name: str, version: int) -> None:
        change = update(versions).filter_by(name=name, version=version)
        connection.execute(change.values(promoted=True))

    def _promote(self, connection: Connection, name: str, version: int) -> None:
        """Make a version the active one, and put the waiting renames into its names."""
        self.look_up(connection, Version, name, version)
        if waiting := stored_renamings(connection, name):
            shown = self.shown(connection, name)
            labels = {*map(str, shown.labels), *waiting}
            names = names_in(connection, name, shown.version, version, labels)
            store_renamings(connection, name, left_after(waiting, names))
        self.note_promotion(connection, name, version)
        connection.execute(update(models).filter_by(name=name).values(active_version=version))

    def remove_version(self, connection: Connection, name: str, version: int) -> None:
        if self.look_up(connection, Version, name, version).active:
            raise ServiceError(
                409,
                f"Version {version} of {name!r} is the active one. Activate another with "
                f"PUT /models/{name}/active, or delete the whole model.",
            )
        connection.execute(
            delete(versions).where(versions.c.name == name, versions.c.version == version)
        )

    def prune(self, connection: Connection, keep: int) -> None:
        """Delete all but each model's `keep` newest versions, and its active one."""
        age = func.row_number().over(partition_by=versions.c.name, order_by=-versions.c.version)
        ranked = _select(Version).add_columns(age.label("age")).subquery()
        old = select(ranked.c.name, ranked.c.version).where(ranked.c.age > keep, ~ranked.c.active)
        key = tuple_(versions.c.name, versions.c.version)
        connection.execute(delete(versions).where(key.in_(old)))

    def remove(self, connection: Connection, name: str) -> int:
        """Delete all of a model's versions, and return how many it had."""
        connection.execute(update(models).where(models.c.name == name).values(active_version=None))
        store_renamings(connection, name, {})
        return connection.execute(delete(versions).where(versions.c.name == name)).rowcount

    def digests(self, connection: Connection) -> set[str]:
        return set(connection.scalars(select(versions.c.digest)))


def recipe_of(
    connection: Connection, name: str, default: Recipe | None = None, version: int | None = None
) -> Recipe:
    """The recipe of a version: by default the active one, or the newest if none is active."""
    wanted = _IS_SHOWN if version is None else versions.c.version == version
    query = select(versions.c.given_options, versions.c.naming, versions.c.descriptions).join(
        models
    )
    if stored := connection.execute(query.where(versions.c.name == name, wanted)).first():
        return Recipe(
            stored.given_options, Naming.model_validate(stored.naming), stored.descriptions
        )
    if default is None:
        raise unknown_model(name)
    return default


def _select(shape: type[BaseModel]) -> Select[Any]:
    """Return a query for only the columns of `shape`, since a report can take megabytes."""
    columns = [column for column in versions.c if column.name in shape.model_fields]
    return select(_IS_ACTIVE.label("active")).add_columns(*columns).join_from(versions, models)


def _history(connection: Connection, name: str) -> list[Version]:
    query = _select(Version).where(versions.c.name == name).order_by(versions.c.version)
    if history := [Version(**row) for row in connection.execute(query).mappings()]:
        return history
    raise unknown_model(name)


def names_in(
    connection: Connection, name: str, old: int, new: int, labels: Iterable[str]
) -> dict[str, Any]:
    """Return what version `new` calls each of these labels of version `old`, or None."""
    before, after = (recipe_of(connection, name, Recipe(), each).naming for each in (old, new))
    return {label: after.label_of(label, before.identify([label])) for label in labels}

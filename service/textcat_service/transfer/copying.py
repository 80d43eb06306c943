"""Copying rows and blobs from one store to another, whichever kind each of them is."""

from collections.abc import Iterable
from pathlib import Path

from alembic.migration import MigrationContext
from sqlalchemy import Connection, func, insert, select

from textcat import TextcatError
from textcat_service.blobs import BlobStore, digest_of
from textcat_service.database.schema import identity, jobs, metadata, models, scrubs, versions
from textcat_service.models.examples import count_examples
from textcat_service.store import Store

# Few, since one text or report can take megabytes.
_BATCH_ROWS = 200
# What was deleted is not copied, so a copy has nothing to scrub. It is another database, too.
_TABLES = [table for table in metadata.sorted_tables if table not in (scrubs, identity)]


def require_same_schema(snapshot: Connection, target: Store, advice: str) -> None:
    """Raise unless the source has the target's schema.

    A source is never migrated, because an older textcat may still be using it.
    """
    with target.database.reading() as connection:
        ours = MigrationContext.configure(connection).get_current_revision()
    theirs = MigrationContext.configure(snapshot).get_current_revision()
    if theirs is None:
        raise TextcatError("The database to copy has never been used by textcat.")
    if theirs != ours:
        raise TextcatError(f"Another release of textcat wrote the database to copy. {advice}")


def copy_rows(snapshot: Connection, writing: Connection) -> None:
    for table in _TABLES:
        rows = snapshot.execute(select(table), execution_options={"yield_per": _BATCH_ROWS})
        with rows:
            for batch in rows.mappings().partitions(_BATCH_ROWS):
                writing.execute(insert(table), [dict(row) for row in batch])


def copy_blobs(digests: Iterable[str], source: BlobStore, target: BlobStore) -> list[str]:
    """Copy blobs, and return the digests of those that are missing or damaged in the source.

    The rest are checked to read back intact.
    """
    return [digest for digest in sorted(digests) if not _copy_blob(digest, source, target)]


def lost(digest: str, place: object) -> TextcatError:
    return TextcatError(
        f"{place}/blobs/{digest} is missing or damaged. Put it back from an earlier backup, "
        "or delete the version that has this digest."
    )


def summary(store: Store) -> str:
    with store.database.reading() as connection:
        names = connection.scalars(select(models.c.name)).all()
        counts = {
            "model": connection.scalar(select(func.count(versions.c.name.distinct()))),
            "version": connection.scalar(select(func.count()).select_from(versions)),
            "example": sum(sum(count_examples(connection, name).values()) for name in names),
            "job": connection.scalar(select(func.count()).select_from(jobs)),
            "file": len(store.digests_in(connection)),
        }
    *most, last = (f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    return f"{', '.join(most)} and {last}"


def _copy_blob(digest: str, source: BlobStore, target: BlobStore) -> bool:
    with target.staging() as staging:
        if _read(target, digest, staging / "earlier"):
            return True
        if not _read(source, digest, staging / "blob"):
            return False
        target.put(staging / "blob")
        if not _read(target, digest, staging / "blob"):
            raise TextcatError(f"The copy of blobs/{digest} does not read back as it was written.")
        return True


def _read(blobs: BlobStore, digest: str, destination: Path) -> bool:
    """Whether the blob is there, with the content that its name promises."""
    try:
        blobs.copy_out(digest, destination)
    except FileNotFoundError:
        return False
    return digest_of(destination) == digest
